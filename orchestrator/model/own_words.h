/* Sets an instance's own account id, account name and region aside, by writing a text as a pattern.
   A pattern has ${account_id}, ${account_name} and ${region} in their place, and $$ for a dollar
   sign. So the pattern and the instance give the text back exactly. These functions are pure. */
#pragma once

#include "support/json.h"

/* A set of the three words, with a bit for each. */
typedef unsigned OwnWords;

enum {
    ALL_OWN_WORDS = 7
};

/* An instance is {"stack_domain_id", "account_name", "region"}. */
char *own_words_pattern(const json_t *instance, OwnWords words, const char *text);
/* Returns a copy of any value, with each text and key as a pattern. */
json_t *own_words_pattern_of(const json_t *instance, OwnWords words, json_t *value);
/* Moves two instances' texts to where they first differ in more than their own words. */
void own_words_skip_alike(const json_t *instance, const char **text, const json_t *other,
                          const char **other_text);
/* Returns the words that `text` may hold. */
OwnWords own_words_in(const json_t *instance, const char *text);

/* An instance's word can also be in a text by chance, as when every instance trusts one of them. So
   each instance offers a key for each subset of its words, and gets the key that most offer. */
typedef struct KeyChoice KeyChoice;
typedef char *(*KeyMaker)(const json_t *instance, OwnWords words, const json_t *subject);

KeyChoice *key_choice_new(KeyMaker make_key);
void key_choice_free(KeyChoice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyChoice, key_choice_free)

/* Adds the next instance. `present` are the words that its subject may hold. */
void key_choice_add(KeyChoice *choice, const json_t *instance, OwnWords present,
                    const json_t *subject);
/* Returns a digest of the key of the instance at `index`, and the words that this key sets aside.
 */
const char *key_choice_get(const KeyChoice *choice, size_t index, OwnWords *words);
