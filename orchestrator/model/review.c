#include "model/review.h"

#include "model/variants.h"
#include "support/list.h"

void review_free(Review *review)
{
    g_free(review->uuid);
    g_free(review->owner_id);
    g_free(review->manifest);
    g_free(review->digest);
    json_decref(review->contents);
    json_decref(review->plan);
    g_free(review->requester);
    g_free(review->reason);
    json_decref(review->provenance);
    g_free(review);
}

json_t *review_settings_of(const StackSet *set)
{
    return json_pack("{ss ss sO sO si}", "name", set->name, "executor", set->executor, "policy",
                     set->policy, "agencies", set->agencies, "job_timeout", set->job_timeout);
}

void review_settings_apply(StackSet *set, const Operation *operation)
{
    const json_t *settings = json_field(operation->proposal, "set");
    if (!settings)
        return;
    string_replace(&set->executor, json_text(settings, "executor"));
    json_decref(set->policy);
    json_decref(set->agencies);
    set->policy = json_incref(json_field(settings, "policy"));
    set->agencies = json_incref(json_field(settings, "agencies"));
    set->job_timeout = (int)json_int(settings, "job_timeout");
}

static char *key_without_attributes(const json_t *change)
{
    g_autoptr(json_t) rest = json_copy((json_t *)change);
    json_object_del(rest, "attributes");
    return json_encode(rest, JSON_COMPACT | JSON_SORT_KEYS);
}

/* A value that is hidden and has no digest might be anything. */
static bool can_be_compared(const json_t *item)
{
    g_autoptr(json_t) value = variants_value_of(item);
    return !json_flag(value, "not_compared");
}

/* An update may have less left to do. Any other action makes another object if it lacks a value. */
static bool has_attributes_of(const json_t *shown, const json_t *change)
{
    if (!can_be_compared(change) || (g_strcmp0(json_text(change, "action"), "update") != 0 &&
                                     json_array_size(json_field(change, "attributes")) !=
                                         json_array_size(json_field(shown, "attributes"))))
        return false;
    g_autoptr(json_t) by_name = json_group_by(json_field(shown, "attributes"), "name");
    JSON_EACH (attribute, json_field(change, "attributes")) {
        bool is_shown = false;
        JSON_EACH (candidate, json_field(by_name, json_text(attribute, "name")))
            is_shown |= json_equal(candidate, attribute);
        if (!is_shown || !can_be_compared(attribute))
            return false;
    }
    return true;
}

bool review_shows(const json_t *shown, const json_t *changes)
{
    g_autoptr(json_t) by_key = json_object();
    JSON_EACH (change, shown) {
        g_autofree char *key = key_without_attributes(change);
        if (!json_field(by_key, key))
            json_object_set_new(by_key, key, json_array());
        json_array_append(json_field(by_key, key), change);
    }
    JSON_EACH (change, changes) {
        g_autofree char *key = key_without_attributes(change);
        json_t *candidates = json_field(by_key, key);
        size_t index = 0;
        while (index < json_array_size(candidates) &&
               !has_attributes_of(json_array_get(candidates, index), change))
            index++;
        /* Masked addresses and deposed objects can look alike, so each stands for only one. */
        if (json_array_remove(candidates, index) != 0)
            return false;
    }
    return true;
}
