#include "template/variables.h"

#include "accounts/huawei/kms.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/secrets.h"
#include "support/text.h"
#include "template/hcl.h"
#include "template/hcl_value.h"

#include <string.h>

#define BUILTIN_PREFIX "stackfan_"

typedef enum {
    ACCOUNT_ID,
    ACCOUNT_NAME,
    ACCOUNT_TAGS,
    OU_PATH,
    REGION,
    SET_NAME,
    HOME_REGION,
    IS_HOME_REGION,
    BUILTIN_COUNT
} Builtin;

static const char *const BUILTINS[BUILTIN_COUNT] = {
    [ACCOUNT_ID] = "stackfan_account_id",
    [ACCOUNT_NAME] = "stackfan_account_name",
    [ACCOUNT_TAGS] = "stackfan_account_tags",
    [OU_PATH] = "stackfan_ou_path",
    [REGION] = "stackfan_region",
    [SET_NAME] = "stackfan_set_name",
    [HOME_REGION] = "stackfan_home_region",
    [IS_HOME_REGION] = "stackfan_is_home_region",
};

bool variables_is_builtin(const char *name)
{
    return g_str_has_prefix(name, BUILTIN_PREFIX);
}

static void add_entry(json_t *entries, const char *name, const char *expression, const char *origin)
{
    json_t *entry = json_pack("{ss ss}", "name", name, "expression", expression);
    json_put_text(entry, "origin", origin);
    json_array_append_new(entries, entry);
}

static bool check_room(const json_t *entries, size_t added, const char *file, GError **error)
{
    return json_array_size(entries) + added <= MAX_VARIABLES ||
           fail(error, ERR_VARIABLE, "%s: more than the limit of %d variables in one request", file,
                MAX_VARIABLES);
}

static bool read_json_file(const char *text, const char *file, json_t *entries, GError **error)
{
    g_autoptr(json_t) values = json_decode(text, JSON_REJECT_DUPLICATES, file, error);
    if (!values)
        return false;
    if (!json_is_object(values))
        return fail(error, ERR_VARIABLE, "%s must hold one JSON object of names and values", file);
    json_object_del(values, "//");
    if (!check_room(entries, json_object_size(values), file, error))
        return false;
    JSON_EACH_FIELD (name, value, values) {
        g_autofree char *expression = hcl_render(value);
        add_entry(entries, name, expression, file);
    }
    return true;
}

bool variables_read_file(const char *text, const char *file, json_t *entries, GError **error)
{
    /* HCL cannot start with a brace, so this also covers JSON from a pipe. */
    if (g_str_has_suffix(file, ".json") || text[strspn(text, " \t\n")] == '{')
        return read_json_file(text, file, entries, error);
    g_autoptr(HclNode) top = hcl_parse(text, file, error);
    if (!top || !check_room(entries, top->children->len, file, error))
        return false;
    g_autoptr(GHashTable) seen = index_new();
    FOR_EACH (HclNode, node, top->children) {
        g_autofree char *origin = g_strdup_printf("%s:%d", file, node->line);
        const HclNode *twin = g_hash_table_lookup(seen, node->name);
        if (!node->expression)
            return fail(error, ERR_VARIABLE,
                        "%s: a variable file holds assignments, not blocks; write NAME = VALUE",
                        origin);
        if (twin)
            return fail(error, ERR_VARIABLE, "%s: '%s' is already set on line %d; keep one", origin,
                        node->name, twin->line);
        g_hash_table_insert(seen, node->name, node);
        add_entry(entries, node->name, node->expression, origin);
    }
    return true;
}

bool variables_fail_unknown(const char *name, const Template *template, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Declaration, declaration, template->declarations)
        if (!variables_is_builtin(declaration->name))
            g_ptr_array_add(names, declaration->name);
    g_autofree char *hint = text_suggest(name, names);
    g_autofree char *all = strings_join(names, ", ");
    text_truncate(all, 400);
    return fail(error, ERR_VARIABLE, "unknown variable '%s'.%s The template declares %s", name,
                hint, names->len ? all : "none that can be set");
}

/* Normalizes literals, so that reformatting a file does not change the inputs. */
static char *read_entry_value(const json_t *entry, const Declaration *declaration, GError **error)
{
    const json_t *text = json_field(entry, "text");
    if (text && declaration->takes_text)
        return hcl_render(text);
    g_autofree char *subject = g_strdup_printf(
        "the value of '%s' must be HCL, such as [\"a\", \"b\"] or {k = \"v\"}", declaration->name);
    g_autofree char *expression = hcl_parse_expression(
        text ? json_string_value(text) : json_text_or(entry, "expression", ""), subject, error);
    g_autoptr(json_t) literal = expression ? hcl_literal(expression) : NULL;
    return literal ? hcl_render(literal) : g_steal_pointer(&expression);
}

