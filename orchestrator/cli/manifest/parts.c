#include "cli/manifest/parts.h"

#include "cli/options/specs.h"
#include "cli/provenance/sources.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "template/hcl_value.h"
#include "template/variables.h"

#include <string.h>

json_t *part_new(const YamlNode *node)
{
    g_autofree char *origin = g_strdup_printf("%s:%d", node->file, node->line);
    json_t *part = json_object();
    json_put_text(part, "origin", origin);
    return part;
}

bool part_blame(const YamlNode *node, GError **error)
{
    g_prefix_error(error, "%s:%d: ", node->file, node->line);
    return false;
}

char *part_path(const YamlNode *node, const char *path)
{
    g_autofree char *directory = g_path_get_dirname(node->file);
    return g_path_is_absolute(path) || g_str_equal(directory, ".")
               ? g_strdup(path)
               : g_build_filename(directory, path, NULL);
}

bool part_count_file(const YamlNode *node, size_t size, size_t items, GError **error)
{
    enum {
        FILE_BYTES = 1024,
        ITEM_BYTES = 64
    };
    return yaml_count_named(node, FILE_BYTES + size + items * ITEM_BYTES) <=
               MAX_MANIFEST_FILES_BYTES ||
           yaml_fail(node, error,
                     "the files that the manifest names pass the limit of %zu MiB in all; split "
                     "the manifest",
                     MAX_MANIFEST_FILES_BYTES / MIB(1));
}

static bool is_blank(const YamlNode *node)
{
    return node->kind == YAML_NULL || (node->text && !*node->text);
}

static bool fail_blank(const YamlNode *node, const char *key, GError **error)
{
    return yaml_fail(node, error, "'%s' is empty; give a value, or drop the key", key);
}

bool part_check_map(const YamlNode *node, const char *what, const char *const *keys, GError **error)
{
    if (!yaml_check_map(node, what, keys, error))
        return false;
    for (guint i = 0; i < node->items->len; i += 2) {
        const YamlNode *key = node->items->pdata[i];
        if (is_blank(node->items->pdata[i + 1]))
            return fail_blank(key, key->text, error);
    }
    return true;
}

bool part_check_names(const YamlNode *map, GError **error)
{
    g_autoptr(GHashTable) seen = index_new();
    for (guint i = 0; i < map->items->len; i += 2) {
        const YamlNode *name = map->items->pdata[i];
        if (!g_hash_table_add(seen, (char *)name->text))
            return yaml_fail(name, error, "'%s' is set twice; keep one", name->text);
    }
    return true;
}

bool part_text(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error)
{
    const char *text = NULL;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    json_put_text(object, field, text);
    return true;
}

bool part_choice(const YamlNode *map, const char *key, const char *const *choices, json_t *object,
                 const char *field, GError **error)
{
    const char *text = NULL;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    for (const char *const *choice = choices; text && *choice; choice++)
        if (g_ascii_strcasecmp(text, *choice) == 0)
            return json_object_set_new(object, field, json_string(*choice)) == 0;
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    return !text ||
           yaml_fail(yaml_get(map, key), error, "'%s' must be one of %s; not '%s'", key, all, text);
}

bool part_flag(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error)
{
    bool value = false;
    if (!yaml_get_bool(map, key, &value, error))
        return false;
    if (yaml_get(map, key))
        json_object_set_new(object, field, json_boolean(value));
    return true;
}

bool part_number(const YamlNode *map, const char *key, int least, json_t *object, const char *field,
                 GError **error)
{
    const char *text = NULL;
    gint64 number = 0;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (text && !g_ascii_string_to_signed(text, 10, least, G_MAXINT, &number, NULL))
        return yaml_fail(yaml_get(map, key), error,
                         "'%s' must be a whole number from %d up, not '%s'", key, least, text);
    if (text)
        json_put_int(object, field, number);
    return true;
}

bool part_seconds(const YamlNode *map, const char *key, json_t *object, const char *field,
                  GError **error)
{
    int seconds = 0;
    if (!yaml_get_duration(map, key, &seconds, error))
        return false;
    if (seconds)
        json_put_int(object, field, seconds);
    return true;
}

