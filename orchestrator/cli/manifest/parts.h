/* Readers for the parts of a manifest that occur in several places. A reader that takes a map and a
   key adds nothing if the key is absent. */
#pragma once

#include "support/json.h"
#include "support/yaml_doc.h"

typedef json_t *(*PartReader)(const YamlNode *node, GError **error);

/* An object that holds the node's "origin". */
json_t *part_new(const YamlNode *node);
/* Starts the error with the node's file and line, and returns false. */
bool part_blame(const YamlNode *node, GError **error);
/* Resolves `path` against the manifest's directory. */
char *part_path(const YamlNode *node, const char *path);
/* Counts a file's `size` and its `items` (ids, variables or files) toward the limit for all the
   files that the manifest names. */
bool part_count_file(const YamlNode *node, size_t size, size_t items, GError **error);

/* Like yaml_check_map, but also refuses a key with no value, which an unset variable leaves in a
   generated file. The functions below rely on this check. */
bool part_check_map(const YamlNode *node, const char *what, const char *const *keys,
                    GError **error);
/* For a map whose keys are the user's own: checks that each occurs once. */
bool part_check_names(const YamlNode *map, GError **error);

bool part_text(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error);
/* Reads one of `choices` (NULL-terminated), in any letter case. */
bool part_choice(const YamlNode *map, const char *key, const char *const *choices, json_t *object,
                 const char *field, GError **error);
bool part_flag(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error);
bool part_number(const YamlNode *map, const char *key, int least, json_t *object, const char *field,
                 GError **error);
bool part_seconds(const YamlNode *map, const char *key, json_t *object, const char *field,
                  GError **error);
/* Reads a list or one value. Refuses an empty list, which must never be taken to mean "all". */
bool part_texts(const YamlNode *map, const char *key, json_t *object, const char *field,
                GError **error);
/* Like part_texts, but also accepts a map of keys and values. */
bool part_tags(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error);
/* Reads a list or a single item, calling `read` for each item. */
bool part_list(const YamlNode *map, const char *key, PartReader read, json_t *object,
               const char *field, GError **error);
bool part_list_up_to(const YamlNode *map, const char *key, guint limit, PartReader read,
                     json_t *object, const char *field, GError **error);

/* Reads the map's ou, tags and region into "when". */
bool part_condition(const YamlNode *map, json_t *object, GError **error);
/* Reads the map's "preferences" into `field`. */
bool part_preferences(const YamlNode *map, json_t *object, const char *field, GError **error);
/* Reads the map's var_files, vars and var_env, in that order, into "vars_patch". */
bool part_variables(const YamlNode *map, json_t *object, GError **error);
