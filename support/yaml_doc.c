#include "support/yaml_doc.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>
#include <yaml.h>

#define NO_BREAK_SPACE_HINT "; the file holds no-break spaces, which YAML does not take for spaces"

struct YamlDoc {
    GPtrArray *nodes;
    GStringChunk *strings;
    const char *file;
    YamlNode *root;
    size_t named_size;
};

typedef struct {
    YamlDoc *doc;
    const YamlNode *outer;
    GHashTable *anchors; /* an alias shares its anchor's node, so it never expands */
    YamlNode *open[MAX_NESTING];
    const char *open_anchors[MAX_NESTING];
    int depth;
    size_t merged;     /* nodes copied by << keys, which count toward MAX_YAML_NODES */
    gint64 alias_room; /* bytes that aliases may still repeat */
} Builder;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, ERR_INVALID, "%s:%d: %s", node->file, node->line, message);
}

int yaml_line_within(const YamlNode *outer, size_t line)
{
    return outer && !outer->literal_block ? outer->line : (outer ? outer->line : 0) + (int)line + 1;
}

static void node_free(YamlNode *node)
{
    if (node->items)
        g_ptr_array_unref(node->items);
    g_free(node);
}

static YamlNode *node_new(YamlDoc *doc, YamlKind kind, int line)
{
    YamlNode *node = g_new(YamlNode, 1);
    *node = (YamlNode){.kind = kind, .line = line, .doc = doc, .file = doc->file};
    if (kind == YAML_LIST || kind == YAML_MAP)
        node->items = g_ptr_array_new();
    g_ptr_array_add(doc->nodes, node);
    return node;
}

static const char *keep(Builder *builder, const yaml_char_t *text)
{
    return text ? g_string_chunk_insert(builder->doc->strings, (const char *)text) : NULL;
}

static bool attach(Builder *builder, YamlNode *node, const char *anchor, GError **error)
{
    if (builder->doc->nodes->len + builder->merged > MAX_YAML_NODES)
        return yaml_fail(node, error, "more than the limit of %d values", MAX_YAML_NODES);
    if (anchor)
        g_hash_table_insert(builder->anchors, (char *)anchor, node);
    if (builder->depth == 0) {
        if (builder->doc->root->kind == YAML_NULL)
            builder->doc->root = node;
        else if (node->kind != YAML_NULL)
            return yaml_fail(node, error, "a second YAML document starts here; keep only one");
        return true;
    }
    YamlNode *parent = builder->open[builder->depth - 1];
    if (parent->kind == YAML_MAP && parent->items->len % 2 == 0 && node->kind != YAML_TEXT)
        return yaml_fail(node, error, "a key must be text");
    g_ptr_array_add(parent->items, node);
    return true;
}

/* Replaces a `<<: *anchor` entry with those of the anchor's entries that the map lacks. */
static void merge_keys(Builder *builder, YamlNode *map)
{
    for (guint i = 0; i < map->items->len; i += 2) {
        const YamlNode *key = map->items->pdata[i];
        const YamlNode *source = map->items->pdata[i + 1];
        if (!g_str_equal(key->text, "<<") || source->kind != YAML_MAP)
            continue;
        g_ptr_array_remove_range(map->items, i, 2);
        g_autoptr(GHashTable) present = index_new();
        for (guint j = 0; j < map->items->len; j += 2)
            g_hash_table_add(present, (char *)((YamlNode *)map->items->pdata[j])->text);
        for (guint j = 0; j < source->items->len; j += 2) {
            if (g_hash_table_contains(present, ((YamlNode *)source->items->pdata[j])->text))
                continue;
            g_ptr_array_add(map->items, source->items->pdata[j]);
            g_ptr_array_add(map->items, source->items->pdata[j + 1]);
        }
        builder->merged += source->items->len;
        return;
    }
}

static bool open_collection(Builder *builder, YamlNode *node, const yaml_char_t *anchor,
                            GError **error)
{
    if (builder->depth == MAX_NESTING)
        return yaml_fail(node, error, "nested deeper than the limit of %d levels", MAX_NESTING);
    builder->open_anchors[builder->depth] = keep(builder, anchor);
    builder->open[builder->depth++] = node;
    return true;
}

static bool add_scalar(Builder *builder, const yaml_event_t *event, int line, GError **error)
{
    const char *text = keep(builder, event->data.scalar.value);
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0);
    YamlNode *node = node_new(builder->doc, is_null ? YAML_NULL : YAML_TEXT, line);
    node->text = is_null ? NULL : text;
    node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    node->literal_block = event->data.scalar.style == YAML_LITERAL_SCALAR_STYLE;
    if (strlen(text) != event->data.scalar.length)
        return yaml_fail(node, error, "text may not hold a NUL character");
    return attach(builder, node, keep(builder, event->data.scalar.anchor), error);
}

static bool fits(const YamlNode *node, int depth, gint64 *room)
{
    *room -= 16 + (node->text ? (gint64)strlen(node->text) : 0);
    for (guint i = 0; node->items && i < node->items->len; i++)
        if (depth == MAX_NESTING || !fits(node->items->pdata[i], depth + 1, room))
            return false;
    return *room >= 0;
}

