#include "workers/plan/changes.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/secrets.h"
#include "support/text.h"

#include <string.h>

/* Of two long texts, this much is shown before their first difference. */
enum {
    CONTEXT_BYTES = 64,
    SHORTEST_DISTINCTIVE = 6,
};

static const char *const SIDES[] = {"before", "after"};

json_t *changes_add(json_t *changes, const char *address, const char *type, const char *action)
{
    json_t *entry = json_object();
    json_put_text(entry, "address", address);
    json_put_text(entry, "type", type);
    json_put_text(entry, "action", action);
    json_object_set_new(entry, "attributes", json_array());
    json_array_append_new(changes, entry);
    return entry;
}

json_t *changes_add_attribute(json_t *entry, const char *name, json_t *before, json_t *after)
{
    json_t *attribute = json_pack("{ss so* so*}", "name", name, "before", before, "after", after);
    json_array_append_new(json_field(entry, "attributes"), attribute);
    return attribute;
}

/* Sets a field that is to be shown, and keeps its first value for the digest. Takes `shown`. */
static void show_as(json_t *object, const char *key, json_t *shown)
{
    json_t *value = json_field(object, key);
    if (!json_equal(value, shown)) {
        if (!json_field(object, CHANGES_ORIGINAL))
            json_object_set_new(object, CHANGES_ORIGINAL, json_object());
        if (!json_field(json_field(object, CHANGES_ORIGINAL), key))
            json_object_set(json_field(object, CHANGES_ORIGINAL), key, value);
    }
    json_object_set_new(object, key, shown);
}

void changes_mask_side(json_t *attribute, const char *side)
{
    if (json_field(attribute, side))
        show_as(attribute, side, json_string(TEXT_MASK));
}

static json_t *masked(json_t *value, const GPtrArray *secrets)
{
    if (json_is_array(value)) {
        json_t *items = json_array();
        JSON_EACH (item, value)
            json_array_append_new(items, masked(item, secrets));
        return items;
    }
    if (json_is_object(value)) {
        json_t *fields = json_object();
        JSON_EACH_FIELD (key, item, value) {
            g_autofree char *shown = text_redact(key, secrets);
            json_object_set_new(fields, shown, masked(item, secrets));
        }
        return fields;
    }
    g_autofree char *number =
        json_is_number(value) || json_is_long_number(value) ? json_encode(value, 0) : NULL;
    const char *text = number ? number : json_string_value(value);
    /* Stackfan's two placeholders are never masked, even if a secret such as "after" matches. */
    if (!text || g_str_equal(text, TEXT_MASK) || g_str_equal(text, CHANGES_UNKNOWN))
        return json_incref(value);
    g_autofree char *shown = text_redact(text, secrets);
    return number && g_str_equal(number, shown) ? json_incref(value) : json_string(shown);
}

static void mask_field(json_t *object, const char *key, const GPtrArray *secrets)
{
    if (json_field(object, key))
        show_as(object, key, masked(json_field(object, key), secrets));
}

bool changes_is_distinctive(const char *text)
{
    return strlen(text) >= SHORTEST_DISTINCTIVE &&
           text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z "_")];
}

/* All secrets are masked in one pass, or a secret that contains another would be half shown. */
static void mask_entry(json_t *entry, const GPtrArray *secrets)
{
    g_autoptr(GPtrArray) own = json_to_strings(json_field(entry, CHANGES_OWN_SECRETS));
    g_autoptr(GPtrArray) all = secrets_with_escaped(own);
    g_ptr_array_extend_and_steal(all, strings_copy(secrets));
    g_autoptr(GPtrArray) in_names = strings_copy(secrets);
    FOR_EACH (const char, secret, own)
        if (changes_is_distinctive(secret))
            strings_add(in_names, secret);
    json_object_del(entry, CHANGES_OWN_SECRETS);
    mask_field(entry, "address", secrets);
    mask_field(entry, "previous_address", secrets);
    JSON_EACH (attribute, json_field(entry, "attributes")) {
        mask_field(attribute, "name", in_names);
        for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++)
            mask_field(attribute, SIDES[i], all);
    }
}

