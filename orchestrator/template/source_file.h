/* One file of a module, parsed, and changes to its text that keep every line where it is. */
#pragma once

#include "support/bundle.h"
#include "template/hcl.h"

typedef struct {
    char *path;
    char *text;
    json_t *json; /* for a file in JSON syntax */
    HclNode *top;
    GArray *edits; /* NULL until there is one */
} SourceFile;

/* Whether tofu reads a file of this name as part of a module. */
bool template_is_source_file(const char *name);
bool source_file_is_override(const char *path);

SourceFile *source_file_parse(const BundleFile *given, GError **error);
void source_file_free(SourceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_free)

/* Returns "FILE:LINE", or the file alone for JSON. */
char *source_file_origin(const SourceFile *file, const HclNode *node);
/* Returns an attribute's value if it is literal text, and else NULL. */
char *source_file_literal(const SourceFile *file, const HclNode *attribute);

/* These note an edit of something inside a top-level block. The nodes keep what they had. */
void source_file_set_text(SourceFile *file, const HclNode *attribute, const char *text);
void source_file_remove(SourceFile *file, const HclNode *node);
/* Returns the text with the edits made. */
char *source_file_edited(const SourceFile *file, GError **error);
