/* Files, directory trees and descriptors. */
#pragma once

#include "support/error.h"

/* A descriptor that g_auto closes. -1 means none. */
typedef int Fd;
void fd_close(Fd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, fd_close)

/* The path of a tree that g_autoptr removes. */
typedef char TempDir;
/* Creates `parent`/`prefix`-XXXXXX, which only its owner can access. */
TempDir *temp_dir_new(const char *parent, const char *prefix, GError **error);
void temp_dir_free(TempDir *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TempDir, temp_dir_free)

#define path_join(...) g_build_filename(__VA_ARGS__, NULL)

/* Whether `path` is `directory` or lies below it. Compares only the text, and resolves no links. */
bool path_is_within(const char *path, const char *directory);

/* Reads a file or pipe whole. A missing file, or one past `limit`, is ERR_INVALID. */
GBytes *files_read(const char *path, size_t limit, GError **error);
GBytes *files_read_fd(int fd, const char *name, size_t limit, GError **error);

bool files_write_bytes(const char *path, const void *data, size_t size, int mode, GError **error);
/* Writes a private file in `directory`. */
bool files_write(const char *directory, const char *name, const char *text, GError **error);
/* Like files_write, but the write is atomic and is on disk before the function returns. */
bool files_write_durably(const char *directory, const char *name, const char *text, GError **error);
/* Flushes `from` to disk, renames it to `to`, and flushes the directory. */
bool files_publish(const char *from, const char *to, GError **error);
bool files_write_all(int fd, const void *data, size_t size);

bool files_exist(const char *directory, const char *name);
bool files_make_dir(const char *path, GError **error);
/* Flushes a file or directory to disk. */
bool files_sync(const char *path);
/* Flushes the whole file system that holds `path`. */
bool files_sync_file_system(const char *path);
/* Returns the bytes free to unprivileged users on the disk of `path`; G_MAXUINT64 if unknown. */
guint64 files_free_bytes(const char *path);
/* The same for the number of files that can still be made. */
guint64 files_free_inodes(const char *path);
/* The sorted names in a directory. */
GPtrArray *files_list(const char *directory, GError **error);
/* Copies a tree, following links. The copy's files are read-only and on disk. */
bool files_copy_tree(const char *from, const char *to, GError **error);
/* Removes as much of a tree as it can. Follows no links. */
void files_remove_tree(const char *path);
