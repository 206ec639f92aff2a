#include "workers/plan/difference.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/plan/changes.h"

#include <string.h>

typedef struct {
    json_t *entry;
    GPtrArray *forcing; /* names of the attributes that force a replacement */
    GPtrArray *marked;  /* the lists and maps that are marked as sensitive, borrowed */
} Walk;

/* Returns the name of the child at `key`, or at `index` if `key` is NULL. */
static char *name_below(const char *name, const char *key, size_t index)
{
    if (!key)
        return g_strdup_printf("%s[%zu]", name, index);
    if (*key && !key[strspn(key, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")])
        return g_strconcat(name, *name ? "." : "", key, NULL);
    g_autofree char *quoted = json_quote(key);
    return g_strdup_printf("%s[%s]", name, quoted);
}

static json_t *part_of(const json_t *value, const char *key, size_t index)
{
    json_t *part = key ? json_object_get(value, key) : json_array_get(value, index);
    return json_is_null(part) ? NULL : part;
}

static Difference below(Difference whole, const char *key, size_t index)
{
    return (Difference){part_of(whole.before, key, index), part_of(whole.after, key, index),
                        part_of(whole.unknown, key, index),
                        part_of(whole.before_sensitive, key, index),
                        part_of(whole.after_sensitive, key, index)};
}

static bool has_mark(const json_t *marks)
{
    JSON_EACH (item, marks)
        if (has_mark(item))
            return true;
    JSON_EACH_FIELD (key, item, marks)
        if (has_mark(item))
            return true;
    return json_is_true(marks);
}

static bool is_within(const char *name, const char *outer)
{
    /* strchr also matches the terminating NUL, so equal names count. */
    return g_str_has_prefix(name, outer) && strchr(".[", name[strlen(outer)]);
}

static bool has_known_part(const json_t *value)
{
    JSON_EACH (item, value)
        if (has_known_part(item))
            return true;
    JSON_EACH_FIELD (key, item, value)
        if (has_known_part(item))
            return true;
    return value && !json_is_null(value) && !json_is_array(value) && !json_is_object(value);
}

/* Returns a copy of `value` with null for each part that `unknown` marks. */
static json_t *without_unknown(json_t *value, const json_t *unknown)
{
    if (json_is_true(unknown))
        return json_null();
    json_t *copy = json_copy(value);
    JSON_EACH (item, value)
        json_array_set_new(copy, item_index,
                           without_unknown(item, json_array_get(unknown, item_index)));
    JSON_EACH_FIELD (key, item, value)
        json_object_set_new(copy, key, without_unknown(item, json_object_get(unknown, key)));
    return copy;
}

static bool is_partly_known(Difference difference)
{
    return !json_is_true(difference.unknown) && has_mark(difference.unknown) &&
           has_known_part(difference.after);
}

static void add_leaf(const Walk *walk, const char *name, Difference leaf)
{
    bool unknown = has_mark(leaf.unknown);
    if (!unknown && (leaf.before == leaf.after || json_equal(leaf.before, leaf.after)))
        return;
    /* A mark on either side masks both, since a value that is read back can lose its mark. */
    bool sensitive = has_mark(leaf.before_sensitive) || has_mark(leaf.after_sensitive);
    /* The known part of a sensitive value is masked and compared, as any other secret is. */
    bool is_partial = sensitive && is_partly_known(leaf);
    unknown &= !is_partial;
    json_t *attribute = changes_add_attribute(
        walk->entry, name,
        is_partial ? without_unknown(leaf.before, leaf.unknown) : json_incref(leaf.before),
        unknown ? json_string(CHANGES_UNKNOWN) : json_incref(leaf.after));
    if (sensitive)
        changes_mask_side(attribute, "before");
    if (sensitive && !unknown)
        changes_mask_side(attribute, "after");
    FOR_EACH (const char, path, walk->forcing)
        if (is_within(name, path) || is_within(path, name))
            json_object_set_new(attribute, "forces_replacement", json_true());
}

/* Whether each side is absent or has `type`, and is not marked unknown or sensitive as a whole. */
static bool splits_as(Difference difference, json_type type)
{
    return (difference.before || difference.after) &&
           (!difference.before || json_typeof(difference.before) == type) &&
           (!difference.after || json_typeof(difference.after) == type) &&
           !json_is_true(difference.unknown) && !json_is_true(difference.before_sensitive) &&
           !json_is_true(difference.after_sensitive);
}

/* A provider may copy a sensitive list or map to an attribute that it does not mark. */
static Difference with_copies_marked(const Walk *walk, Difference difference)
{
    FOR_EACH (const json_t, secret, walk->marked) {
        if (json_equal(secret, difference.before))
            difference.before_sensitive = json_true();
        if (json_equal(secret, difference.after))
            difference.after_sensitive = json_true();
    }
    return difference;
}

static void compare(const Walk *walk, const char *name, Difference difference, int depth)
{
    if (depth > 0)
        difference = with_copies_marked(walk, difference);
    bool is_map = splits_as(difference, JSON_OBJECT);
    if (depth >= MAX_NESTING || (!is_map && !splits_as(difference, JSON_ARRAY))) {
        if (depth >= MAX_NESTING || !difference.before || !is_partly_known(difference) ||
            has_mark(difference.before_sensitive) || json_is_true(difference.after_sensitive)) {
            add_leaf(walk, name, difference);
            return;
        }
        /* The type changes. One leaf has the old value, and the new value's parts follow. */
        Difference old = difference;
        old.after = NULL;
        add_leaf(walk, name, old);
        difference.before = NULL;
        compare(walk, name, difference, depth);
        return;
    }
    /* A key whose value is unknown appears only in `unknown`, so that map's keys count too. */
    g_autoptr(json_t) keys = json_object();
    const json_t *const maps[] = {difference.before, difference.after, difference.unknown};
    for (size_t i = 0; is_map && i < G_N_ELEMENTS(maps); i++)
        json_object_update(keys, (json_t *)maps[i]);
    JSON_EACH_FIELD (key, value, keys) {
        g_autofree char *inner = name_below(name, key, 0);
        compare(walk, inner, below(difference, key, 0), depth + 1);
    }
    size_t length = MAX(json_array_size(difference.before), json_array_size(difference.after));
    for (size_t i = 0; i < length; i++) {
        g_autofree char *inner = name_below(name, NULL, i);
        compare(walk, inner, below(difference, NULL, i), depth + 1);
    }
    if (length == 0 && json_object_size(keys) == 0 && *name)
        add_leaf(walk, name, difference);
}

/* Adds the values that are marked as sensitive to `values`, borrowed. */
static void collect_marked(json_t *value, const json_t *marks, GPtrArray *values)
{
    if (json_is_true(marks) && value)
        g_ptr_array_add(values, value);
    JSON_EACH (mark, marks)
        collect_marked(json_array_get(value, mark_index), mark, values);
    JSON_EACH_FIELD (key, mark, marks)
        collect_marked(json_object_get(value, key), mark, values);
}

static GPtrArray *marked_values(Difference difference)
{
    GPtrArray *values = g_ptr_array_new();
    collect_marked(difference.before, difference.before_sensitive, values);
    collect_marked(difference.after, difference.after_sensitive, values);
    return values;
}

void difference_list(json_t *entry, const char *name, Difference difference, const json_t *forcing)
{
    g_autoptr(GPtrArray) names = strings_new();
    JSON_EACH (steps, forcing) {
        char *path = g_strdup(name);
        JSON_EACH (step, steps) {
            g_autofree char *outer = path;
            path = name_below(outer, json_string_value(step), (size_t)json_number_value(step));
        }
        g_ptr_array_add(names, path);
    }
    g_autoptr(GPtrArray) marked = marked_values(difference);
    g_autoptr(GPtrArray) containers = g_ptr_array_new();
    FOR_EACH (json_t, value, marked)
        if (json_array_size(value) || json_object_size(value))
            g_ptr_array_add(containers, value);
    Walk walk = {entry, names, containers};
    compare(&walk, name, difference, 0);
}

/* Numbers and keys count only if they are distinctive, or every small number would be masked. */
static void collect_texts(const json_t *value, GPtrArray *secrets)
{
    g_autofree char *number =
        json_is_number(value) || json_is_long_number(value) ? json_encode(value, 0) : NULL;
    if (number && changes_is_distinctive(number))
        strings_add(secrets, number);
    if (json_is_text(value))
        strings_add(secrets, json_string_value(value));
    JSON_EACH (item, value)
        collect_texts(item, secrets);
    JSON_EACH_FIELD (key, item, value) {
        if (changes_is_distinctive(key))
            strings_add(secrets, key);
        collect_texts(item, secrets);
    }
}

void difference_collect_secrets(Difference difference, GPtrArray *secrets)
{
    g_autoptr(GPtrArray) marked = marked_values(difference);
    FOR_EACH (const json_t, value, marked)
        collect_texts(value, secrets);
}