bool part_texts(const YamlNode *map, const char *key, json_t *object, const char *field,
                GError **error)
{
    const YamlNode *node = yaml_get(map, key);
    g_autoptr(GPtrArray) texts = strings_new();
    if (node && !node->text && !yaml_get_strings(map, key, texts, error))
        return false;
    if (node && node->text)
        strings_add(texts, node->text);
    if (node && texts->len == 0)
        return fail_blank(node, key, error);
    if (node)
        json_object_set_new(object, field, json_from_strings(texts));
    return true;
}

bool part_tags(const YamlNode *map, const char *key, json_t *object, const char *field,
               GError **error)
{
    const YamlNode *node = yaml_get(map, key);
    if (!node || node->kind != YAML_MAP || node->items->len == 0)
        return part_texts(map, key, object, field, error);
    json_t *tags = json_array();
    json_object_set_new(object, field, tags);
    for (guint i = 0; i < node->items->len; i += 2) {
        const YamlNode *name = node->items->pdata[i];
        const YamlNode *value = node->items->pdata[i + 1];
        if (!value->text)
            return yaml_fail(name, error,
                             "the tag '%s' needs one value; for any value, write a list: [%s]",
                             name->text, name->text);
        json_array_append_new(tags, json_sprintf("%s=%s", name->text, value->text));
    }
    return part_check_names(node, error);
}

bool part_list(const YamlNode *map, const char *key, PartReader read, json_t *object,
               const char *field, GError **error)
{
    return part_list_up_to(map, key, MAX_RULES, read, object, field, error);
}

bool part_list_up_to(const YamlNode *map, const char *key, guint limit, PartReader read,
                     json_t *object, const char *field, GError **error)
{
    const YamlNode *node = yaml_get(map, key);
    if (!node)
        return true;
    json_t *items = json_array();
    json_object_set_new(object, field, items);
    if (node->kind != YAML_LIST)
        return json_array_append_new(items, read(node, error)) == 0;
    if (node->items->len > limit)
        return yaml_fail(node, error, "'%s' has more than the limit of %u items", key, limit);
    FOR_EACH (const YamlNode, item, node->items) {
        if (is_blank(item))
            return yaml_fail(item, error, "an item of '%s' is empty; fill it in, or drop it", key);
        if (json_array_append_new(items, read(item, error)) != 0)
            return false;
    }
    return true;
}

bool part_condition(const YamlNode *map, json_t *object, GError **error)
{
    json_t *when = json_object();
    json_object_set_new(object, "when", when);
    return part_text(map, "account", when, "account", error) &&
           part_text(map, "ou", when, "ou", error) && part_tags(map, "tags", when, "tags", error) &&
           part_text(map, "region", when, "region", error);
}

static bool add_amount(const YamlNode *map, const char *key, const char *field, int least,
                       json_t *preferences, GError **error)
{
    const char *text = NULL;
    g_autoptr(GError) problem = NULL;
    return yaml_get_text(map, key, &text, error) &&
           (!text || spec_amount(text, field, least, preferences, &problem) ||
            yaml_fail(yaml_get(map, key), error, "'%s' %s", key, problem->message));
}

bool part_preferences(const YamlNode *map, json_t *object, const char *field, GError **error)
{
    static const char *const keys[] = {"max_concurrent",   "tolerance",    "soft",
                                       "parallel_regions", "region_order", NULL};
    const YamlNode *node = yaml_get(map, "preferences");
    if (!node)
        return true;
    json_t *preferences = json_object();
    json_object_set_new(object, field, preferences);
    bool soft = false;
    bool parallel = false;
    if (!part_check_map(node, "'preferences'", keys, error) ||
        !yaml_get_bool(node, "soft", &soft, error) ||
        !yaml_get_bool(node, "parallel_regions", &parallel, error))
        return false;
    if (yaml_get(node, "soft"))
        json_put_text(preferences, "failure_tolerance_mode",
                      soft ? "SOFT_FAILURE_TOLERANCE" : "STRICT_FAILURE_TOLERANCE");
    if (yaml_get(node, "parallel_regions"))
        json_put_text(preferences, "region_concurrency_type", parallel ? "PARALLEL" : "SEQUENTIAL");
    return add_amount(node, "max_concurrent", "max_concurrent", 1, preferences, error) &&
           add_amount(node, "tolerance", "failure_tolerance", 0, preferences, error) &&
           part_texts(node, "region_order", preferences, "region_order", error);
}