static bool read_entry(const json_t *entry, const Template *template, json_t *values,
                       GError **error)
{
    const char *name = json_text(entry, "name");
    const Declaration *declaration = template_declaration(template, name);
    if (variables_is_builtin(name))
        return fail(error, ERR_VARIABLE,
                    "'%s' cannot be set: Stackfan provides the stackfan_* variables", name);
    if (!declaration)
        return variables_fail_unknown(name, template, error);
    const json_t *kms = json_field(json_field(entry, "encryption"), "kms");
    const char *text = json_text_or(entry, "text", "");
    if (kms)
        return kms_check_text(text, error) &&
               json_object_set_new(values, name,
                                   json_pack("{ss sb s{ss ss ss}}", "value", "null", "sensitive",
                                             true, "encrypted", "key_id", json_text(kms, "id"),
                                             "data_key", json_text(kms, "cipher_text"), "text",
                                             text)) == 0;
    g_autofree char *value = read_entry_value(entry, declaration, error);
    if (!value)
        return false;
    json_object_set_new(values, name,
                        json_pack("{ss sb}", "value", value, "sensitive",
                                  declaration->sensitive || json_flag(entry, "sensitive")));
    return true;
}

json_t *variables_from_patch(const json_t *patch, const Template *template, GError **error)
{
    g_autoptr(json_t) values = json_object();
    JSON_EACH (entry, json_field(patch, "set")) {
        const char *name = json_text(entry, "name");
        bool is_ignored = json_flag(patch, "ignore_undeclared") && !variables_is_builtin(name) &&
                          !template_declaration(template, name);
        if (is_ignored || read_entry(entry, template, values, error))
            continue;
        if (json_text(entry, "origin"))
            g_prefix_error(error, "%s: ", json_text(entry, "origin"));
        return NULL;
    }
    JSON_EACH (name, json_field(patch, "unset"))
        if (json_object_get(values, json_string_value(name)))
            return fail_null(error, ERR_VARIABLE,
                             "the variable '%s' is both set and unset; drop one",
                             json_string_value(name));
    return g_steal_pointer(&values);
}

json_t *variables_merge(const json_t *base, const json_t *unset, const json_t *changes)
{
    json_t *merged = base ? json_copy((json_t *)base) : json_object();
    JSON_EACH (name, unset)
        json_object_del(merged, json_string_value(name));
    json_object_update(merged, (json_t *)changes);
    return merged;
}

const char *variables_first_undeclared(const json_t *values, const Template *template)
{
    JSON_EACH_FIELD (name, value, values)
        if (!template_declaration(template, name))
            return name;
    return NULL;
}

bool variables_check_complete(const json_t *values, const Template *template, GError **error)
{
    g_autoptr(GPtrArray) missing = strings_new();
    FOR_EACH (const Declaration, declaration, template->declarations)
        if (!declaration->default_value && !variables_is_builtin(declaration->name) &&
            !json_object_get(values, declaration->name))
            g_ptr_array_add(missing,
                            g_strdup_printf("'%s' (%s)", declaration->name, declaration->origin));
    g_autofree char *names = strings_join(missing, ", ");
    return missing->len == 0 ||
           fail(error, ERR_VARIABLE,
                "no value for the required variable%s %s; give one with --var or --var-file",
                text_plural(missing->len), names);
}

bool variables_check_builtins(const Template *template, GError **error)
{
    g_autoptr(GPtrArray) known = strings_new();
    for (Builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++)
        strings_add(known, BUILTINS[builtin]);
    FOR_EACH (const Declaration, declaration, template->declarations) {
        if (!variables_is_builtin(declaration->name) || strings_contain(known, declaration->name))
            continue;
        g_autofree char *all = strings_join(known, ", ");
        return fail(error, ERR_TEMPLATE,
                    "%s: Stackfan has no value for '%s'; the stackfan_* variables are %s",
                    declaration->origin, declaration->name, all);
    }
    return true;
}

bool variables_follow_account(const Template *template)
{
    return template_declaration(template, BUILTINS[ACCOUNT_NAME]) ||
           template_declaration(template, BUILTINS[ACCOUNT_TAGS]) ||
           template_declaration(template, BUILTINS[OU_PATH]);
}

