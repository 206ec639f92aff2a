#include "model/distinctions.h"

#include "model/variants.h"

/* Counts one more group for `key`, and appends the shared count to `counts`. Takes `key`. */
static void count(json_t *tally, json_t *key, json_t *counts)
{
    g_autofree char *text = json_encode(key, JSON_COMPACT);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    json_decref(key);
    if (!json_field(tally, hash))
        json_object_set_new(tally, hash, json_integer(0));
    json_t *groups = json_field(tally, hash);
    json_integer_set(groups, json_integer_value(groups) + 1);
    json_array_append(counts, groups);
}

/* An own word can be in a text by chance, so everything is counted both with and without them. */
static const OwnWords SET_ASIDE[] = {0, ALL_OWN_WORDS};

static json_t *key_of(const json_t *instance, OwnWords words, const json_t *change,
                      const json_t *attribute)
{
    g_autofree char *value = attribute ? variants_key(instance, words, attribute) : NULL;
    return json_pack("[i o? O? o? s? b]", (int)words,
                     own_words_pattern_of(instance, words, json_field(change, "address")),
                     json_field(change, "action"),
                     own_words_pattern_of(instance, words, json_field(attribute, "name")), value,
                     json_flag(attribute, "forces_replacement"));
}

static json_t *counts_of(json_t *tally, const json_t *instance, const json_t *change,
                         const json_t *attribute)
{
    json_t *counts = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(SET_ASIDE); i++)
        count(tally, key_of(instance, SET_ASIDE[i], change, attribute), counts);
    return counts;
}

void distinctions_count(json_t *tally, const json_t *instance, json_t *changes)
{
    if (!json_field(tally, "attributes"))
        json_object_set_new(tally, "attributes", json_array());
    JSON_EACH (change, changes) {
        g_autoptr(json_t) alike = counts_of(tally, instance, change, NULL);
        JSON_EACH (attribute, json_field(change, "attributes"))
            json_array_append_new(json_field(tally, "attributes"),
                                  json_pack("{sO sO so}", "attribute", attribute, "alike", alike,
                                            "equal",
                                            counts_of(tally, instance, change, attribute)));
    }
}

static json_int_t largest(const json_t *counts)
{
    json_int_t most = 0;
    JSON_EACH (groups, counts)
        most = MAX(most, json_integer_value(groups));
    return most;
}

void distinctions_mark(json_t *tally)
{
    JSON_EACH (counted, json_field(tally, "attributes"))
        if (largest(json_field(counted, "equal")) < largest(json_field(counted, "alike")))
            json_object_set_new(json_field(counted, "attribute"), "distinguishes", json_true());
}
