#include "modules/evaluation.h"

#include "support/list.h"
#include "support/text.h"
#include "template/hcl_value.h"
#include "template/variables.h"
#include "workers/executors/tofu/output.h"

#include <string.h>

#define RESULT "stackfan_result"

/* A module that has only what one expression needs. */
typedef struct {
    const Evaluation *evaluation;
    const ModuleInstance *instance;
    GString *hcl;
    json_t *json_locals;
    GString *values;
    GPtrArray *wanted; /* references such as "var.x", in the order found */
} Excerpt;

static void excerpt_clear(Excerpt *excerpt)
{
    g_string_free(excerpt->hcl, TRUE);
    json_decref(excerpt->json_locals);
    g_string_free(excerpt->values, TRUE);
    g_ptr_array_unref(excerpt->wanted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Excerpt, excerpt_clear)

static json_t *evaluate(const Evaluation *evaluation, const ModuleInstance *instance,
                        Located attribute, GError **error);

/* Finds the last attribute `name` in the blocks of one type. `label` may be NULL. */
static Located find(const Module *module, const char *type, const char *label, const char *name)
{
    Located found = {0};
    FOR_EACH (SourceFile, file, module->files)
        FOR_EACH (const HclNode, block, file->top->children) {
            if (block->expression || !g_str_equal(block->name, type) ||
                (label && !strings_contain(block->labels, label)))
                continue;
            FOR_EACH (const HclNode, child, block->children)
                if (child->expression && g_str_equal(child->name, name))
                    found = (Located){file, child};
        }
    return found;
}

static void add_local(Excerpt *excerpt, const char *name, Located value)
{
    const char *expression = value.node->expression;
    if (value.file->json)
        json_object_set_new(excerpt->json_locals, name, hcl_literal(expression));
    else
        g_string_append_printf(excerpt->hcl, "locals {\n  %s = %s\n}\n", name, expression);
    g_autoptr(GRegex) reference = g_regex_new("(?<![\\w.])(var|local)\\.[\\w-]+", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(reference, expression, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 0);
        strings_add_once(excerpt->wanted, text);
    }
}

static bool add_root_value(Excerpt *excerpt, const char *name, GError **error)
{
    const Evaluation *evaluation = excerpt->evaluation;
    const Declaration *declaration = template_declaration(evaluation->root, name);
    const json_t *entry = json_field(evaluation->values, name);
    if (!declaration)
        return true; /* a mistake that tofu reports */
    if (variables_is_builtin(name))
        return fail(error, ERR_TEMPLATE,
                    "it rests on %s, which differs between instances, and a set has the same "
                    "modules everywhere; "
                    "call each module, and choose with 'count'",
                    name);
    if (declaration->sensitive || json_flag(entry, "sensitive"))
        return fail(error, ERR_TEMPLATE,
                    "it rests on the secret '%s', and a source is shown to every reader; give "
                    "credentials to Git or tofu themselves",
                    name);
    if (!entry && !declaration->default_value)
        return fail(error, ERR_VARIABLE,
                    "it rests on '%s', which has no value; give one with --var or --var-file",
                    name);
    json_object_set(evaluation->used, name, entry ? json_field(entry, "value") : json_null());
    if (entry)
        g_string_append_printf(excerpt->values, "%s = %s\n", name, json_text(entry, "value"));
    return true;
}

static bool add_variable(Excerpt *excerpt, const char *name, GError **error)
{
    static const char *const kept[] = {"type", "default", "nullable"};
    const ModuleInstance *instance = excerpt->instance;
    g_string_append_printf(excerpt->hcl, "variable \"%s\" {\n", name);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        const HclNode *setting = find(instance->module, "variable", name, kept[i]).node;
        if (setting)
            g_string_append_printf(excerpt->hcl, "  %s = %s\n", kept[i], setting->expression);
    }
    g_string_append(excerpt->hcl, "}\n");
    if (!instance->caller)
        return add_root_value(excerpt, name, error);
    Located argument = module_call_attribute(instance->call, name);
    if (!argument.node)
        return true;
    g_autoptr(json_t) value = evaluate(excerpt->evaluation, instance->caller, argument, error);
    g_autofree char *literal = value ? hcl_render(value) : NULL;
    if (literal)
        g_string_append_printf(excerpt->values, "%s = %s\n", name, literal);
    return literal != NULL;
}

