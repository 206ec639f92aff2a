#include "template/source_file.h"

#include "support/bounds.h"
#include "support/text.h"
#include "template/hcl_json.h"
#include "template/hcl_value.h"

#include <string.h>

static const JsonLimits JSON_LIMITS = {MAX_JSON_VALUES, MAX_NESTING};

typedef struct {
    const HclNode *node;
    char *replacement;
} Edit;

bool template_is_source_file(const char *name)
{
    return g_regex_match_simple("(^|/)[^./][^/]*\\.(tf|tofu)(\\.json)?$", name, G_REGEX_RAW, 0);
}

bool source_file_is_override(const char *path)
{
    return g_regex_match_simple("(^|/|_)override\\.(tf|tofu)(\\.json)?$", path, 0, 0);
}

SourceFile *source_file_parse(const BundleFile *given, GError **error)
{
    g_autoptr(SourceFile) file = g_new0(SourceFile, 1);
    file->path = g_strdup(given->path);
    file->text = text_decode(given->content, file->path, error);
    if (!file->text)
        return NULL;
    if (g_str_has_suffix(file->path, ".json")) {
        file->json = json_decode_exactly(file->text, 0, JSON_LIMITS, file->path, error);
        file->top = file->json ? hcl_from_json(file->json) : NULL;
    } else {
        file->top = hcl_parse(file->text, file->path, error);
    }
    return file->top ? g_steal_pointer(&file) : NULL;
}

void source_file_free(SourceFile *file)
{
    g_free(file->path);
    g_free(file->text);
    json_decref(file->json);
    g_clear_pointer(&file->top, hcl_node_free);
    g_clear_pointer(&file->edits, g_array_unref);
    g_free(file);
}

char *source_file_origin(const SourceFile *file, const HclNode *node)
{
    return node->line ? g_strdup_printf("%s:%d", file->path, node->line) : g_strdup(file->path);
}

char *source_file_literal(const SourceFile *file, const HclNode *attribute)
{
    g_autoptr(json_t) value = attribute->expression ? hcl_literal(attribute->expression) : NULL;
    const char *text = json_is_text(value) ? json_string_value(value) : NULL;
    /* JSON's strings hold expressions too. */
    return text && !(file->json && strstr(text, "${")) ? g_strdup(text) : NULL;
}

static void edit_clear(void *edit)
{
    g_free(((Edit *)edit)->replacement);
}

/* Takes ownership of `replacement`. */
static void add_edit(SourceFile *file, const HclNode *node, char *replacement)
{
    if (!file->edits) {
        file->edits = g_array_new(FALSE, FALSE, sizeof(Edit));
        g_array_set_clear_func(file->edits, edit_clear);
    }
    Edit edit = {.node = node};
    edit.replacement = replacement;
    g_array_append_val(file->edits, edit);
}

void source_file_set_text(SourceFile *file, const HclNode *attribute, const char *text)
{
    g_autoptr(json_t) value = json_string(text);
    g_autofree char *literal = hcl_render(value);
    json_object_set(attribute->container, attribute->name, value);
    add_edit(file, attribute, g_strdup_printf("%s = %s ", attribute->name, literal));
}

void source_file_remove(SourceFile *file, const HclNode *node)
{
    json_object_del(node->container, node->name);
    add_edit(file, node, g_strdup(""));
}

static char *edited_json(const SourceFile *file, GError **error)
{
    /* Tofu reads both values of a repeated key, and encoding the file again would lose one. */
    g_autoptr(json_t) strict =
        json_decode_exactly(file->text, JSON_REJECT_DUPLICATES, JSON_LIMITS, file->path, error);
    return strict ? json_encode(file->json, JSON_INDENT(2)) : NULL;
}

static int compare_edits(gconstpointer left, gconstpointer right)
{
    size_t one = ((const Edit *)left)->node->start;
    size_t other = ((const Edit *)right)->node->start;
    return (one > other) - (one < other);
}

char *source_file_edited(const SourceFile *file, GError **error)
{
    if (!file->edits)
        return g_strdup(file->text);
    if (file->json)
        return edited_json(file, error);
    g_array_sort(file->edits, compare_edits);
    GString *out = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < file->edits->len; i++) {
        const Edit *edit = &g_array_index(file->edits, Edit, i);
        g_string_append_len(out, file->text + done, (gssize)(edit->node->start - done));
        g_string_append(out, edit->replacement);
        for (done = edit->node->start; done < edit->node->end; done++)
            if (file->text[done] == '\n')
                g_string_append_c(out, '\n');
    }
    return g_string_free(g_string_append(out, file->text + done), FALSE);
}
