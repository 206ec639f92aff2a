#include "tosca/tosca.h"

#include "support/bounds.h"
#include "tosca/elements.h"
#include "tosca/inputs.h"
#include "tosca/mappings.h"
#include "tosca/render.h"

#include <string.h>

#define VERSION_KEY "tosca_definitions_version"

static void build_condition(Compiler *compiler, Entry *entry)
{
    const Term *test =
        tosca_test((EvalScope){.compiler = compiler, .place = PLACE_CONDITION}, entry->node);
    if (compiler->scanned)
        return;
    g_autofree char *label = g_strconcat("condition_", entry->label, NULL);
    g_autofree char *code = g_strconcat("local.", label, NULL);
    tosca_declare(compiler, entry->key, "locals", NULL, label, term_to_argument(compiler, test),
                  false);
    Term *local = term_name(compiler, entry->key, TYPE_BOOL, code);
    local->secret = test->secret;
    entry->term = local;
}

static void build_output(Compiler *compiler, Entry *entry)
{
    static const char *const keys[] = {"value", "description", "sensitive", NULL};
    if (!tosca_check_keys(compiler, entry->node, "an output", keys))
        return;
    const YamlNode *node = yaml_get(entry->node, "value");
    EvalScope scope = {compiler, PLACE_ELEMENT, .receiver = entry->key->text};
    const Term *value =
        node ? tosca_evaluate(scope, node)
             : tosca_error(compiler, entry->key, "the output '%s' needs a value", entry->key->text);
    bool sensitive = tosca_flag(compiler, entry->node, "sensitive", value->secret);
    /* Go through JSON text, so that no nested value keeps a sensitive mark of its own. */
    if (value->secret && !sensitive)
        value = term_code(compiler, entry->key, value->type,
                          "jsondecode(nonsensitive(sensitive(jsonencode(@))))", value);
    json_t *block = json_pack("{so}", "value", term_to_argument(compiler, value));
    tosca_copy_description(compiler, entry->node, block);
    if (sensitive)
        json_object_set_new(block, "sensitive", json_true());
    if (!g_str_equal(entry->label, entry->key->text))
        tosca_warn(compiler, entry->key, "the output '%s' is named '%s' in Terraform",
                   entry->key->text, entry->label);
    tosca_declare(compiler, entry->key, "output", NULL, entry->label, block, false);
}

static void read_header(Compiler *compiler, const YamlNode *root)
{
    static const char *const keys[] = {
        VERSION_KEY,      "description", "inputs",  "mappings", "conditions",
        "node_templates", "policies",    "outputs", "metadata", NULL};
    static const char *const versions[] = {"huaweicloud_tosca_version_1_0",
                                           "cloud_tosca_version_1_0", NULL};
    tosca_check_keys(compiler, root, "the template", keys);
    const YamlNode *version = yaml_get(root, VERSION_KEY);
    if (!version->text || !g_strv_contains(versions, version->text))
        tosca_error(compiler, version, VERSION_KEY " must be %s or %s", versions[0], versions[1]);
    if (!yaml_has(root, "node_templates"))
        tosca_error(compiler, root, "the template needs 'node_templates', with its elements");
    g_autoptr(json_t) header = json_object();
    tosca_copy_description(compiler, root, header);
    json_put_text(compiler->output, "//", json_text(header, "description"));
}

static void compile(Compiler *compiler, const YamlNode *root)
{
    read_header(compiler, root);
    tosca_section_read(compiler, &compiler->inputs, root, "inputs", true);
    tosca_section_read(compiler, &compiler->mappings, root, "mappings", false);
    tosca_section_read(compiler, &compiler->conditions, root, "conditions", false);
    tosca_section_read(compiler, &compiler->elements, root, "node_templates", false);
    tosca_section_read(compiler, &compiler->policies, root, "policies", false);
    tosca_section_read(compiler, &compiler->outputs, root, "outputs", false);
    tosca_section_build(compiler, &compiler->inputs, tosca_input_build);
    tosca_section_build(compiler, &compiler->mappings, tosca_mapping_build);
    tosca_section_build_in_order(compiler, &compiler->conditions, build_condition);
    tosca_section_build_in_order(compiler, &compiler->elements, tosca_element_build);
    tosca_section_build(compiler, &compiler->policies, tosca_policy_build);
    tosca_section_build(compiler, &compiler->outputs, build_output);
}