/* Returns how much of the common prefix to skip, so that truncation keeps the difference. */
static size_t common_prefix(const json_t *old_value, const json_t *new_value, size_t limit)
{
    if (!json_is_text(old_value) || !json_is_text(new_value))
        return 0;
    const char *before = json_string_value(old_value);
    const char *after = json_string_value(new_value);
    size_t same = 0;
    while (before[same] && before[same] == after[same])
        same++;
    if (same < limit - CONTEXT_BYTES || MAX(strlen(before), strlen(after)) <= limit)
        return 0;
    return (size_t)(g_utf8_find_prev_char(before, before + same - CONTEXT_BYTES) - before);
}

static void cut_field(json_t *attribute, const char *key, size_t skipped, size_t limit)
{
    const json_t *value = json_field(attribute, key);
    if (!value)
        return;
    g_autofree char *text =
        json_is_text(value)
            ? g_strconcat(skipped ? "..." : "", json_string_value(value) + skipped, NULL)
            : json_encode(value, JSON_COMPACT | JSON_SORT_KEYS);
    if (!skipped && strlen(text) <= limit)
        return;
    text_truncate(text, limit);
    show_as(attribute, key, json_string(text));
}

/* Long values are kept while the plan has `bytes` left for them. */
static void cut_values(json_t *attribute, size_t *bytes)
{
    size_t size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++) {
        const json_t *value = json_field(attribute, SIDES[i]);
        g_autofree char *text = value ? json_display(value) : NULL;
        if (text && strlen(text) > MAX_CHANGE_VALUE_BYTES)
            size += MIN(strlen(text), MAX_WHOLE_VALUE_BYTES);
    }
    size_t limit = size <= *bytes ? MAX_WHOLE_VALUE_BYTES : MAX_CHANGE_VALUE_BYTES;
    *bytes -= size <= *bytes ? size : 0;
    size_t skipped =
        common_prefix(json_field(attribute, "before"), json_field(attribute, "after"), limit);
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++)
        cut_field(attribute, SIDES[i], skipped, limit);
}

static bool is_output(const json_t *entry)
{
    return g_strcmp0(json_text(entry, "type"), CHANGES_OUTPUT) == 0;
}

/* Masking can make two names equal, so ties are broken by content. */
static int compare_by(gconstpointer a, gconstpointer b, gpointer key)
{
    const json_t *first = *(json_t *const *)a;
    const json_t *second = *(json_t *const *)b;
    int order = is_output(first) - is_output(second);
    if (!order)
        order = g_strcmp0(json_text(first, key), json_text(second, key));
    if (order)
        return order;
    g_autofree char *first_text = json_encode(first, JSON_SORT_KEYS);
    g_autofree char *second_text = json_encode(second, JSON_SORT_KEYS);
    return strcmp(first_text, second_text);
}

void changes_sort(json_t *objects, const char *key)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    JSON_EACH (object, objects)
        g_ptr_array_add(items, json_incref(object));
    g_ptr_array_sort_with_data(items, compare_by, (gpointer)key);
    json_array_clear(objects);
    FOR_EACH (json_t, object, items)
        json_array_append_new(objects, object);
}

/* Keeps up to `room` attributes, preferring those that force a replacement. Returns their count. */
static size_t cut_attributes(json_t *entry, size_t room, size_t *bytes)
{
    g_autoptr(json_t) omitted = json_array();
    json_t *kept = json_array();
    for (int forcing = 1; forcing >= 0; forcing--)
        JSON_EACH (attribute, json_field(entry, "attributes"))
            if (json_flag(attribute, "forces_replacement") == forcing)
                json_array_append(json_array_size(kept) < room ? kept : omitted, attribute);
    changes_sort(kept, "name");
    JSON_EACH (attribute, kept) {
        cut_field(attribute, "name", 0, MAX_CHANGE_VALUE_BYTES);
        cut_values(attribute, bytes);
    }
    if (json_array_size(omitted)) {
        json_object_set(entry, "omitted_attributes", omitted);
        show_as(entry, "omitted_attributes", json_integer((json_int_t)json_array_size(omitted)));
    }
    json_object_set_new(entry, "attributes", kept);
    return json_array_size(kept);
}