static bool add_alias(Builder *builder, const char *anchor, int line, GError **error)
{
    const YamlNode here = {.file = builder->doc->file, .line = line};
    YamlNode *node = g_hash_table_lookup(builder->anchors, anchor);
    if (!node)
        return yaml_fail(&here, error, "the alias *%s has no finished anchor before it", anchor);
    if (!fits(node, builder->depth, &builder->alias_room))
        return yaml_fail(
            &here, error,
            "with its aliases written out, it passes the limit of %zu MiB or %d levels",
            MAX_REPEATED_BYTES / MIB(1), MAX_NESTING);
    return attach(builder, node, NULL, error);
}

static bool add_event(Builder *builder, const yaml_event_t *event, GError **error)
{
    int line = yaml_line_within(builder->outer, event->start_mark.line);
    YamlNode *node = NULL;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event, line, error);
    case YAML_ALIAS_EVENT:
        return add_alias(builder, (const char *)event->data.alias.anchor, line, error);
    case YAML_SEQUENCE_START_EVENT:
        return open_collection(builder, node_new(builder->doc, YAML_LIST, line),
                               event->data.sequence_start.anchor, error);
    case YAML_MAPPING_START_EVENT:
        return open_collection(builder, node_new(builder->doc, YAML_MAP, line),
                               event->data.mapping_start.anchor, error);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        g_assert(builder->depth > 0);
        node = builder->open[--builder->depth];
        if (node->kind == YAML_MAP)
            merge_keys(builder, node);
        return attach(builder, node, builder->open_anchors[builder->depth], error);
    default:
        return true;
    }
}

/* Quotes the bad line, and points out tabs and no-break spaces, which are invisible in it. */
static void fail_syntax(const yaml_parser_t *parser, const char *text, const Builder *builder,
                        GError **error)
{
    enum {
        QUOTED_BYTES = 100
    };
    const char *start = text;
    for (size_t line = 0; line < parser->problem_mark.line && strchr(start, '\n'); line++)
        start = strchr(start, '\n') + 1;
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    text_truncate(line, QUOTED_BYTES);
    bool at_tab = parser->buffer.pointer && *parser->buffer.pointer == '\t';
    error_set(error, ERR_INVALID, "%s:%d: syntax error at column %zu: %s%s\n    %s",
              builder->doc->file, yaml_line_within(builder->outer, parser->problem_mark.line),
              parser->problem_mark.column + 1,
              at_tab ? "YAML allows no tab here; use spaces" : parser->problem,
              strstr(text, "\u00A0") ? NO_BREAK_SPACE_HINT : "", line);
}

/* Limits %TAG directives, since libyaml compares each with all earlier ones, and copies a directive
   into each of its uses. */
static bool check_directives(const char *text, const char *file, GError **error)
{
    size_t size = 0;
    for (const char *at = text; (at = strchr(at, '%')); at++) {
        /* YAML also has line ends outside ASCII, which end in one of these bytes. */
        if (strncmp(at, "%TAG", 4) != 0 || (at > text && !strchr("\r\n\x85\xA8\xA9\xBF", at[-1])))
            continue;
        size += strcspn(at, "\n");
        if (size > MAX_YAML_DIRECTIVE_BYTES)
            return fail(error, ERR_INVALID, "%s: the %%TAG directives pass the limit of %zu bytes",
                        file, MAX_YAML_DIRECTIVE_BYTES);
    }
    return true;
}

static YamlDoc *parse(const char *text, const char *file, const YamlNode *outer, GError **error)
{
    if (!check_directives(text, file, error))
        return NULL;
    g_autoptr(YamlDoc) doc = g_new0(YamlDoc, 1);
    doc->nodes = list_new(node_free);
    doc->strings = g_string_chunk_new(KIB(16));
    doc->file = g_string_chunk_insert(doc->strings, file);
    doc->root = node_new(doc, YAML_NULL, outer ? outer->line : 1);
    g_autoptr(GHashTable) anchors = index_new();
    Builder builder = {
        .doc = doc, .outer = outer, .anchors = anchors, .alias_room = MAX_REPEATED_BYTES};

    g_auto(yaml_parser_t) parser = {0};
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)text, strlen(text));
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!yaml_parser_parse(&parser, &event)) {
            fail_syntax(&parser, text, &builder, error);
            return NULL;
        }
        if (event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&doc);
        if (!add_event(&builder, &event, error))
            return NULL;
    }
}

YamlDoc *yaml_doc_parse(const char *text, const char *file, GError **error)
{
    return parse(text, file, NULL, error);
}

YamlDoc *yaml_doc_parse_within(const char *text, const YamlNode *outer, GError **error)
{
    return parse(text, outer->file, outer, error);
}

const YamlNode *yaml_doc_root(const YamlDoc *doc)
{
    return doc->root;
}

