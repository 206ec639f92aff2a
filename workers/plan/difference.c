#include "workers/plan/difference.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/plan/changes.h"

#include <string.h>

typedef struct {
    json_t *entry;
    GPtrArray *forcing; /* names of the attributes that force a replacement */
    bool is_new;        /* there was no earlier value, so empty lists and maps are not listed */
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

static void add_leaf(const Walk *walk, const char *name, Difference leaf)
{
    bool unknown = has_mark(leaf.unknown);
    if (!unknown && (leaf.before == leaf.after || json_equal(leaf.before, leaf.after)))
        return;
    /* A mark on either side masks both, since a value that is read back can lose its mark. */
    bool sensitive = has_mark(leaf.before_sensitive) || has_mark(leaf.after_sensitive);
    json_t *attribute =
        changes_add_attribute(walk->entry, name, json_incref(leaf.before),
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

static void compare(const Walk *walk, const char *name, Difference difference, int depth)
{
    bool is_map = splits_as(difference, JSON_OBJECT);
    if (depth >= MAX_NESTING || (!is_map && !splits_as(difference, JSON_ARRAY))) {
        add_leaf(walk, name, difference);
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
    if (length == 0 && json_object_size(keys) == 0 && !walk->is_new)
        add_leaf(walk, name, difference);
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
    Walk walk = {entry, names, .is_new = !difference.before && !*name};
    compare(&walk, name, difference, 0);
}

static void collect_marked(const json_t *value, const json_t *marks, GPtrArray *secrets)
{
    if (json_is_true(marks))
        json_collect_strings(value, secrets);
    JSON_EACH (mark, marks)
        collect_marked(json_array_get(value, mark_index), mark, secrets);
    JSON_EACH_FIELD (key, mark, marks)
        collect_marked(json_object_get(value, key), mark, secrets);
}

void difference_collect_secrets(Difference difference, GPtrArray *secrets)
{
    collect_marked(difference.before, difference.before_sensitive, secrets);
    collect_marked(difference.after, difference.after_sensitive, secrets);
}
