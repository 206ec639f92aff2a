#include "tosca/compiler.h"

#include "support/bounds.h"
#include "support/text.h"
#include "tosca/term.h"

#include <string.h>

enum {
    LONGEST_MESSAGE = 600,
    LONGEST_NAME_LIST = 300,
    MOST_COMPARISONS = 200000, /* letter comparisons for one suggestion */
    /* A problem can be reported several times: in the scan, and through aliases. */
    MOST_REPORTS = 10 * MAX_TOSCA_PROBLEMS,
};

bool tosca_field_at(const YamlNode *map, guint index, const YamlNode **key, const YamlNode **value)
{
    size_t at = 2 * (size_t)index;
    if (!map || map->kind != YAML_MAP || at >= map->items->len)
        return false;
    *key = map->items->pdata[at];
    *value = map->items->pdata[at + 1];
    return true;
}

const char *tosca_text_at(const YamlNode *map, const char *key)
{
    const YamlNode *node = yaml_get(map, key);
    return node ? node->text : NULL;
}

const GPtrArray *tosca_list_at(const YamlNode *map, const char *key)
{
    static const GPtrArray none = {0};
    const YamlNode *node = yaml_get(map, key);
    return node && node->kind == YAML_LIST ? node->items : &none;
}

G_GNUC_PRINTF(3, 0)
static void record(GHashTable *findings, const YamlNode *origin, const char *format,
                   va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    text_truncate(message, LONGEST_MESSAGE);
    g_hash_table_insert(findings, g_strdup_printf("%s:%d: %s", origin->file, origin->line, message),
                        GINT_TO_POINTER(origin->line));
}

const Term *tosca_error(Compiler *compiler, const YamlNode *origin, const char *format, ...)
{
    if (tosca_gave_up(compiler))
        return &TERM_BROKEN;
    compiler->reports++;
    va_list arguments;
    va_start(arguments, format);
    record(compiler->errors, origin, format, arguments);
    va_end(arguments);
    return &TERM_BROKEN;
}

void tosca_warn(Compiler *compiler, const YamlNode *origin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(compiler->warnings, origin, format, arguments);
    va_end(arguments);
}

const Term *tosca_unknown(Compiler *compiler, const YamlNode *origin, const char *what,
                          const char *name, const GPtrArray *known)
{
    g_autofree char *all = tosca_gave_up(compiler) ? NULL : strings_join(known, ", ");
    if (!all || !tosca_spend(compiler, origin, strlen(all)))
        return &TERM_BROKEN;
    g_autofree char *hint =
        strlen(all) * strlen(name) <= MOST_COMPARISONS ? text_suggest(name, known) : NULL;
    if (hint && *hint)
        return tosca_error(compiler, origin, "unknown %s '%s'.%s", what, name, hint);
    text_truncate(all, LONGEST_NAME_LIST);
    return tosca_error(compiler, origin, "unknown %s '%s'; %s%s", what, name,
                       known->len ? "use one of: " : "there are none", all);
}

const Term *tosca_unknown_key(Compiler *compiler, const YamlNode *origin, const char *what,
                              const char *name, const YamlNode *map)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    YAML_EACH_FIELD (key, value, map)
        g_ptr_array_add(known, (char *)key->text);
    return tosca_unknown(compiler, origin, what, name, known);
}

bool tosca_check_keys(Compiler *compiler, const YamlNode *node, const char *what,
                      const char *const *known)
{
    if (node->kind != YAML_MAP && node->kind != YAML_NULL) {
        tosca_error(compiler, node, "%s must be a map, with keys such as '%s'", what, known[0]);
        return false;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *known; known++)
        g_ptr_array_add(names, (char *)*known);
    g_autofree char *noun = g_strconcat("key of ", what, NULL);
    guint64 seen = 0;
    YAML_EACH_FIELD (key, value, node) {
        guint match = 0;
        while (match < names->len && g_ascii_strcasecmp(names->pdata[match], key->text) != 0)
            match++;
        if (match == names->len)
            tosca_unknown(compiler, key, noun, key->text, names);
        else if (seen & (1ULL << match))
            tosca_error(compiler, key, "the key '%s' occurs twice; keep one", key->text);
        seen |= 1ULL << match;
    }
    return true;
}

static int compare_findings(gconstpointer a, gconstpointer b, gpointer findings)
{
    const char *first = *(const char *const *)a;
    const char *second = *(const char *const *)b;
    int order = GPOINTER_TO_INT(g_hash_table_lookup(findings, first)) -
                GPOINTER_TO_INT(g_hash_table_lookup(findings, second));
    return order ? order : strcmp(first, second);
}

GPtrArray *tosca_findings(GHashTable *findings)
{
    GPtrArray *messages = strings_new();
    g_autofree gpointer *keys = g_hash_table_get_keys_as_array(findings, NULL);
    for (gpointer *key = keys; *key; key++)
        strings_add(messages, *key);
    g_ptr_array_sort_with_data(messages, compare_findings, findings);
    return messages;
}

bool tosca_spend(Compiler *compiler, const YamlNode *origin, size_t bytes)
{
    if (compiler->room >= 0 && compiler->room < (gint64)bytes)
        tosca_error(compiler, origin,
                    "with its batches, mappings and aliases written out, the template passes the "
                    "limit of %zu MiB; split it",
                    MAX_TOSCA_WORK_BYTES / MIB(1));
    compiler->room -= (gint64)bytes;
    return compiler->room >= 0;
}

bool tosca_gave_up(const Compiler *compiler)
{
    return compiler->room < 0 || compiler->reports >= MOST_REPORTS;
}

json_t *tosca_object_at(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

void tosca_declare(Compiler *compiler, const YamlNode *origin, const char *kind, const char *type,
                   const char *label, json_t *body, bool may_repeat)
{
    json_t *blocks = tosca_object_at(compiler->output, kind);
    blocks = type ? tosca_object_at(blocks, type) : blocks;
    if (!json_object_get(blocks, label))
        json_object_set(blocks, label, body);
    else if (!may_repeat)
        tosca_error(compiler, origin, "this and another entry both become '%s.%s'; rename one",
                    type ? type : kind, label);
    json_decref(body);
}
