/* Reads a template's files from a file system. */
#pragma once

#include "support/bundle.h"

/* A file or directory to copy into a bundle. */
typedef struct {
    const char *disk;
    const char *path;     /* in the bundle; "." for the top */
    const char *boundary; /* a link may lead anywhere below this real path, and nowhere else */
    bool obeys_ignore_files;
    /* The template's own directory in the bundle, or NULL. Elsewhere, state files and dangling
       links are left out. */
    const char *own;
    /* Optional. Says which entries to leave out, given each one's path on disk and its name. */
    bool (*leaves_out)(const char *disk, const char *name, const void *data);
    const void *data;
    bool is_optional; /* an ignore file above it may leave it out as a whole */
} SourceTree;

/* Files that the bundle has already stay as they are. */
bool source_add_tree(Bundle *bundle, const SourceTree *tree, GError **error);

/* Returns the top of the Git work tree that holds the real path `directory`, or NULL. */
char *source_work_tree(const char *directory);

/* `path` is a directory, a .zip, or one .tf or .tf.json file. Leaves out .git, .terraform, homes
   and what .terraformignore lists. Refuses links that lead out of both the directory and its Git
   work tree.
 */
Bundle *source_read(const char *path, GError **error);