static bool add_wanted(Excerpt *excerpt, GError **error)
{
    FOR_EACH (const char, reference, excerpt->wanted) {
        const char *name = strchr(reference, '.') + 1;
        bool is_variable = g_str_has_prefix(reference, "var.");
        if (is_variable && !add_variable(excerpt, name, error))
            return false;
        Located value =
            is_variable ? (Located){0} : find(excerpt->instance->module, "locals", NULL, name);
        if (value.node)
            add_local(excerpt, name, value);
    }
    return true;
}

/* The template's other files are written too, if a function might read one. Returns the directory.
 */
static char *write_excerpt(const Excerpt *excerpt, GError **error)
{
    g_autofree char *top = fetcher_make_directory(excerpt->evaluation->fetcher, error);
    g_autoptr(json_t) document = json_pack("{sO}", "locals", excerpt->json_locals);
    g_autofree char *json = json_encode(document, 0);
    g_autoptr(Bundle) others = bundle_new();
    g_autoptr(GPtrArray) files = bundle_files(excerpt->evaluation->files);
    FOR_EACH (const BundleFile, file, files)
        if ((strstr(excerpt->hcl->str, "file") || strstr(json, "file")) &&
            !template_is_source_file(file->path) && !strstr(file->path, ".tfvars"))
            bundle_add(others, file->path, file->content, false, NULL);
    g_autofree char *directory =
        top ? bundle_path(top, excerpt->instance->module->directory) : NULL;
    return top && bundle_write(others, top, error) && files_make_dir(directory, error) &&
                   files_write(directory, "main.tf", excerpt->hcl->str, error) &&
                   files_write(directory, "locals.tf.json", json, error) &&
                   files_write(directory, "terraform.tfvars", excerpt->values->str, error)
               ? g_steal_pointer(&directory)
               : NULL;
}

static json_t *read_result(const char *output, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(json_t) message = json_parse(*line, strlen(*line), 0);
        const json_t *wrapped =
            json_field(json_field(json_field(message, "outputs"), RESULT), "value");
        if (json_array_size(wrapped) == 1)
            return json_incref(json_array_get(wrapped, 0));
    }
    g_autoptr(TofuOutput) parsed = tofu_output_parse(output, NULL);
    const char *first = parsed->errors->len ? parsed->errors->pdata[0] : output;
    return fail_null(
        error, ERR_TEMPLATE,
        "it must rest only on variables and locals that are known before planning. %.*s",
        (int)strcspn(first, "\n"), first);
}

static json_t *evaluate(const Evaluation *evaluation, const ModuleInstance *instance,
                        Located attribute, GError **error)
{
    static const char *const arguments[] = {"apply", "-auto-approve", "-json", "-input=false",
                                            NULL};
    json_t *literal = attribute.file->json ? NULL : hcl_literal(attribute.node->expression);
    if (literal)
        return literal;
    /* The list keeps a null from being dropped. */
    g_auto(Excerpt) excerpt = {
        evaluation,
        instance,
        g_string_new("output \"" RESULT "\" {\n  value = [local." RESULT "]\n}\n"),
        json_object(),
        g_string_new(NULL),
        strings_new()};
    add_local(&excerpt, RESULT, attribute);
    g_autofree char *directory =
        add_wanted(&excerpt, error) ? write_excerpt(&excerpt, error) : NULL;
    g_autofree char *output =
        directory ? fetcher_evaluate(evaluation->fetcher, directory, arguments, error) : NULL;
    return output ? read_result(output, error) : NULL;
}

char *evaluation_run(const Evaluation *evaluation, const ModuleInstance *instance,
                     Located attribute, GError **error)
{
    g_autoptr(json_t) value = evaluate(evaluation, instance, attribute, error);
    if (value && !json_is_null(value) && !json_is_text(value))
        error_set(error, ERR_TEMPLATE, "it is not text");
    else if (value)
        return g_strdup(json_is_null(value) ? "" : json_string_value(value));
    g_prefix_error(error, "its %s cannot be worked out: ", attribute.node->name);
    return NULL;
}
