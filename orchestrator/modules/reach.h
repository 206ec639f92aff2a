/* Which files a module can reach, as far as its expressions tell. */
#pragma once

#include "template/module.h"

typedef struct {
    GPtrArray *from_module; /* paths, relative to the module's directory */
    GPtrArray *from_root;   /* the same from the root module, written with path.root or path.cwd */
    GPtrArray *read;        /* the same, given as they are to a function that reads files */
    GPtrArray *mentioned;   /* the same, in any other text that starts with "../" */
    bool uses_directory;    /* it names its own directory at all */
    bool uses_any_file;     /* it does so without saying which file or subdirectory it wants */
    GString *expressions;
} Reach;

Reach reach_of(const Module *module);
void reach_clear(Reach *reach);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reach, reach_clear)

/* For SourceTree's `leaves_out`, with a Reach as the data. Leaves out examples, docs and other
   modules, unless an expression may mean them. */
bool reach_leaves_out(const char *disk, const char *name, const void *reach);
/* For SourceTree's `leaves_out`. Keeps only the files that tofu itself reads. */
bool reach_leaves_out_all_but_code(const char *disk, const char *name, const void *unused);
