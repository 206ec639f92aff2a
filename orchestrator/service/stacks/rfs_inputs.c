#include "service/stacks/rfs_inputs.h"

#include "accounts/account_list.h"
#include "service/catalog/downloads.h"
#include "service/catalog/fetch.h"
#include "support/bounds.h"
#include "support/http_client.h"
#include "support/text.h"
#include "template/hcl_value.h"
#include "template/source_files.h"
#include "template/variables.h"
#include "template/zip.h"

#include <string.h>

#define POLICY_FILE "policy.rego"

static Bundle *single_file(GBytes *content, bool is_json, const char *field, GError **error)
{
    g_autofree char *text = text_decode(content, field, error);
    if (!text) {
        fail_as(error, ERR_TEMPLATE_NOT_UTF8);
        return NULL;
    }
    if (is_json && g_bytes_get_size(content) > 0 &&
        *(const guchar *)g_bytes_get_data(content, NULL) == 0xEF)
        return fail_null(error, ERR_TEMPLATE_BOM,
                         "%s is JSON that starts with a BOM; save it without one", field);
    g_autoptr(Bundle) bundle = bundle_new();
    return source_add_file(bundle, is_json ? "main.tf.json" : "main.tf", content, 0, error)
               ? g_steal_pointer(&bundle)
               : NULL;
}

static Bundle *template_from_body(const char *body, GError **error)
{
    if (strlen(body) > MAX_RFS_BODY_BYTES)
        return fail_null(error, ERR_TOO_LONG,
                         "template_body is longer than the limit of %zu bytes; use template_uri",
                         MAX_RFS_BODY_BYTES);
    g_autoptr(GBytes) content = g_bytes_new(body, strlen(body));
    return single_file(content, body[strspn(body, "\xEF\xBB\xBF \t\r\n")] == '{', "template_body",
                       error);
}

static Bundle *template_from_uri(Call *call, const char *uri, GError **error)
{
    g_autoptr(HttpUrl) url = http_url_parse(uri);
    if (!url)
        return fail_null(error, ERR_TEMPLATE_URI,
                         "template_uri is not an http or https URL without a user name");
    const char *token = strstr(url->path, DOWNLOAD_ROUTE);
    if (token)
        return download_service_files(call, token + strlen(DOWNLOAD_ROUTE), error);
    bool is_zip = g_str_has_suffix(url->path, ".zip");
    bool is_json = g_str_has_suffix(url->path, ".tf.json");
    if (!is_zip && !is_json && !g_str_has_suffix(url->path, ".tf"))
        return fail_null(error, ERR_TEMPLATE_EXTENSION,
                         "template_uri must name a .tf, .tf.json or .zip file");
    FetchRules rules = {"template_uri", MAX_RFS_FILE_BYTES,
                        is_zip ? ERR_ZIP_PACKED_SIZE : ERR_TEMPLATE_TOO_BIG, ERR_TEMPLATE_URI};
    g_autoptr(GBytes) content = fetch_uri(call->home->config, uri, rules, error);
    if (!content)
        return NULL;
    return is_zip ? zip_read(content, rules.field, true, error)
                  : single_file(content, is_json, rules.field, error);
}

static bool keep_files(Call *call, const Bundle *files, const json_t **field)
{
    *field = files ? call_keep(call, bundle_to_json(files)) : NULL;
    return *field != NULL;
}

bool rfs_read_template(Call *call, const RfsInputs *inputs, RevisionChanges *changes,
                       GError **error)
{
    const char *body = inputs->template_body;
    const char *uri = inputs->template_uri;
    if (!body == !uri)
        return fail(error, body ? ERR_TEMPLATE_TWICE : ERR_NO_TEMPLATE,
                    "give exactly one of template_body and template_uri");
    g_autoptr(Bundle) files =
        body ? template_from_body(body, error) : template_from_uri(call, uri, error);
    return keep_files(call, files, &changes->template_files);
}

static char *fetch_text(const Config *config, const char *uri, FetchRules rules, GError **error)
{
    g_autoptr(GBytes) content = fetch_uri(config, uri, rules, error);
    return content ? text_decode(content, rules.field, error) : NULL;
}

static const char *source_of(const json_t *entry)
{
    const char *origin = json_text(entry, "origin");
    return g_str_has_prefix(origin, "vars_body")  ? "vars_body"
           : g_str_has_prefix(origin, "vars_uri") ? "vars_uri"
                                                  : origin;
}

static bool read_structure(const json_t *structure, json_t *entries, GError **error)
{
    JSON_EACH (item, structure) {
        const char *key = json_text(item, "var_key");
        json_t *value = json_field(item, "var_value");
        json_t *encryption = json_field(item, "encryption");
        if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9_-]*$", key, G_REGEX_DOLLAR_ENDONLY, 0))
            return fail(error, ERR_BAD_VAR_KEY,
                        "the var_key '%s' must be a letter, and then letters, digits, '_' or '-'",
                        key);
        g_autofree char *expression = hcl_render(value);
        json_array_append_new(entries, json_pack("{ss ss sO* so}", "name", key,
                                                 encryption ? "text" : "expression",
                                                 encryption ? json_string_value(value) : expression,
                                                 "encryption", encryption, "origin",
                                                 json_sprintf("vars_structure[%zu]", item_index)));
    }
    return true;
}

static bool check_distinct(const json_t *entries, GError **error)
{
    g_autoptr(json_t) by_name = json_group_by(entries, "name");
    JSON_EACH_FIELD (name, uses, by_name)
        if (json_array_size(uses) > 1)
            return fail(error, ERR_VARIABLE, "the variable '%s' is in both %s and %s; keep one",
                        name, source_of(json_array_get(uses, 0)),
                        source_of(json_array_get(uses, 1)));
    return true;
}

