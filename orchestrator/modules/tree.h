/* A template's files as they are gathered, from memory, the user's disk and fetched packages. */
#pragma once

#include "template/module.h"

/* Where one part of the files comes from. */
typedef struct {
    const char *mount;    /* its directory among the files */
    const char *disk;     /* its real path; NULL if the files have all of it already */
    const char *boundary; /* no link may lead out of this real path */
    bool is_fetched;
} TreeSource;

typedef struct {
    Bundle *files;
    const char *root;     /* the root module's directory */
    const char *complete; /* the directory that was read whole, or NULL */
    const char *limit; /* no path that an expression names may leave this real path; may be NULL */
    int climb;         /* how far above the top something lies that the template needs */
    size_t items;
    GPtrArray *in_packages; /* what modules name below FETCHED_MODULES_DIR */
    GPtrArray *warnings;
    bool may_read_values; /* see Reach */
} Tree;

/* Returns the module at `directory`, first adding it and what it can reach. If `climb` is set
   afterwards, the result is NULL with no error: gather the files again, from higher up. */
Module *tree_take_module(Tree *tree, const TreeSource *source, const char *directory,
                         GError **error);
/* Adds the files that the texts in `values` name by paths from the root module. It may set `climb`.
 */
bool tree_take_for_values(Tree *tree, const TreeSource *source, const json_t *values,
                          GError **error);
/* Warns of files that tofu would load in the root module, and an ignore file above it left out. */
void tree_note_ignored(Tree *tree, const TreeSource *source);
/* Adds what the modules so far name in that package. */
bool tree_take_from_package(Tree *tree, const TreeSource *package, GError **error);
