#include "support/files.h"

#include "support/bounds.h"
#include "support/list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

void fd_close(Fd *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

TempDir *temp_dir_new(const char *parent, const char *prefix, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s-XXXXXX", parent, prefix);
    if (!g_mkdtemp(path)) {
        fail_errno(error, "create a directory in", parent);
        return NULL;
    }
    return g_steal_pointer(&path);
}

void temp_dir_free(TempDir *path)
{
    files_remove_tree(path);
    g_free(path);
}

bool path_is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return g_str_has_prefix(path, directory) &&
           (g_str_equal(directory, "/") || path[length] == '\0' || path[length] == '/');
}

GBytes *files_read_fd(int fd, const char *name, size_t limit, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    char block[KIB(64)];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0) {
        if (content->len + (size_t)count > limit)
            return fail_null(error, ERR_INVALID, "%s is larger than the limit of %zu MiB", name,
                             limit / MIB(1));
        g_string_append_len(content, block, count);
    }
    if (count < 0)
        return fail_null(error, ERR_INVALID, "cannot read %s: %s", name, g_strerror(errno));
    return g_string_free_to_bytes(g_steal_pointer(&content));
}

GBytes *files_read(const char *path, size_t limit, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_null(error, ERR_INVALID, "cannot read %s: %s", path, g_strerror(errno));
    return files_read_fd(fd, path, limit, error);
}

bool files_write_bytes(const char *path, const void *data, size_t size, int mode, GError **error)
{
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    return (fd >= 0 && files_write_all(fd, data, size)) || fail_errno(error, "write", path);
}

bool files_write(const char *directory, const char *name, const char *text, GError **error)
{
    g_autofree char *path = path_join(directory, name);
    return files_write_bytes(path, text, strlen(text), 0600, error);
}

bool files_write_durably(const char *directory, const char *name, const char *text, GError **error)
{
    g_autofree char *path = path_join(directory, name);
    return g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

bool files_publish(const char *from, const char *to, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(to);
    return (files_sync(from) && rename(from, to) == 0 && files_sync(directory)) ||
           fail_errno(error, "write", to);
}

bool files_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool files_exist(const char *directory, const char *name)
{
    g_autofree char *path = path_join(directory, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool files_make_dir(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0700) == 0 || fail_errno(error, "create", path);
}

bool files_sync(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

bool files_sync_file_system(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && syncfs(fd) == 0;
}

guint64 files_free_bytes(const char *path)
{
    struct statvfs info;
    return statvfs(path, &info) == 0 && info.f_blocks ? (guint64)info.f_bavail * info.f_frsize
                                                      : G_MAXUINT64;
}

guint64 files_free_inodes(const char *path)
{
    struct statvfs info;
    return statvfs(path, &info) == 0 && info.f_files ? (guint64)info.f_favail : G_MAXUINT64;
}

GPtrArray *files_list(const char *directory, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
    if (!dir)
        return fail_null(error, ERR_INVALID, "cannot list %s: %s", directory, g_strerror(errno));
    GPtrArray *names = strings_new();
    for (const char *name = NULL; (name = g_dir_read_name(dir));)
        strings_add(names, name);
    strings_sort(names);
    return names;
}

static bool copy_file(const char *from, const char *to, mode_t mode, GError **error)
{
    g_auto(Fd) source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return fail_errno(error, "read", from);
    g_auto(Fd) target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0555);
    ssize_t count = target < 0 ? -1 : 1;
    while (count > 0)
        count = TEMP_FAILURE_RETRY(sendfile(target, source, NULL, MIB(64)));
    return (count == 0 && fsync(target) == 0) || fail_errno(error, "write", to);
}

bool files_copy_tree(const char *from, const char *to, GError **error)
{
    struct stat info;
    if (stat(from, &info) != 0)
        return fail_errno(error, "read", from);
    if (!S_ISDIR(info.st_mode))
        return copy_file(from, to, info.st_mode, error);
    g_autoptr(GPtrArray) names = files_list(from, error);
    if (!names || !files_make_dir(to, error))
        return false;
    FOR_EACH (const char, name, names) {
        g_autofree char *source = path_join(from, name);
        g_autofree char *target = path_join(to, name);
        if (!files_copy_tree(source, target, error))
            return false;
    }
    return files_sync(to) || fail_errno(error, "write", to);
}

void files_remove_tree(const char *path)
{
    if (unlink(path) == 0 || errno != EISDIR)
        return;
    chmod(path, 0700);
    g_autoptr(GPtrArray) names = files_list(path, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *child = path_join(path, names->pdata[i]);
        files_remove_tree(child);
    }
    rmdir(path);
}