/* A scalar is a number or a bool only if JSON prints it the same way, so 007 and 1.10 stay text. */
static json_t *scalar_value(const YamlNode *node)
{
    json_t *typed = node->quoted ? NULL : json_loads(node->text, JSON_DECODE_ANY, NULL);
    g_autofree char *again =
        json_is_number(typed) || json_is_boolean(typed) ? json_encode(typed, 0) : NULL;
    if (g_strcmp0(again, node->text) == 0)
        return typed;
    json_decref(typed);
    return json_string(node->text);
}

static json_t *value_of(const YamlNode *node)
{
    if (!node->items)
        return node->text ? scalar_value(node) : json_null();
    json_t *value = node->kind == YAML_MAP ? json_object() : json_array();
    for (guint i = 0; node->kind == YAML_MAP && i < node->items->len; i += 2)
        json_object_set_new(value, ((const YamlNode *)node->items->pdata[i])->text,
                            value_of(node->items->pdata[i + 1]));
    for (guint i = 0; node->kind == YAML_LIST && i < node->items->len; i++)
        json_array_append_new(value, value_of(node->items->pdata[i]));
    return value;
}

static bool check_value(const YamlNode *node, GError **error)
{
    if (!node->items)
        return true;
    FOR_EACH (const YamlNode, item, node->items)
        if (!check_value(item, error))
            return false;
    return node->kind != YAML_MAP || part_check_names(node, error);
}

static bool fill_entry(json_t *entry, const YamlNode *value, bool from_environment, GError **error)
{
    const char *secret = from_environment && value->text ? g_getenv(value->text) : NULL;
    if (from_environment && (!secret || !*secret || !g_utf8_validate(secret, -1, NULL)))
        return yaml_fail(value, error,
                         "the environment variable for '%s' is unset, empty or not UTF-8; export "
                         "it, and give its name without '$'",
                         json_text(entry, "name"));
    json_object_set_new(entry, "sensitive", json_boolean(from_environment));
    /* Send a scalar as text, as --var does, so that the variable's type decides its meaning. */
    if (value->text)
        return json_object_set_new(entry, "text", json_string(secret ? secret : value->text)) == 0;
    g_autoptr(json_t) whole = value_of(value);
    g_autofree char *expression = hcl_render(whole);
    json_put_text(entry, "expression", expression);
    return true;
}

static bool add_entries(const YamlNode *map, const char *key, json_t *entries, GError **error)
{
    const YamlNode *node = yaml_get(map, key);
    if (node && node->kind != YAML_MAP)
        return yaml_fail(node, error, "'%s' must be a map of variables", key);
    if (node && !check_value(node, error))
        return false;
    for (guint i = 0; node && i < node->items->len; i += 2) {
        const YamlNode *name = node->items->pdata[i];
        if (((const YamlNode *)node->items->pdata[i + 1])->kind == YAML_NULL)
            return fail_blank(name, name->text, error);
        json_t *entry = part_new(name);
        json_put_text(entry, "name", name->text);
        json_array_append_new(entries, entry);
        if (!fill_entry(entry, node->items->pdata[i + 1], g_str_equal(key, "var_env"), error))
            return false;
    }
    return true;
}

bool part_variables(const YamlNode *map, json_t *object, GError **error)
{
    json_t *entries = json_array();
    json_object_set_new(object, "vars_patch", json_pack("{so}", "set", entries));
    g_autoptr(json_t) named = json_object();
    if (!part_texts(map, "var_files", named, "files", error))
        return false;
    JSON_EACH (file, json_field(named, "files")) {
        g_autofree char *path = part_path(map, json_string_value(file));
        g_autofree char *text = text_read_file(path, MAX_VAR_FILE_BYTES, error);
        if (!text)
            return part_blame(yaml_get(map, "var_files"), error);
        sources_note(path, SOURCE_ONLY_COUNTS);
        size_t before = json_array_size(entries);
        if (!variables_read_file(text, path, entries, error) ||
            !part_count_file(map, strlen(text), json_array_size(entries) - before, error))
            return false;
    }
    return add_entries(map, "vars", entries, error) && add_entries(map, "var_env", entries, error);
}
