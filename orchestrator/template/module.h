/* One module of a template: its files, the modules that it calls, and where those lie.

   A call whose source is not a plain path is resolved once, when the template is frozen. The result
   is kept in the calling module's MODULE_RECORD, as {"calls": {NAME: entry}}. An entry has the
   "directory" of the called module, relative to the caller's, and the "expression" and "constraint"
   that it was resolved from. For a fetched module it also has "key", "source", and "version",
   "commit" or "checksum". The root module's record lists in "variables" the values that sources
   rest on, and a private module's has its own "source" and "version" in "stored". */
#pragma once

#include "template/source_file.h"

/* A block or an attribute, with its file. Both are NULL if there is none. */
typedef struct {
    SourceFile *file;
    const HclNode *node;
} Located;

typedef struct {
    const char *name;
    GArray *blocks; /* Located: the call's block, and then those that override it */
} ModuleCall;

typedef struct {
    char *directory;  /* "." for the top */
    GPtrArray *files; /* SourceFile, in the order that tofu reads them */
    GPtrArray *calls;
    json_t *record; /* may be NULL */
} Module;

/* Whether the directory has a file that tofu reads. */
bool module_exists(const Bundle *files, const char *directory);
/* Adds the number of blocks, labels and attributes to *items, and fails past the limit. */
Module *module_read(const Bundle *files, const char *directory, size_t *items, GError **error);
void module_free(Module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, module_free)

/* The attribute as the last override leaves it. */
Located module_call_attribute(const ModuleCall *call, const char *name);
/* The directory that the record gives for the call. Returns NULL if the record has none, if the
   call has changed since, or if `files` lacks that module. */
char *module_recorded_target(const Bundle *files, const Module *module, const ModuleCall *call);

bool module_source_is_path(const char *source);
/* Follows a relative path from a directory. The result starts with ".." if it leaves the top. */
char *module_follow_path(const char *directory, const char *path);
bool module_path_leaves_top(const char *path);
/* Like path_is_within, but `directory` may be "." for the top. */
bool module_path_is_within(const char *path, const char *directory);
/* Returns a source that leads from one directory to another. */
char *module_path_between(const char *from, const char *to);