/* Masking comes first, since a cut could leave half a secret. */
void changes_tidy(json_t *changes, const GPtrArray *secrets)
{
    g_autoptr(GPtrArray) spellings = secrets_with_escaped(secrets);
    JSON_EACH (entry, changes) {
        mask_entry(entry, spellings);
        changes_sort(json_field(entry, "attributes"), "name");
    }
    changes_sort(changes, "address");
    size_t room = MAX_PLAN_ATTRIBUTES;
    size_t bytes = MAX_PLAN_WHOLE_BYTES;
    JSON_EACH (entry, changes)
        room -= cut_attributes(entry, MIN(room, MAX_CHANGE_ATTRIBUTES), &bytes);
}

static bool has_action(const json_t *entry, const char *action)
{
    return g_str_equal(json_text(entry, "action"), action);
}

static char *describe_plan(const json_t *changes)
{
    static const char *const rare[] = {"import", "move", "forget", "invoke"};
    size_t total = json_array_size(changes);
    if (total == 0)
        return g_strdup("no changes");
    if (is_output(json_array_get(changes, 0)))
        return g_strdup_printf("%zu output%s to change", total, text_plural((gint64)total));
    int added = 0;
    int changed = 0;
    int destroyed = 0;
    int others[G_N_ELEMENTS(rare)] = {0};
    JSON_EACH (entry, changes) {
        added += has_action(entry, "create") || has_action(entry, "replace");
        changed += has_action(entry, "update") && !is_output(entry);
        destroyed += has_action(entry, "delete") || has_action(entry, "replace");
        others[0] += json_flag(entry, "imported");
        others[1] += json_field(entry, "previous_address") != NULL;
        others[2] += has_action(entry, "forget");
        others[3] += has_action(entry, "invoke");
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d to add, %d to change, %d to destroy", added, changed, destroyed);
    for (size_t i = 0; i < G_N_ELEMENTS(rare); i++)
        if (others[i])
            g_string_append_printf(text, ", %d to %s", others[i], rare[i]);
    return g_string_free(text, FALSE);
}

static char *describe_drift(size_t drifted, size_t others)
{
    GString *text = g_string_new("no drift");
    if (drifted)
        g_string_printf(text, "%zu resource%s drifted", drifted, text_plural((gint64)drifted));
    if (others)
        g_string_append_printf(text, "; %zu other change%s pending", others,
                               text_plural((gint64)others));
    return g_string_free(text, FALSE);
}

static json_t *drift_that_counts(const json_t *planned, const json_t *drifted)
{
    g_autoptr(GHashTable) acted_on = index_new();
    JSON_EACH (entry, planned)
        if (!has_action(entry, "move") && !has_action(entry, "import") &&
            !json_flag(entry, "deposed"))
            g_hash_table_add(acted_on, (char *)json_text(entry, "address"));
    json_t *kept = json_array();
    JSON_EACH (entry, drifted)
        if (g_hash_table_remove(acted_on, json_text(entry, "address")))
            json_array_append(kept, entry);
    return kept;
}

JobResult *changes_result(const char *attempt_id, JobMode mode, json_t *planned, json_t *drifted,
                          const GPtrArray *secrets)
{
    JobResult *result = job_result_new(attempt_id, JOB_SUCCEEDED, NULL);
    result->changes =
        mode == MODE_DRIFT ? drift_that_counts(planned, drifted) : json_incref(planned);
    size_t count = json_array_size(result->changes);
    result->message = mode == MODE_DRIFT ? describe_drift(count, json_array_size(planned) - count)
                                         : describe_plan(planned);
    changes_tidy(result->changes, secrets);
    return result;
}
