/* The parts of a manifest that occur in several places. Those that take a map and a key add nothing
   if the key is absent. */
#pragma once

#include "support/json.h"
#include "support/yaml_doc.h"

typedef json_t *(*PartReader)(const YamlNode *node, GError **error);

/* An object that holds the node's "origin". */
json_t *part_new(const YamlNode *node);
/* Starts the error with the node's file and line, and returns false. */
bool part_blame(const YamlNode *node, GError **error);
/* `path` as seen from the manifest's directory. */
char *part_path(const YamlNode *node, const char *path);
/* Counts a file of that size, which yielded that many ids, variables or files, toward the limit for
   all that the manifest names. */
bool part_count_file(const YamlNode *node, size_t size, size_t items, GError **error);

/* As yaml_check_map, and refuses a key with nothing after it, which is what an unset variable
   leaves in a generated file. The functions below rely on that. */
bool part_check_map(const YamlNode *node, const char *what, const char *const *keys,
                    GError **error);
/* For a map whose keys are the user's own: checks that each occurs once. */
bool part_check_names(const YamlNode *map, GError **error);

bool part_text(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error);
/* One of `choices` (NULL-terminated), in any letter case. */
bool part_choice(const YamlNode *map, const char *key, const char *const *choices, json_t *object,
                 const char *field, GError **error);
bool part_flag(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error);
bool part_number(const YamlNode *map, const char *key, int least, json_t *object, const char *field,
                 GError **error);
bool part_seconds(const YamlNode *map, const char *key, json_t *object, const char *field,
                  GError **error);
/* A list, or one value. An empty one is refused, since it must never pass for "all". */
bool part_texts(const YamlNode *map, const char *key, json_t *object, const char *field,
                GError **error);
/* The same, or a map of keys and values. */
bool part_tags(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error);
/* A list, or one item. */
bool part_list(const YamlNode *map, const char *key, PartReader read, json_t *object,
               const char *field, GError **error);

/* The map's ou, tags and region, as "when". */
bool part_condition(const YamlNode *map, json_t *object, GError **error);
/* The map's preferences. */
bool part_preferences(const YamlNode *map, json_t *object, const char *field, GError **error);
/* The map's var_files, vars and var_env, in that order, as "vars_patch". */
bool part_variables(const YamlNode *map, json_t *object, GError **error);
