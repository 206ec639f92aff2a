#include "template/declarations.h"

#include "support/list.h"
#include "template/hcl_value.h"

#include <string.h>

static bool declares_one_of(const HclNode *node, GHashTable *names)
{
    return g_str_equal(node->name, "variable") &&
           g_hash_table_contains(names, node->labels->pdata[0]);
}

/* Whether a validation may refer to anything but the variables in `names`. One such reference
   would end tofu's check before it reaches the other variables. */
static bool looks_elsewhere(const char *source, size_t length, GHashTable *names)
{
    g_autoptr(GRegex) reference = g_regex_new("(?<![\\w.])(?:var\\.([\\w-]+)|(?:local|data|module|"
                                              "path|terraform|[a-z0-9]+_\\w+)\\.[a-z_])",
                                              0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match_full(reference, source, (gssize)length, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *variable = g_match_info_fetch(match, 1);
        if (!variable || !g_hash_table_contains(names, variable))
            return true;
    }
    return false;
}

/* Advances *done to `end`, copying the text if `keep`, and else only its line ends. */
static void copy_until(GString *out, const char *text, size_t *done, size_t end, bool keep)
{
    for (; *done < end; (*done)++)
        if (keep || text[*done] == '\n')
            g_string_append_c(out, text[*done]);
}

static char *hcl_declarations(const SourceFile *file, GHashTable *names)
{
    GString *out = g_string_new(NULL);
    size_t done = 0;
    FOR_EACH (const HclNode, node, file->top->children) {
        if (!declares_one_of(node, names))
            continue;
        copy_until(out, file->text, &done, node->start, false);
        FOR_EACH (const HclNode, child, node->children) {
            bool dropped = !child->expression && looks_elsewhere(file->text + child->start,
                                                                 child->end - child->start, names);
            copy_until(out, file->text, &done, child->start, true);
            copy_until(out, file->text, &done, child->end, !dropped);
        }
        copy_until(out, file->text, &done, node->end, true);
    }
    return g_string_free(g_string_append_c(out, '\n'), FALSE);
}

static char *json_declarations(const SourceFile *file, GHashTable *names)
{
    g_autoptr(json_t) blocks = json_object();
    FOR_EACH (const HclNode, node, file->top->children) {
        if (!declares_one_of(node, names))
            continue;
        const char *name = node->labels->pdata[0];
        json_t *declared = json_field(json_field(file->json, "variable"), name);
        /* A declaration in one of JSON's list forms is checked by the job instead. */
        json_t *body =
            json_is_object(declared) ? json_copy(declared) : json_pack("{sn}", "default");
        const char *validation = hcl_attribute(node, "validation");
        if (validation && looks_elsewhere(validation, strlen(validation), names))
            json_object_del(body, "validation");
        json_object_set_new(blocks, name, body);
    }
    g_autoptr(json_t) document =
        json_object_size(blocks) ? json_pack("{sO}", "variable", blocks) : json_object();
    return json_encode(document, JSON_INDENT(2));
}

Bundle *template_declarations_module(const Template *template, GHashTable *names)
{
    Bundle *module = bundle_new();
    FOR_EACH (const SourceFile, file, template->root_files) {
        char *text = (file->json ? json_declarations : hcl_declarations)(file, names);
        g_autoptr(GBytes) content = g_bytes_new_take(text, strlen(text));
        g_autofree char *name = g_path_get_basename(file->path);
        bundle_add(module, name, content, false, NULL);
    }
    return module;
}

/* Returns a literal's value, or any other expression as Terraform's JSON syntax would write it. */
static json_t *value_of(const char *expression)
{
    json_t *value = expression ? hcl_literal(expression) : NULL;
    if (value || !expression)
        return value;
    g_autofree char *text = hcl_template_text(expression);
    return text ? json_string(text) : json_sprintf("${%s}", expression);
}

static void put_text(json_t *view, const HclNode *block, const char *name)
{
    g_autoptr(json_t) value = value_of(hcl_attribute(block, name));
    g_autofree char *text = value && !json_is_null(value) ? json_display(value) : NULL;
    json_put_text(view, name, text);
}

static void add_json_validations(json_t *validations, const json_t *given)
{
    JSON_EACH (item, given)
        add_json_validations(validations, item);
    if (json_is_object(given))
        json_array_append_new(validations,
                              json_pack("{ss* ss*}", "condition", json_text(given, "condition"),
                                        "error_message", json_text(given, "error_message")));
}

static void describe(json_t *view, const HclNode *block)
{
    json_put_text(view, "type", hcl_attribute(block, "type"));
    put_text(view, block, "description");
    json_object_set_new(view, "default", value_of(hcl_attribute(block, "default")));
    g_autoptr(json_t) validations = json_array();
    FOR_EACH (const HclNode, child, block->children) {
        if (g_str_equal(child->name, "nullable") && child->expression)
            json_object_set_new(view, "nullable",
                                json_boolean(!strstr(child->expression, "false")));
        if (!g_str_equal(child->name, "validation"))
            continue;
        if (child->expression) {
            g_autoptr(json_t) given = hcl_literal(child->expression);
            add_json_validations(validations, given);
            continue;
        }
        const char *condition = hcl_attribute(child, "condition");
        json_t *validation =
            json_pack("{so*}", "condition", condition ? json_sprintf("${%s}", condition) : NULL);
        put_text(validation, child, "error_message");
        json_array_append_new(validations, validation);
    }
    if (json_array_size(validations))
        json_object_set(view, "validations", validations);
}

json_t *template_describe_variables(const Template *template)
{
    json_t *views = json_array();
    g_autoptr(json_t) by_name = json_object();
    FOR_EACH (const Declaration, declaration, template->declarations) {
        json_t *view = json_pack("{ss sb sb}", "name", declaration->name, "sensitive",
                                 declaration->sensitive, "nullable", true);
        json_object_set(by_name, declaration->name, view);
        json_array_append_new(views, view);
    }
    FOR_EACH (const SourceFile, file, template->root_files)
        FOR_EACH (const HclNode, node, file->top->children)
            if (g_str_equal(node->name, "variable"))
                describe(json_field(by_name, node->labels->pdata[0]), node);
    return views;
}

json_t *template_describe_outputs(const Template *template)
{
    json_t *descriptions = json_object();
    FOR_EACH (const SourceFile, file, template->root_files)
        FOR_EACH (const HclNode, node, file->top->children) {
            if (!g_str_equal(node->name, "output") || node->expression || node->labels->len != 1)
                continue;
            g_autoptr(json_t) view = json_object();
            put_text(view, node, "description");
            json_put_text(descriptions, node->labels->pdata[0], json_text(view, "description"));
        }
    return descriptions;
}
