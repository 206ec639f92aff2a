#include "model/variants.h"

#include "model/digests.h"
#include "model/excerpts.h"
#include "support/bounds.h"
#include "support/change_marks.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

enum {
    PLACE_BYTES = 100, /* about what an instance takes in an answer */
    CUT_SLACK = 8,     /* a value that was cut is at most this much shorter than the limit */
};

/* Until it is shown, a variant has the own words that its first instance sets aside here. */
#define WORDS "words"

static const char *const SIDES[] = {"before", "after"};

static bool is_unknown(const json_t *value)
{
    return g_strcmp0(json_text(value, "after"), CHANGES_UNKNOWN) == 0;
}

static bool looks_incomplete(const char *text)
{
    return text &&
           (strstr(text, TEXT_MASK) || g_str_has_prefix(text, "...") ||
            (g_str_has_suffix(text, "...") && strlen(text) + CUT_SLACK > MAX_CHANGE_VALUE_BYTES));
}

/* Plans from earlier releases have no digests, and nor have values that RFS itself masks. */
static bool lacks_digest(const json_t *attribute)
{
    static const char *const keys[] = {"name", "before", "after", "address", "previous_address"};
    if (digest_of(attribute, 0) || is_unknown(attribute))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *field = json_field(attribute, keys[i]);
        g_autofree char *text = field ? json_display(field) : NULL;
        if (looks_incomplete(text))
            return true;
    }
    return json_field(attribute, "omitted_attributes") ||
           json_equal(json_field(attribute, "before"), json_field(attribute, "after"));
}

json_t *variants_value_of(const json_t *attribute)
{
    return json_pack("{sO* sO* sO* so*}", "before", json_field(attribute, "before"), "after",
                     json_field(attribute, "after"), CHANGES_DIGEST,
                     json_field(attribute, CHANGES_DIGEST), "not_compared",
                     lacks_digest(attribute) ? json_true() : NULL);
}

/* Returns {"before", "after"}, with each text as a pattern. */
static json_t *pattern_of(const json_t *instance, OwnWords words, const json_t *value)
{
    json_t *pattern = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++)
        json_object_set_new(pattern, SIDES[i],
                            own_words_pattern_of(instance, words, json_field(value, SIDES[i])));
    return pattern;
}

char *variants_key(const json_t *instance, OwnWords words, const json_t *value)
{
    /* If the new value is unknown until apply, the old one was generated too. */
    if (is_unknown(value))
        return g_strdup(CHANGES_UNKNOWN);
    if (digest_of(value, words))
        return g_strdup(digest_of(value, words));
    g_autoptr(json_t) pattern = pattern_of(instance, words, value);
    return json_encode(pattern, JSON_COMPACT | JSON_SORT_KEYS);
}

static KeyChoice *choose_keys(const json_t *instances, const GPtrArray *values)
{
    KeyChoice *choice = key_choice_new(variants_key);
    JSON_EACH (instance, instances) {
        const json_t *value = values->pdata[instance_index];
        OwnWords present = digest_has_own_words(value) ? ALL_OWN_WORDS : 0;
        for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++) {
            const json_t *side = json_field(value, SIDES[i]);
            g_autofree char *text = side ? json_display(side) : NULL;
            present |= own_words_in(instance, text);
        }
        key_choice_add(choice, instance, is_unknown(value) ? 0 : present, value);
    }
    return choice;
}

/* Returns the variants in the order of their first instances. */
static GPtrArray *collect(const json_t *instances, const GPtrArray *values)
{
    g_autoptr(KeyChoice) choice = choose_keys(instances, values);
    g_autoptr(GHashTable) by_key = index_new();
    GPtrArray *variants = list_new(json_decref);
    JSON_EACH (instance, instances) {
        json_t *value = values->pdata[instance_index];
        OwnWords words = 0;
        const char *key = key_choice_get(choice, instance_index, &words);
        json_t *variant = g_hash_table_lookup(by_key, key);
        if (!variant) {
            variant = json_copy(value);
            json_object_set_new(variant, "instances", json_array());
            json_put_int(variant, WORDS, words);
            g_hash_table_insert(by_key, (char *)key, variant);
            g_ptr_array_add(variants, variant);
        }
        json_array_append(json_field(variant, "instances"), instance);
        if (is_unknown(value)) {
            g_autoptr(json_t) first = variants_value_of(variant);
            if (!json_equal(first, value))
                json_object_set_new(variant, "before_differs", json_true());
        }
    }
    return variants;
}

/* Marks the variants that show the same as another, and so differ in what is masked or cut. */
static void mark_lookalikes(GPtrArray *variants)
{
    g_autoptr(json_t) seen = json_object();
    FOR_EACH (json_t, variant, variants) {
        if (json_object_del(variant, CHANGES_DIGEST) != 0)
            continue;
        const json_t *shown =
            json_field(variant, "pattern") ? json_field(variant, "pattern") : variant;
        g_autoptr(json_t) sides =
            json_pack("[O? O?]", json_field(shown, "before"), json_field(shown, "after"));
        g_autofree char *look = json_encode(sides, JSON_COMPACT | JSON_SORT_KEYS);
        json_t *twin = json_field(seen, look);
        if (twin) {
            json_object_set_new(twin, "hidden_part_differs", json_true());
            json_object_set_new(variant, "hidden_part_differs", json_true());
        }
        json_object_set(seen, look, variant);
    }
}

