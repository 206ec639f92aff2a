/* The state of one compilation, and its error reporting. Compiling goes on after a problem, so that
   one run finds them all. */
#pragma once

#include "support/json.h"
#include "support/list.h"
#include "support/yaml_doc.h"
#include "tosca/tosca.h"

/* Iterates over a YAML map, declaring the nodes `key` and `value`. Any other node is empty. */
/* NOLINTBEGIN(bugprone-macro-parentheses): key and value are names, not expressions */
#define YAML_EACH_FIELD(key, value, map)                                                           \
    for (guint key##_index = 0, key##_once = 1; key##_once; key##_once = 0)                        \
        for (const YamlNode *key = NULL, *value = NULL;                                            \
             tosca_field_at(map, key##_index, &key, &value); key##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct Term Term;
typedef struct Element Element;

/* The entries of a section, such as the inputs, by name. */
typedef struct {
    const char *noun;
    GPtrArray *entries;
    GHashTable *by_name;
} Section;

typedef struct Entry Entry;

typedef struct {
    const ToscaTable *table;
    json_t *output;
    Section inputs;
    Section mappings;
    Section conditions;
    Section elements;
    Section policies;
    Section outputs;
    Entry *scanned;        /* while set, this entry is built only to learn what it refers to */
    GHashTable *passwords; /* the names of inputs that a property takes as a password; borrowed */

    GPtrArray *terms;
    GPtrArray *documents; /* parsed from the template's strings */
    gint64 room;          /* bytes left in the budget; see tosca_spend */

    GHashTable *errors; /* {message: line} */
    GHashTable *warnings;
    int reports; /* the number of errors, including repeats */
} Compiler;

bool tosca_field_at(const YamlNode *map, guint index, const YamlNode **key, const YamlNode **value);
/* The text at `key`, or NULL. */
const char *tosca_text_at(const YamlNode *map, const char *key);
/* The items of the list at `key`; empty if there is none. Borrowed. */
const GPtrArray *tosca_list_at(const YamlNode *map, const char *key);

/* Returns the broken term, which stands for a value whose problem has been reported. */
G_GNUC_PRINTF(3, 4)
const Term *tosca_error(Compiler *compiler, const YamlNode *origin, const char *format, ...);
G_GNUC_PRINTF(3, 4)
void tosca_warn(Compiler *compiler, const YamlNode *origin, const char *format, ...);
/* Reports "unknown <what> '<name>'", with the nearest of `known`, or else a list of them. */
const Term *tosca_unknown(Compiler *compiler, const YamlNode *origin, const char *what,
                          const char *name, const GPtrArray *known);
/* Like tosca_unknown, with the keys of `map` as the known names. */
const Term *tosca_unknown_key(Compiler *compiler, const YamlNode *origin, const char *what,
                              const char *name, const YamlNode *map);
/* Reports each key that is repeated or not in `known`. False if `node` is neither a map nor null.
 */
bool tosca_check_keys(Compiler *compiler, const YamlNode *node, const char *what,
                      const char *const *known);
/* Returns the messages of `errors` or `warnings`, sorted by line. */
GPtrArray *tosca_findings(GHashTable *findings);

/* Charges memory or searching to the budget, since aliases, mappings and batches can multiply a
   small file. Returns false once the budget is spent. */
bool tosca_spend(Compiler *compiler, const YamlNode *origin, size_t bytes);
/* Whether the budget is spent, or there are too many errors to look for more. */
bool tosca_gave_up(const Compiler *compiler);

/* Takes ownership of `body`, and puts it in the output under `kind`, `type` (may be NULL) and
   `label`. A second block of that name is an error, unless `may_repeat` is set. */
void tosca_declare(Compiler *compiler, const YamlNode *origin, const char *kind, const char *type,
                   const char *label, json_t *body, bool may_repeat);
/* Returns the object at `key` of `parent`, and creates it if it is missing. */
json_t *tosca_object_at(json_t *parent, const char *key);