static void compiler_clear(Compiler *compiler)
{
    Section *sections[] = {&compiler->inputs,   &compiler->mappings, &compiler->conditions,
                           &compiler->elements, &compiler->policies, &compiler->outputs};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        tosca_section_clear(sections[i]);
    json_decref(compiler->output);
    g_ptr_array_unref(compiler->terms);
    g_ptr_array_unref(compiler->documents);
    g_hash_table_unref(compiler->errors);
    g_hash_table_unref(compiler->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compiler, compiler_clear)

static bool check_errors(const Compiler *compiler, GError **error)
{
    g_autoptr(GPtrArray) messages = tosca_findings(compiler->errors);
    if (messages->len <= 1)
        return messages->len == 0 || fail(error, ERR_TEMPLATE, "%s", (char *)messages->pdata[0]);
    bool has_more = messages->len > MAX_TOSCA_PROBLEMS || tosca_gave_up(compiler);
    g_ptr_array_set_size(messages, (int)MIN(messages->len, MAX_TOSCA_PROBLEMS));
    g_autofree char *all = strings_join(messages, "\n");
    return fail(error, ERR_TEMPLATE, "the template has %s%u problems:\n%s",
                has_more ? "at least " : "", messages->len, all);
}

static YamlDoc *parse(const char *text, const char *file, GError **error)
{
    if (strlen(text) > MAX_TOSCA_BYTES)
        return fail_null(error, ERR_TEMPLATE, "%s is larger than the limit of %zu MiB", file,
                         MAX_TOSCA_BYTES / MIB(1));
    g_autoptr(YamlDoc) document = yaml_doc_parse(text, file, error);
    if (!document || !yaml_check_expansion(yaml_doc_root(document), error))
        return fail_as(error, ERR_TEMPLATE), NULL;
    if (!yaml_get(yaml_doc_root(document), VERSION_KEY))
        return fail_null(error, ERR_TEMPLATE,
                         "%s:1: this is not a TOSCA template, since it has no " VERSION_KEY
                         "; a Terraform template ends in .tf or .tf.json",
                         file);
    return g_steal_pointer(&document);
}

static char *run_pass(const ToscaTable *table, const YamlNode *root, GHashTable *passwords,
                      GPtrArray *warnings, GError **error)
{
    g_auto(Compiler) compiler = {
        .table = table,
        .passwords = passwords,
        .output = json_object(),
        .inputs.noun = "input",
        .mappings.noun = "mapping",
        .conditions.noun = "condition",
        .elements.noun = "element",
        .policies.noun = "policy",
        .outputs.noun = "output",
        .terms = list_new(term_free),
        .documents = list_new(yaml_doc_free),
        .room = MAX_TOSCA_WORK_BYTES,
        .errors = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL),
        .warnings = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL),
    };
    compile(&compiler, root);
    if (!check_errors(&compiler, error))
        return NULL;
    g_ptr_array_extend_and_steal(warnings, tosca_findings(compiler.warnings));
    g_autofree char *json = json_encode(compiler.output, JSON_INDENT(2) | JSON_SORT_KEYS);
    return g_strconcat(json, "\n", NULL);
}

char *tosca_compile(const ToscaTable *table, const char *text, const char *file,
                    GPtrArray *warnings, GError **error)
{
    g_autoptr(YamlDoc) document = parse(text, file, error);
    if (!document)
        return NULL;
    const YamlNode *root = yaml_doc_root(document);
    g_autoptr(GHashTable) passwords = index_new();
    g_autoptr(GPtrArray) found = strings_new();
    char *compiled = run_pass(table, root, passwords, found, error);
    if (!compiled || g_hash_table_size(passwords) == 0) {
        g_ptr_array_extend_and_steal(warnings, g_steal_pointer(&found));
        return compiled;
    }
    /* Compile again, since an input may have been used before a property marked it as a secret. */
    g_free(compiled);
    return run_pass(table, root, passwords, warnings, error);
}
