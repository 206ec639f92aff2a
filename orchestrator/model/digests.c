#include "model/digests.h"

#include "support/bounds.h"
#include "support/change_marks.h"
#include "support/text.h"

#include <string.h>

enum {
    HASH_DIGITS = 32
};

static const char *const SIDES[] = {"before", "after"};

static json_t *hash_of(const json_t *value)
{
    g_autofree char *text = json_encode(value, JSON_SORT_KEYS);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return json_stringn(hash, HASH_DIGITS);
}

static char *pattern_text(const json_t *instance, OwnWords words, json_t *value)
{
    g_autoptr(json_t) pattern = own_words_pattern_of(instance, words, value);
    return json_encode(pattern, JSON_SORT_KEYS);
}

/* Returns the parts of `original` that stand where `shown` has a mask, and any rest that is cut. */
static json_t *hidden_parts(const char *original, const char *shown)
{
    json_t *parts = json_array();
    g_auto(GStrv) visible = g_strsplit(shown, TEXT_MASK, -1);
    for (char **part = visible; *part; part++) {
        const char *found = part[1] ? strstr(original, *part) : g_strrstr(original, *part);
        if (!found)
            break;
        json_array_append_new(parts, json_stringn(original, (size_t)(found - original)));
        original = found + strlen(*part);
    }
    json_array_append_new(parts, json_string(original));
    return parts;
}

static json_t *hash_hidden(const json_t *item, const json_t *instance, OwnWords words)
{
    g_autoptr(json_t) hidden = json_object();
    JSON_EACH_FIELD (key, value, json_field(item, CHANGES_ORIGINAL)) {
        g_autofree char *original = pattern_text(instance, words, value);
        g_autofree char *shown = pattern_text(instance, words, json_object_get(item, key));
        json_object_set_new(hidden, key, hidden_parts(original, shown));
    }
    return json_object_size(hidden) ? hash_of(hidden) : json_null();
}

static void put_digest(json_t *item, const json_t *instance)
{
    g_autoptr(json_t) whole = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++)
        json_object_set(whole, SIDES[i], json_field(item, SIDES[i]));
    json_object_update(whole, json_field(item, CHANGES_ORIGINAL));
    g_autofree char *text = json_encode(whole, 0);
    if (!json_field(item, CHANGES_ORIGINAL) && strlen(text) <= MAX_CHANGE_VALUE_BYTES)
        return;
    json_t *pairs = json_array();
    OwnWords last = own_words_in(instance, text) ? ALL_OWN_WORDS : 0;
    for (OwnWords words = 0; words <= last; words++) {
        g_autoptr(json_t) pattern = json_object();
        JSON_EACH_FIELD (key, value, whole)
            json_object_set_new(pattern, key, own_words_pattern_of(instance, words, value));
        json_array_append_new(
            pairs, json_pack("[o o]", hash_of(pattern), hash_hidden(item, instance, words)));
    }
    json_object_del(item, CHANGES_ORIGINAL);
    json_object_set_new(item, CHANGES_DIGEST, pairs);
}

void digests_put(json_t *changes, const json_t *instance)
{
    JSON_EACH (change, changes) {
        put_digest(change, instance);
        JSON_EACH (attribute, json_field(change, "attributes"))
            put_digest(attribute, instance);
    }
}

bool digest_has_own_words(const json_t *item)
{
    return json_array_size(json_field(item, CHANGES_DIGEST)) > 1;
}

static const char *hash_at(const json_t *item, OwnWords words, size_t index)
{
    const json_t *pair =
        json_array_get(json_field(item, CHANGES_DIGEST), digest_has_own_words(item) ? words : 0);
    return json_string_value(json_array_get(pair, index));
}

const char *digest_of(const json_t *item, OwnWords words)
{
    return hash_at(item, words, 0);
}

bool digests_differ_in_hidden_part(const json_t *item, const json_t *other)
{
    for (OwnWords words = 0; words <= ALL_OWN_WORDS; words++)
        if (!hash_at(item, words, 1) ||
            g_strcmp0(hash_at(item, words, 1), hash_at(other, words, 1)) == 0)
            return false;
    return true;
}
