#include "model/plan_groups.h"

#include "model/distinctions.h"
#include "model/excerpts.h"
#include "model/grouping.h"
#include "model/own_words.h"
#include "model/variants.h"
#include "support/bounds.h"
#include "support/change_marks.h"
#include "support/list.h"

#include <string.h>

/* The fields of a change or an attribute that can hold an instance's own words. */
static const char *const NAMES[] = {"address", "previous_address", "name"};

/* A change or an attribute, and the part of the shape that it gives. */
typedef struct {
    json_t *item;
    char *shape;
    GPtrArray *attributes; /* of Part */
} Part;

static void part_free(Part *part)
{
    g_free(part->shape);
    g_ptr_array_unref(part->attributes);
    g_free(part);
}

static int compare_parts(gconstpointer a, gconstpointer b)
{
    return strcmp((*(Part *const *)a)->shape, (*(Part *const *)b)->shape);
}

static void append_shapes(GString *shape, const GPtrArray *parts)
{
    FOR_EACH (const Part, part, parts)
        g_string_append_printf(shape, "(%s)", part->shape);
}

/* Sorts changes or attributes by shape, since an instance's own words affect their stored order. */
static GPtrArray *parts_of(const json_t *instance, OwnWords words, const json_t *items)
{
    GPtrArray *parts = list_new(part_free);
    JSON_EACH (item, items) {
        GString *shape = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
            const char *name = json_text(item, NAMES[i]);
            g_autofree char *pattern = name ? own_words_pattern(instance, words, name) : NULL;
            if (pattern)
                g_string_append_printf(shape, "%zu %zu:%s", i, strlen(pattern), pattern);
        }
        g_string_append_printf(shape, " %s %d %d %d", json_text_or(item, "action", ""),
                               json_flag(item, "imported"), json_flag(item, "forces_replacement"),
                               (int)json_int(item, "omitted_attributes"));
        if (json_flag(item, "deposed"))
            g_string_append(shape, " deposed");
        Part part = {item, .attributes = parts_of(instance, words, json_field(item, "attributes"))};
        append_shapes(shape, part.attributes);
        part.shape = g_string_free(shape, FALSE);
        g_ptr_array_add(parts, g_memdup2(&part, sizeof part));
    }
    g_ptr_array_sort(parts, compare_parts);
    return parts;
}

static char *shape_of(const json_t *instance, OwnWords words, const json_t *changes)
{
    g_autoptr(GPtrArray) parts = parts_of(instance, words, changes);
    GString *shape = g_string_new(NULL);
    append_shapes(shape, parts);
    return g_string_free(shape, FALSE);
}

static OwnWords words_in_names(const json_t *instance, const json_t *items)
{
    OwnWords words = 0;
    JSON_EACH (item, items) {
        for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
            words |= own_words_in(instance, json_text(item, NAMES[i]));
        words |= words_in_names(instance, json_field(item, "attributes"));
    }
    return words;
}

/* Lists the changes and their attributes, borrowed, in an order that a group's instances share. */
static GPtrArray *items_in_order(const json_t *instance, OwnWords words, const json_t *changes)
{
    g_autoptr(GPtrArray) parts = parts_of(instance, words, changes);
    GPtrArray *items = g_ptr_array_new();
    FOR_EACH (const Part, change, parts) {
        g_ptr_array_add(items, change->item);
        FOR_EACH (const Part, attribute, change->attributes)
            g_ptr_array_add(items, attribute->item);
    }
    return items;
}

static void put_name_patterns(json_t *item, const json_t *instance, OwnWords words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        const char *name = json_text_or(item, NAMES[i], "");
        g_autofree char *pattern = own_words_pattern(instance, words, name);
        g_autofree char *plain = own_words_pattern(instance, 0, name);
        g_autofree char *key = g_strconcat(NAMES[i], "_pattern", NULL);
        json_put_text(item, key, g_str_equal(pattern, plain) ? NULL : pattern);
    }
}

/* Returns the item's value from `pool`, which holds each distinct value once. Once the pool has
   more `bytes` than its limit, long values are cut, and only their digests tell them apart. */