void yaml_doc_free(YamlDoc *doc)
{
    g_ptr_array_unref(doc->nodes);
    g_string_chunk_free(doc->strings);
    g_free(doc);
}

static bool fail_unknown_key(const YamlNode *key, const char *what, const char *const *known,
                             GError **error)
{
    g_autoptr(GPtrArray) names = strings_new();
    for (; *known; known++)
        strings_add(names, *known);
    g_autofree char *choices = strings_join(names, ", ");
    g_autofree char *hint = text_suggest(key->text, names);
    return yaml_fail(key, error, "unknown key '%s' in %s; the keys are %s.%s", key->text, what,
                     choices, hint);
}

bool yaml_check_map(const YamlNode *node, const char *what, const char *const *known,
                    GError **error)
{
    if (node->kind != YAML_MAP)
        return yaml_fail(node, error, "%s must be a map, with keys such as '%s'%s", what, known[0],
                         node->text && strstr(node->text, "\u00A0") ? NO_BREAK_SPACE_HINT : "");
    guint64 seen = 0;
    for (guint i = 0; i < node->items->len; i += 2) {
        const YamlNode *key = node->items->pdata[i];
        guint match = 0;
        while (known[match] && g_ascii_strcasecmp(known[match], key->text) != 0)
            match++;
        if (!known[match])
            return fail_unknown_key(key, what, known, error);
        if (seen & (1ULL << match))
            return yaml_fail(key, error, "the key '%s' occurs twice in %s; keep one", key->text,
                             what);
        seen |= 1ULL << match;
    }
    return true;
}

bool yaml_check_expansion(const YamlNode *root, GError **error)
{
    gint64 room = (gint64)MAX_YAML_EXPANDED_BYTES;
    return fits(root, 0, &room) ||
           yaml_fail(root, error,
                     "with its aliases written out, it passes the limit of %zu MiB or %d levels",
                     MAX_YAML_EXPANDED_BYTES / MIB(1), MAX_NESTING);
}

size_t yaml_count_named(const YamlNode *node, size_t size)
{
    return node->doc->named_size += size;
}

static const YamlNode *find_value(const YamlNode *map, const char *key)
{
    for (guint i = 0; map && map->kind == YAML_MAP && i < map->items->len; i += 2)
        if (g_ascii_strcasecmp(((const YamlNode *)map->items->pdata[i])->text, key) == 0)
            return map->items->pdata[i + 1];
    return NULL;
}

const YamlNode *yaml_get(const YamlNode *map, const char *key)
{
    const YamlNode *value = find_value(map, key);
    return value && value->kind != YAML_NULL ? value : NULL;
}

bool yaml_has(const YamlNode *map, const char *key)
{
    return find_value(map, key) != NULL;
}

bool yaml_get_text(const YamlNode *map, const char *key, const char **text, GError **error)
{
    const YamlNode *value = yaml_get(map, key);
    if (value && value->kind != YAML_TEXT)
        return yaml_fail(value, error, "'%s' must be a single value, not a list or map", key);
    if (value)
        *text = value->text;
    return true;
}

bool yaml_get_list(const YamlNode *map, const char *key, const GPtrArray **items, GError **error)
{
    const YamlNode *value = yaml_get(map, key);
    if (value && value->kind != YAML_LIST)
        return yaml_fail(value, error, "'%s' must be a list, such as [a, b]", key);
    if (value)
        *items = value->items;
    return true;
}

bool yaml_get_duration(const YamlNode *map, const char *key, int *seconds, GError **error)
{
    const char *text = NULL;
    g_autoptr(GError) problem = NULL;
    return yaml_get_text(map, key, &text, error) &&
           (!text || text_parse_duration(text, seconds, &problem) ||
            yaml_fail(yaml_get(map, key), error, "%s: %s", key, problem->message));
}

bool yaml_get_count(const YamlNode *map, const char *key, int most, int *count, GError **error)
{
    const char *text = NULL;
    gint64 number = *count;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (text && !g_ascii_string_to_signed(text, 10, 1, most, &number, NULL))
        return yaml_fail(yaml_get(map, key), error,
                         "'%s' must be a whole number from 1 to %d, not '%s'", key, most, text);
    *count = (int)number;
    return true;
}

bool yaml_get_bool(const YamlNode *map, const char *key, bool *value, GError **error)
{
    const char *text = NULL;
    return yaml_get_text(map, key, &text, error) &&
           (!text || text_parse_bool(text, value) ||
            yaml_fail(yaml_get(map, key), error, "'%s' must be true or false, not '%s'", key,
                      text));
}

bool yaml_get_strings(const YamlNode *map, const char *key, GPtrArray *strings, GError **error)
{
    const GPtrArray *items = NULL;
    if (!yaml_get_list(map, key, &items, error))
        return false;
    for (guint i = 0; items && i < items->len; i++) {
        const YamlNode *item = items->pdata[i];
        if (!item->text || !*item->text)
            return yaml_fail(item, error, "each item of '%s' must be a single value", key);
        strings_add(strings, item->text);
    }
    return true;
}
