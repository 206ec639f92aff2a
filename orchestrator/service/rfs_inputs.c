#include "service/rfs_inputs.h"

#include "accounts/account_list.h"
#include "service/fetch.h"
#include "support/bounds.h"
#include "support/http_client.h"
#include "support/text.h"
#include "template/source.h"
#include "template/variables.h"
#include "template/zip.h"

#include <string.h>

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

static Bundle *template_from_uri(const Config *config, const char *uri, GError **error)
{
    g_autoptr(HttpUrl) url = http_url_parse(uri);
    if (!url)
        return fail_null(error, ERR_TEMPLATE_URI,
                         "template_uri is not an http or https URL without a user name");
    bool is_zip = g_str_has_suffix(url->path, ".zip");
    bool is_json = g_str_has_suffix(url->path, ".tf.json");
    if (!is_zip && !is_json && !g_str_has_suffix(url->path, ".tf"))
        return fail_null(error, ERR_TEMPLATE_EXTENSION,
                         "template_uri must name a .tf, .tf.json or .zip file");
    FetchRules rules = {"template_uri", MAX_RFS_FILE_BYTES,
                        is_zip ? ERR_ZIP_PACKED_SIZE : ERR_TEMPLATE_TOO_BIG, ERR_TEMPLATE_URI};
    g_autoptr(GBytes) content = fetch_uri(config, uri, rules, error);
    if (!content)
        return NULL;
    return is_zip ? zip_read(content, rules.field, true, error)
                  : single_file(content, is_json, rules.field, error);
}

static bool read_template(const Config *config, json_t *args, GError **error)
{
    const char *body = json_text(args, "template_body");
    const char *uri = json_text(args, "template_uri");
    if (!body == !uri)
        return fail(error, body ? ERR_TEMPLATE_TWICE : ERR_NO_TEMPLATE,
                    "give exactly one of template_body and template_uri");
    g_autoptr(Bundle) files =
        body ? template_from_body(body, error) : template_from_uri(config, uri, error);
    return files && json_object_set_new(args, "template_files", bundle_to_json(files)) == 0;
}

static char *fetch_text(const Config *config, const char *uri, FetchRules rules, GError **error)
{
    g_autoptr(GBytes) content = fetch_uri(config, uri, rules, error);
    return content ? text_decode(content, rules.field, error) : NULL;
}

static bool check_distinct(const json_t *entries, GError **error)
{
    g_autoptr(json_t) by_name = json_group_by(entries, "name");
    JSON_EACH_FIELD (name, uses, by_name)
        if (json_array_size(uses) > 1)
            return fail(error, ERR_VARIABLE,
                        "the variable '%s' is in both vars_body and vars_uri; keep one", name);
    return true;
}

/* `holder` has vars_body and vars_uri. */
static bool read_variables(const Config *config, const json_t *holder, json_t *args, GError **error)
{
    json_t *entries = json_array();
    json_t *texts = json_object();
    json_object_set_new(args, "vars_patch",
                        json_pack("{sb so so sO*}", "replace", true, "set", entries, "texts", texts,
                                  "unset", json_field(holder, "use_stack_set_vars")));
    const char *body = json_text(holder, "vars_body");
    const char *uri = json_text(holder, "vars_uri");
    if (body && strlen(body) > MAX_RFS_BODY_BYTES)
        return fail(error, ERR_VARS_BODY_TOO_LONG,
                    "vars_body is longer than the limit of %zu bytes; use vars_uri",
                    MAX_RFS_BODY_BYTES);
    if (body && !variables_read_file(body, "vars_body", entries, error))
        return fail_as(error, ERR_VARIABLE);
    FetchRules rules = {"vars_uri", MAX_RFS_FILE_BYTES, ERR_VARS_TOO_BIG, ERR_VARS_URI};
    g_autofree char *content = uri ? fetch_text(config, uri, rules, error) : NULL;
    if (uri && !content)
        return false;
    if (content && !variables_read_file(content, rules.field, entries, error))
        return fail_as(error, ERR_VARS_FILE);
    json_put_text(texts, "vars_body", body);
    json_put_text(texts, "vars_uri_content", content);
    return check_distinct(entries, error);
}

bool rfs_read_revision(const Config *config, json_t *args, GError **error)
{
    return read_template(config, args, error) && read_variables(config, args, args, error);
}

static bool read_account_list(const Config *config, json_t *targets, GError **error)
{
    if (json_field(targets, "domain_ids"))
        return fail(error, ERR_INVALID, "give domain_ids or domain_ids_uri, not both");
    FetchRules rules = {"domain_ids_uri", MAX_RFS_ACCOUNTS_BYTES, ERR_TOO_LONG, ERR_INVALID};
    g_autofree char *text = fetch_text(config, json_text(targets, rules.field), rules, error);
    g_autoptr(json_t) origins = text ? account_list_parse(text, rules.field, error) : NULL;
    if (origins)
        account_list_add_to_targets(origins, targets);
    return origins != NULL;
}

bool rfs_read_targets(const Config *config, json_t *args, GError **error)
{
    json_t *targets = json_field(args, "deployment_targets");
    const json_t *overrides = json_field(args, "var_overrides");
    /* Stackfan's own deploy takes regions alone for "every account there". */
    if (!json_field(targets, "domain_ids") && !json_field(targets, "domain_ids_uri") &&
        !json_field(targets, "organizational_unit_ids"))
        return fail(
            error, ERR_MISSING,
            "deployment_targets needs domain_ids, domain_ids_uri or organizational_unit_ids");
    return (!json_field(targets, "domain_ids_uri") || read_account_list(config, targets, error)) &&
           (!overrides || read_variables(config, overrides, args, error));
}