const Declaration *variables_home_declaration(const Template *template)
{
    const Declaration *declaration = template_declaration(template, BUILTINS[HOME_REGION]);
    return declaration ? declaration : template_declaration(template, BUILTINS[IS_HOME_REGION]);
}

const Declaration *variables_set_name_declaration(const Template *template)
{
    return template_declaration(template, BUILTINS[SET_NAME]);
}

static json_t *builtin_value(Builtin builtin, const BuiltinFacts *facts)
{
    const char *home = facts->home_region;
    if (builtin == ACCOUNT_TAGS)
        return json_incref(facts->account->tags);
    if (builtin == IS_HOME_REGION)
        return json_boolean(g_str_equal(home, facts->region));
    const char *const texts[BUILTIN_COUNT] = {
        [ACCOUNT_ID] = facts->account->id,      [ACCOUNT_NAME] = facts->account->name,
        [OU_PATH] = facts->account->unit->path, [REGION] = facts->region,
        [SET_NAME] = facts->set_name,           [HOME_REGION] = home};
    return json_string(texts[builtin]);
}

/* Returns its HCL source, or NULL if the template does not declare it or it has no value. */
static char *builtin_source(const Template *template, Builtin builtin, const BuiltinFacts *facts)
{
    bool needs_home = builtin == HOME_REGION || builtin == IS_HOME_REGION;
    if ((needs_home && !facts->home_region) || !template_declaration(template, BUILTINS[builtin]))
        return NULL;
    g_autoptr(json_t) value = builtin_value(builtin, facts);
    return hcl_render(value);
}

json_t *variables_builtins(const Template *template, BuiltinFacts facts)
{
    json_t *values = json_object();
    for (Builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
        g_autofree char *source = builtin_source(template, builtin, &facts);
        if (!source)
            continue;
        json_t *entry = json_object();
        json_object_set_new_nocheck(entry, "value", json_string(source));
        json_object_set_new_nocheck(values, BUILTINS[builtin], entry);
    }
    return values;
}

bool variables_builtins_equal(const json_t *values, const Template *template, BuiltinFacts facts)
{
    size_t count = 0;
    for (Builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
        g_autofree char *source = builtin_source(template, builtin, &facts);
        if (!source)
            continue;
        const json_t *entry = json_object_get(values, BUILTINS[builtin]);
        if (json_object_size(entry) != 1 || g_strcmp0(json_text(entry, "value"), source) != 0 ||
            json_string_length(json_object_get(entry, "value")) != strlen(source))
            return false;
        count++;
    }
    return count == json_object_size(values);
}

char *variables_to_tfvars(const json_t *values)
{
    GString *out = g_string_new(NULL);
    JSON_EACH_FIELD (name, entry, values)
        if (!json_field(entry, "encrypted"))
            g_string_append_printf(out, "%s = %s\n", name, json_text(entry, "value"));
    return g_string_free(out, FALSE);
}

json_t *variables_encrypted(const json_t *values)
{
    json_t *envelopes = json_object();
    JSON_EACH_FIELD (name, entry, values)
        json_object_set(envelopes, name, json_field(entry, "encrypted"));
    return envelopes;
}

bool variables_is_sensitive(const char *name, const json_t *entry, const Template *template)
{
    const Declaration *declaration = template_declaration(template, name);
    return json_flag(entry, "sensitive") || (declaration && declaration->sensitive);
}

json_t *variables_masked(const json_t *values, const Template *template)
{
    json_t *shown = json_object();
    JSON_EACH_FIELD (name, entry, values) {
        const char *source =
            variables_is_sensitive(name, entry, template) ? TEXT_MASK : json_text(entry, "value");
        json_t *literal = hcl_literal(source);
        json_object_set_new(shown, name, literal ? literal : json_string(source));
    }
    return shown;
}

static void add_secret(GPtrArray *secrets, const char *source)
{
    g_autoptr(json_t) literal = hcl_literal(source);
    g_autoptr(GPtrArray) texts = json_to_strings(literal);
    if (!literal || json_is_number(literal))
        secrets_add_lines(secrets, source);
    FOR_EACH (const char, text, texts)
        secrets_add_text(secrets, text);
}

GPtrArray *variables_secrets(const json_t *values, const Template *template)
{
    GPtrArray *secrets = strings_new();
    JSON_EACH_FIELD (name, entry, values)
        if (variables_is_sensitive(name, entry, template))
            add_secret(secrets, json_text(entry, "value"));
    FOR_EACH (const Declaration, declaration, template->declarations)
        if (declaration->sensitive && declaration->default_value)
            add_secret(secrets, declaration->default_value);
    return secrets;
}