static json_t *pooled_value(json_t *pool, const json_t *item, size_t *bytes)
{
    g_autoptr(json_t) value = variants_value_of(item);
    g_autofree char *text = json_encode(value, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    if (!json_field(pool, key)) {
        *bytes += strlen(text);
        if (*bytes > MAX_GROUP_WHOLE_BYTES)
            excerpt_alone(value);
        json_object_set(pool, key, value);
    }
    return json_field(pool, key);
}

/* Beside changes to resources, a group lists its outputs apart, as "output_changes". */
static void put_changes(json_t *group, json_t *changes)
{
    g_autoptr(json_t) resources = json_array();
    g_autoptr(json_t) outputs = json_array();
    JSON_EACH (change, changes)
        json_array_append(
            g_strcmp0(json_text(change, "type"), CHANGES_OUTPUT) ? resources : outputs, change);
    json_object_set(group, "changes", json_array_size(resources) ? resources : outputs);
    if (json_array_size(resources) && json_array_size(outputs))
        json_object_set(group, "output_changes", outputs);
}

typedef struct {
    const json_t *instances;
    ChangesReader read;
    void *data;
    KeyChoice *shapes;
    size_t room;
    json_t *tally; /* see distinctions.h */
} Plans;

/* `members` are indexes of instances that have one shape. */
static json_t *group_of(Plans *plans, const json_t *members)
{
    json_t *instances = json_array();
    g_autoptr(json_t) shown = json_array();
    size_t pool_bytes = 0;
    g_autoptr(GPtrArray) shown_items = g_ptr_array_new();
    g_autoptr(GPtrArray) columns = list_new(g_ptr_array_unref); /* each item's values */
    g_autoptr(json_t) pool = json_object();
    JSON_EACH (member, members) {
        size_t index = (size_t)json_integer_value(member);
        json_t *instance = json_array_get(plans->instances, index);
        json_array_append(instances, instance);
        OwnWords words = 0;
        key_choice_get(plans->shapes, index, &words);
        g_autoptr(json_t) changes = plans->read(index, plans->data);
        g_autoptr(GPtrArray) items = items_in_order(instance, words, changes);
        if (member_index == 0) {
            json_array_extend(shown, changes);
            distinctions_count(plans->tally, instance, changes);
            g_ptr_array_extend(shown_items, items, NULL, NULL);
            FOR_EACH (json_t, item, items) {
                put_name_patterns(item, instance, json_array_size(members) > 1 ? words : 0);
                g_ptr_array_add(columns, g_ptr_array_new());
            }
        }
        FOR_EACH (GPtrArray, column, columns)
            g_ptr_array_add(
                column,
                pooled_value(pool, column_index < items->len ? items->pdata[column_index] : NULL,
                             &pool_bytes));
    }
    FOR_EACH (json_t, item, shown_items)
        variants_describe(item, instances, columns->pdata[item_index], &plans->room);
    changes_drop_digests(shown);
    json_t *group =
        json_pack("{sb so}", "destructive", changes_are_destructive(shown), "instances", instances);
    put_changes(group, shown);
    return group;
}

static int compare_groups(gconstpointer left, gconstpointer right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    int order = json_flag(b, "destructive") - json_flag(a, "destructive");
    return order ? order
                 : (int)json_array_size(json_field(b, "instances")) -
                       (int)json_array_size(json_field(a, "instances"));
}

json_t *plan_groups(const json_t *instances, ChangesReader read, void *data, size_t room)
{
    g_autoptr(KeyChoice) shapes = key_choice_new(shape_of);
    JSON_EACH (instance, instances) {
        g_autoptr(json_t) changes = read(instance_index, data);
        key_choice_add(shapes, instance, words_in_names(instance, changes), changes);
    }
    g_autoptr(json_t) by_shape = json_object();
    for (size_t i = 0; i < json_array_size(instances); i++) {
        OwnWords words = 0;
        const char *shape = key_choice_get(shapes, i, &words);
        if (!json_field(by_shape, shape))
            json_object_set_new(by_shape, shape, json_array());
        json_array_append_new(json_field(by_shape, shape), json_integer((json_int_t)i));
    }
    g_autoptr(json_t) tally = json_object();
    Plans plans = {instances, read, data, shapes, room, tally};
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    JSON_EACH_FIELD (shape, members, by_shape)
        g_ptr_array_add(order, group_of(&plans, members));
    distinctions_mark(tally);
    g_ptr_array_sort(order, compare_groups);
    json_t *groups = json_array();
    FOR_EACH (json_t, group, order)
        json_array_append_new(groups, group);
    return groups;
}