bool rfs_read_variables(Call *call, const RfsVariables *variables, RevisionChanges *changes,
                        GError **error)
{
    json_t *entries = json_array();
    json_t *texts = json_object();
    changes->vars_patch =
        call_keep(call, json_pack("{sb so so sO*}", "replace", true, "set", entries, "texts", texts,
                                  "unset", variables->use_stack_set_vars));
    const char *body = variables->body;
    const char *uri = variables->uri;
    if (body && strlen(body) > MAX_RFS_BODY_BYTES)
        return fail(error, ERR_VARS_BODY_TOO_LONG,
                    "vars_body is longer than the limit of %zu bytes; use vars_uri",
                    MAX_RFS_BODY_BYTES);
    if (body && !variables_read_file(body, "vars_body", entries, error))
        return fail_as(error, ERR_VARIABLE);
    FetchRules rules = {"vars_uri", MAX_RFS_FILE_BYTES, ERR_VARS_TOO_BIG, ERR_VARS_URI};
    g_autofree char *content = uri ? fetch_text(call->home->config, uri, rules, error) : NULL;
    if (uri && !content)
        return false;
    if (content && !variables_read_file(content, rules.field, entries, error))
        return fail_as(error, ERR_VARS_FILE);
    g_autofree char *sender = call_sender(call);
    json_object_set_new(texts, "senders", sender ? json_pack("[s]", sender) : NULL);
    json_put_text(texts, "vars_body", body);
    json_put_text(texts, "vars_uri_content", content);
    json_t *structure = (json_t *)variables->structure;
    json_object_set(texts, "vars_structure", structure);
    return read_structure(structure, entries, error) && check_distinct(entries, error);
}

bool rfs_read_revision(Call *call, const RfsInputs *inputs, RevisionChanges *changes,
                       GError **error)
{
    if (!rfs_read_template(call, inputs, changes, error) ||
        !rfs_read_variables(call, &inputs->variables, changes, error))
        return false;
    json_object_set_new((json_t *)changes->vars_patch, "ignore_undeclared", json_true());
    return true;
}

static Bundle *files_from_uri(const Config *config, const char *field, const char *uri,
                              const char *extension, GError **error)
{
    g_autoptr(HttpUrl) url = http_url_parse(uri);
    bool is_zip = url && g_str_has_suffix(url->path, ".zip");
    if (!url || (!is_zip && (!extension || !g_str_has_suffix(url->path, extension))))
        return fail_null(error, url ? ERR_TEMPLATE_EXTENSION : ERR_TEMPLATE_URI,
                         "%s must be the http or https URL of a .zip%s%s file", field,
                         extension ? " or " : "", extension ? extension : "");
    FetchRules rules = {field, MAX_RFS_FILE_BYTES,
                        is_zip ? ERR_ZIP_PACKED_SIZE : ERR_TEMPLATE_TOO_BIG, ERR_TEMPLATE_URI};
    g_autoptr(GBytes) content = fetch_uri(config, uri, rules, error);
    if (!content || is_zip)
        return content ? zip_read(content, field, true, error) : NULL;
    g_autoptr(Bundle) files = bundle_new();
    return bundle_add(files, POLICY_FILE, content, false, error) ? g_steal_pointer(&files) : NULL;
}

bool rfs_read_module(Call *call, const char *uri, const json_t **field, GError **error)
{
    g_autoptr(Bundle) files =
        uri ? files_from_uri(call->home->config, "module_uri", uri, NULL, error) : NULL;
    return !uri || keep_files(call, files, field);
}

bool rfs_read_policy(Call *call, const char *body, const char *uri, const json_t **field,
                     GError **error)
{
    if (!body == !uri)
        return fail(error, body ? ERR_INVALID : ERR_MISSING,
                    "give exactly one of policy_body and policy_uri");
    g_autoptr(Bundle) files =
        uri ? files_from_uri(call->home->config, "policy_uri", uri, ".rego", error) : bundle_new();
    g_autoptr(GBytes) content = body ? g_bytes_new(body, strlen(body)) : NULL;
    return files && (uri || bundle_add(files, POLICY_FILE, content, false, error)) &&
           keep_files(call, files, field);
}

static bool read_account_list(const Config *config, json_t *targets, GError **error)
{
    if (json_field(targets, "domain_ids"))
        return fail(error, ERR_INVALID, "give domain_ids or domain_ids_uri, not both");
    FetchRules rules = {"domain_ids_uri", MAX_RFS_ACCOUNTS_BYTES, ERR_TOO_LONG, ERR_INVALID};
    g_autofree char *text = fetch_text(config, json_text(targets, rules.field), rules, error);
    g_autoptr(json_t) origins = text ? account_list_parse(text, rules.field, error) : NULL;
    if (!origins)
        return false;
    account_list_add_to_targets(origins, targets);
    /* The operation shows the URI, and the query of a signed one is a credential. */
    const char *uri = json_text(targets, rules.field);
    json_object_set_new(targets, rules.field, json_stringn(uri, strcspn(uri, "?#")));
    return true;
}

bool rfs_read_targets(Call *call, TargetOptions *options, GError **error)
{
    json_t *targets = call_keep(call, json_deep_copy(options->deployment_targets));
    options->deployment_targets = targets;
    /* Stackfan's own deploy takes regions alone for "every account there". */
    if (!json_field(targets, "domain_ids") && !json_field(targets, "domain_ids_uri") &&
        !json_field(targets, "organizational_unit_ids"))
        return fail(
            error, ERR_MISSING,
            "deployment_targets needs domain_ids, domain_ids_uri or organizational_unit_ids");
    return !json_field(targets, "domain_ids_uri") ||
           read_account_list(call->home->config, targets, error);
}
