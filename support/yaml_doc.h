/* YAML (and so JSON) as a tree that remembers lines. Scalars stay text, as typed. */
#pragma once

#include "support/error.h"

typedef enum {
    YAML_NULL,
    YAML_TEXT,
    YAML_LIST,
    YAML_MAP,
} YamlKind;

typedef struct YamlDoc YamlDoc;

typedef struct {
    YamlKind kind;
    int line;
    YamlDoc *doc;
    const char *file;
    const char *text; /* set only for YAML_TEXT */
    bool quoted;
    bool literal_block; /* written as a `|` block, so its lines match the file's */
    GPtrArray *items;   /* a list's nodes, or a map's keys and values in turn */
} YamlNode;

YamlDoc *yaml_doc_parse(const char *text, const char *file, GError **error);
/* Parses YAML that is held in the scalar `outer`. Line numbers refer to the file of `outer`. */
YamlDoc *yaml_doc_parse_within(const char *text, const YamlNode *outer, GError **error);
/* Converts a 0-based line of the scalar `outer` to a line of its file. `outer` may be NULL. */
int yaml_line_within(const YamlNode *outer, size_t line);
/* Never NULL: an empty file has a YAML_NULL root. Nodes live as long as the document. */
const YamlNode *yaml_doc_root(const YamlDoc *doc);
void yaml_doc_free(YamlDoc *doc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlDoc, yaml_doc_free)

/* Fails with "file:line: message". */
G_GNUC_PRINTF(3, 4) bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...);

/* Checks that `node` is a map whose keys are all in `known` (NULL-terminated), each once. Keys
   match in any letter case. `what` names the map in errors. */
bool yaml_check_map(const YamlNode *node, const char *what, const char *const *known,
                    GError **error);

/* Applies a tighter limit on alias expansion than the parser does. Meant for small files. */
bool yaml_check_expansion(const YamlNode *root, GError **error);

/* Adds `size`, that of a file that `node` names, to its document's total, and returns the total. */
size_t yaml_count_named(const YamlNode *node, size_t size);

/* The value of `key`, or NULL if it is absent or null. `map` may be NULL. */
const YamlNode *yaml_get(const YamlNode *map, const char *key);
/* Whether the key is there, even with no value. */
bool yaml_has(const YamlNode *map, const char *key);
/* These getters leave the output unchanged if the key is absent, and fail on a wrong type. */
bool yaml_get_text(const YamlNode *map, const char *key, const char **text, GError **error);
bool yaml_get_list(const YamlNode *map, const char *key, const GPtrArray **items, GError **error);
bool yaml_get_bool(const YamlNode *map, const char *key, bool *value, GError **error);
bool yaml_get_count(const YamlNode *map, const char *key, int most, int *count, GError **error);
bool yaml_get_duration(const YamlNode *map, const char *key, int *seconds, GError **error);
/* Appends to `strings`. */
bool yaml_get_strings(const YamlNode *map, const char *key, GPtrArray *strings, GError **error);
