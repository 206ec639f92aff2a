/* Which files a module can reach, as far as its expressions tell. */
#pragma once

#include "template/module.h"

typedef struct {
    GPtrArray *from_module; /* paths, relative to the module's directory */
    GPtrArray *from_root;   /* the same from the root module, written with path.root or path.cwd */
    GPtrArray *read;        /* the same, given as they are to a function that reads files */
    GPtrArray *mentioned;   /* the same, in any other text that starts with "../" */
    GPtrArray *in_packages; /* relative to FETCHED_MODULES_DIR */
    bool uses_directory;    /* it names its own directory at all */
    bool uses_any_file;     /* it does so without saying which file or subdirectory it wants */
    bool has_unclear_path;  /* it leads upwards in a way that none of the lists shows */
    bool may_read_values;   /* a variable's value may name a file that it reads */
    GString *expressions;
} Reach;

Reach reach_of(const Module *module);
void reach_clear(Reach *reach);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reach, reach_clear)

/* The paths that start with "../" in any text of `values`, which may be NULL. */
GPtrArray *reach_of_values(const json_t *values);

/* For SourceTree's `leaves_out`, with a Reach as the data. Leaves out examples, docs and other
   modules, unless an expression may mean them. */
bool reach_leaves_out(const char *disk, const char *name, const void *reach);
/* The same for a directory above the module, which is named to get at something in it and seldom as
   a whole. Leaves out examples, docs, hidden files and files of values. */
bool reach_leaves_out_above(const char *disk, const char *name, const void *reach);
/* For SourceTree's `leaves_out`. Keeps only the files that tofu itself reads. */
bool reach_leaves_out_all_but_code(const char *disk, const char *name, const void *unused);