static size_t size_of(const json_t *variant)
{
    return json_array_size(json_field(variant, "instances"));
}

static int rarest_first(gconstpointer a, gconstpointer b)
{
    return (int)size_of(*(json_t *const *)a) - (int)size_of(*(json_t *const *)b);
}

/* Cuts each variant around where it differs from the commonest, and that one from the rarest. */
static void cut_long_values(GPtrArray *variants)
{
    g_autoptr(json_t) rarest = json_copy(variants->pdata[0]);
    json_t *commonest = variants->pdata[variants->len - 1];
    FOR_EACH (json_t, variant, variants) {
        if (variant == commonest && variants->len == 1)
            excerpt_alone(variant);
        else if (variant == commonest)
            excerpt_beside(variant, rarest);
        else if (excerpt_beside(variant, commonest) ||
                 digests_differ_in_hidden_part(variant, commonest))
            json_object_set_new(variant, "hidden_part_differs", json_true());
    }
}

/* A variant of several instances gets a pattern if it shows any of their own words. */
static void put_pattern(json_t *variant)
{
    const json_t *first = json_array_get(json_field(variant, "instances"), 0);
    OwnWords words = (OwnWords)json_int(variant, WORDS);
    json_object_del(variant, WORDS);
    if (!words || size_of(variant) == 1)
        return;
    g_autoptr(json_t) pattern = pattern_of(first, words, variant);
    g_autoptr(json_t) plain = pattern_of(first, 0, variant);
    if (!json_equal(pattern, plain))
        json_object_set(variant, "pattern", pattern);
}

/* A group of one instance keeps its long values whole, while the answer has room. */
static bool keeps_whole(const json_t *value, size_t *room)
{
    g_autofree char *text = json_encode(value, JSON_COMPACT);
    size_t bytes = strlen(text) > MAX_CHANGE_VALUE_BYTES ? strlen(text) : 0;
    bool fits = bytes <= *room;
    *room -= fits ? bytes : 0;
    return fits;
}

/* Takes the variants' bytes from `room`, if they fit. */
static bool take_room(const GPtrArray *variants, size_t *room)
{
    size_t bytes = 0;
    FOR_EACH (const json_t, variant, variants) {
        g_autoptr(json_t) brief = json_copy((json_t *)variant);
        json_object_del(brief, "instances");
        g_autofree char *text = json_encode(brief, JSON_COMPACT);
        bytes += strlen(text) + size_of(variant) * PLACE_BYTES;
    }
    bool fits = bytes <= *room;
    *room -= fits ? bytes : 0;
    return fits;
}

/* Keeps the rarest variants and the commonest, with their first instances, and counts the rest. */
static void shorten(json_t *shown, GPtrArray *variants)
{
    if (variants->len > FEW_VARIANTS) {
        json_put_int(shown, "omitted_variants", variants->len - FEW_VARIANTS);
        g_ptr_array_remove_range(variants, FEW_VARIANTS - 1, variants->len - FEW_VARIANTS);
    }
    FOR_EACH (json_t, variant, variants) {
        if (size_of(variant) > FEW_VARIANTS)
            json_put_int(variant, "omitted_instances", (gint64)size_of(variant) - FEW_VARIANTS);
        while (size_of(variant) > FEW_VARIANTS)
            json_array_remove(json_field(variant, "instances"), size_of(variant) - 1);
    }
}

void variants_describe(json_t *shown, const json_t *instances, const GPtrArray *values,
                       size_t *room)
{
    bool all_equal = true;
    FOR_EACH (const json_t, value, values) {
        all_equal &= value == values->pdata[0];
        if (values->len > 1 && json_flag(value, "not_compared"))
            json_object_set_new(shown, "not_compared", json_true());
    }
    if (all_equal) {
        if (values->len > 1 || !keeps_whole(values->pdata[0], room))
            excerpt_alone(shown);
        return;
    }
    g_autoptr(GPtrArray) variants = collect(instances, values);
    g_ptr_array_sort(variants, rarest_first);
    cut_long_values(variants);
    FOR_EACH (json_t, variant, variants) {
        json_object_del(variant, "not_compared");
        put_pattern(variant);
    }
    mark_lookalikes(variants);
    if (variants->len == 1) {
        json_object_del(variants->pdata[0], "instances");
        json_object_update(shown, variants->pdata[0]);
        return;
    }
    excerpt_alone(shown);
    if (!take_room(variants, room))
        shorten(shown, variants);
    json_t *list = json_array();
    FOR_EACH (json_t, variant, variants)
        json_array_append(list, variant);
    json_object_set_new(shown, "variants", list);
}
