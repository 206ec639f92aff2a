#include "model/targets.h"

#include "model/status.h"
#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

const char *const FILTER_NAMES[] = {"NONE", "INTERSECTION", "DIFFERENCE", "UNION", NULL};

static GPtrArray *distinct_strings(const json_t *array)
{
    GPtrArray *strings = strings_new();
    g_autoptr(GHashTable) seen = index_new();
    JSON_EACH (item, array)
        if (g_hash_table_add(seen, (char *)json_string_value(item)))
            strings_add(strings, json_string_value(item));
    return strings;
}

Targets *targets_from_json(const json_t *object)
{
    Targets *targets = g_new(Targets, 1);
    *targets = (Targets){
        .regions = distinct_strings(json_field(object, "regions")),
        .unit_ids = distinct_strings(json_field(object, "organizational_unit_ids")),
        .account_ids = distinct_strings(json_field(object, "domain_ids")),
        .tags = distinct_strings(json_field(object, "tags")),
        .excluded_tags = distinct_strings(json_field(object, "excluded_tags")),
        .filter =
            enum_from_name(FILTER_NAMES, json_text(object, "domain_id_filter_type"), FILTER_NONE),
    };
    targets->account_index = strings_index(targets->account_ids);
    targets->unit_index = strings_index(targets->unit_ids);
    return targets;
}

void targets_set_units(Targets *targets, const json_t *ids)
{
    g_hash_table_unref(targets->unit_index);
    g_ptr_array_unref(targets->unit_ids);
    targets->unit_ids = distinct_strings(ids);
    targets->unit_index = strings_index(targets->unit_ids);
}

json_t *targets_to_json(const Targets *targets)
{
    json_t *object = json_pack("{so}", "regions", json_from_strings(targets->regions));
    if (targets->account_ids->len)
        json_object_set_new(object, "domain_ids", json_from_strings(targets->account_ids));
    if (targets->unit_ids->len) {
        json_object_set_new(object, "organizational_unit_ids",
                            json_from_strings(targets->unit_ids));
        json_put_text(object, "domain_id_filter_type", FILTER_NAMES[targets->filter]);
    }
    if (targets->tags->len)
        json_object_set_new(object, "tags", json_from_strings(targets->tags));
    if (targets->excluded_tags->len)
        json_object_set_new(object, "excluded_tags", json_from_strings(targets->excluded_tags));
    return object;
}

void targets_free(Targets *targets)
{
    g_hash_table_unref(targets->account_index);
    g_hash_table_unref(targets->unit_index);
    g_ptr_array_unref(targets->regions);
    g_ptr_array_unref(targets->unit_ids);
    g_ptr_array_unref(targets->account_ids);
    g_ptr_array_unref(targets->tags);
    g_ptr_array_unref(targets->excluded_tags);
    g_free(targets);
}

bool targets_list_account(const Targets *targets, const char *account_id)
{
    return g_hash_table_contains(targets->account_index, account_id);
}

bool targets_span(const Targets *targets, const GPtrArray *chain)
{
    FOR_EACH (const char, unit_id, chain)
        if (g_hash_table_contains(targets->unit_index, unit_id))
            return true;
    return false;
}

bool targets_select(const Targets *targets, const char *account_id, const GPtrArray *chain)
{
    bool listed = targets_list_account(targets, account_id);
    if (targets->unit_ids->len == 0)
        return listed || targets->account_ids->len == 0;
    switch (targets->filter) {
    case FILTER_INTERSECTION:
        return listed && targets_span(targets, chain);
    case FILTER_DIFFERENCE:
        return !listed && targets_span(targets, chain);
    case FILTER_UNION:
        return listed || targets_span(targets, chain);
    default:
        return targets_span(targets, chain);
    }
}

bool tags_meet(const json_t *tags, const char *condition)
{
    size_t length = strcspn(condition, "=");
    g_autofree char *key = g_strndup(condition, length);
    const char *value = json_text(tags, key);
    return value && (!condition[length] || g_str_equal(value, condition + length + 1));
}

bool tags_meet_all(const json_t *tags, const json_t *conditions)
{
    JSON_EACH (condition, conditions)
        if (!tags_meet(tags, json_string_value(condition)))
            return false;
    return true;
}

bool targets_use_tags(const Targets *targets)
{
    return targets->tags->len + targets->excluded_tags->len > 0;
}

bool targets_allow_tags(const Targets *targets, const json_t *tags)
{
    FOR_EACH (const char, condition, targets->tags)
        if (!tags_meet(tags, condition))
            return false;
    FOR_EACH (const char, condition, targets->excluded_tags)
        if (tags_meet(tags, condition))
            return false;
    return true;
}

bool region_check_name(const char *region, GError **error)
{
    /* No capitals, or two spellings of one region would each get a stack. */
    size_t length = strspn(region, G_CSET_a_2_z G_CSET_DIGITS "-_");
    return (length > 0 && length <= MAX_ID_LENGTH && !region[length] && *region != '-') ||
           fail(error, ERR_INVALID,
                "'%.80s' is not a region name, which is 1 to %d lower-case letters, digits, '-' or "
                "'_', such as cn-north-4",
                region, MAX_ID_LENGTH);
}
