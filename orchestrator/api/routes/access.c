#include "api/routes/handlers.h"

#include "api/openapi.h"
#include "service/access/access.h"
#include "service/stacks/projects.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/credentials.h"
#include "store/projects.h"
#include "support/list.h"

static json_t *view_credential(Call *call G_GNUC_UNUSED, const void *owner G_GNUC_UNUSED,
                               const void *record)
{
    const Credential *credential = record;
    json_t *view = json_pack(
        "{ss ss sO sO ss*}", credential->kind == CREDENTIAL_KEY ? "access_key" : "user_name",
        credential->name, "account_id", credential->account_id, "allow", credential->allow, "deny",
        credential->deny, "description", credential->description);
    view_put_time(view, "create_time", credential->create_time);
    view_put_time(view, "revoke_time", credential->revoke_time);
    return view;
}

static json_t *create_credential(Call *call, CredentialKind kind, const json_t *args,
                                 GError **error)
{
    g_autoptr(json_t) document = openapi_load();
    g_autoptr(GPtrArray) actions = openapi_actions(document);
    g_autoptr(Credential) credential = access_service_create(call, kind, args, actions, error);
    json_t *view = credential ? view_credential(call, NULL, credential) : NULL;
    if (credential && kind == CREDENTIAL_KEY)
        json_put_text(view, "secret_key", credential->secret);
    return view;
}

static json_t *list_credentials(Call *call, CredentialKind kind, const json_t *args, GError **error)
{
    g_auto(Listing) listing = {0};
    if (!listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, kind == CREDENTIAL_KEY ? "keys" : "users",
                        credentials_list(call->store, kind, listing.page), view_credential, call,
                        NULL);
}

static json_t *create_key(Call *call, const json_t *args, GError **error)
{
    return create_credential(call, CREDENTIAL_KEY, args, error);
}

static json_t *create_user(Call *call, const json_t *args, GError **error)
{
    return create_credential(call, CREDENTIAL_USER, args, error);
}

static json_t *list_keys(Call *call, const json_t *args, GError **error)
{
    return list_credentials(call, CREDENTIAL_KEY, args, error);
}

static json_t *list_users(Call *call, const json_t *args, GError **error)
{
    return list_credentials(call, CREDENTIAL_USER, args, error);
}

static json_t *revoke_key(Call *call, const json_t *args, GError **error)
{
    return access_service_revoke(call, CREDENTIAL_KEY, args, error) ? json_object() : NULL;
}

static json_t *revoke_user(Call *call, const json_t *args, GError **error)
{
    return access_service_revoke(call, CREDENTIAL_USER, args, error) ? json_object() : NULL;
}

static json_t *view_domain(const Call *call, const char *account_id)
{
    return json_pack("{ss ss}", "id", account_id, "name", org_account(call->org, account_id)->name);
}

static json_t *create_token(Call *call, const json_t *args, GError **error)
{
    const json_t *auth = json_field(args, "auth");
    g_autoptr(Login) login = access_service_log_in(
        call, json_field(json_field(json_field(auth, "identity"), "password"), "user"), error);
    if (!login)
        return NULL;
    const Credential *user = login->user;
    g_autoptr(json_t) domain = view_domain(call, user->account_id);
    g_autofree char *label = g_strconcat("user:", user->name, NULL);
    g_autofree char *user_id = derived_id(user->account_id, label);
    json_t *token =
        json_pack("{s[s] s[] s[] s{ss ss sO}}", "methods", "password", "roles", "catalog", "user",
                  "id", user_id, "name", user->name, "domain", domain);
    view_put_time(token, "issued_at", now_ms());
    view_put_time(token, "expires_at", login->expire_time);
    /* A scope is echoed, and narrows nothing: stack sets belong to an account, not a project. */
    const json_t *project = json_field(json_field(auth, "scope"), "project");
    const char *region = json_text_or(project, "name", "");
    g_autofree char *project_id =
        project ? project_hand_out(call, (Place){user->account_id, region}) : NULL;
    if (project)
        json_object_set_new(token, "project",
                            json_pack("{ss ss sO}", "id", json_text_or(project, "id", project_id),
                                      "name", region, "domain", domain));
    else
        json_object_set(token, "domain", domain);
    return json_pack("{so s{ss}}", "token", token, ANSWER_HEADERS, "X-Subject-Token", login->token);
}

static json_t *revoke_token(Call *call, const json_t *args, GError **error)
{
    return access_service_log_out(call, json_text(args, "X-Subject-Token"), error) ? json_object()
                                                                                   : NULL;
}

static json_t *list_projects(Call *call, const json_t *args, GError **error G_GNUC_UNUSED)
{
    const char *account_id = call->caller.account_id;
    const char *name = json_text_or(args, "name", "");
    g_autoptr(GPtrArray) regions = *name ? strings_new() : projects_in_use(call->store, account_id);
    if (*name)
        strings_add(regions, name);
    json_t *projects = json_array();
    FOR_EACH (const char, region, regions) {
        g_autofree char *id = project_hand_out(call, (Place){account_id, region});
        json_array_append_new(projects,
                              json_pack("{ss ss ss ss sb sb ss}", "id", id, "name", region,
                                        "domain_id", account_id, "parent_id", account_id, "enabled",
                                        true, "is_domain", false, "description", ""));
    }
    return json_pack("{so s{}}", "projects", projects, "links");
}

static json_t *list_domains(Call *call, const json_t *args G_GNUC_UNUSED,
                            GError **error G_GNUC_UNUSED)
{
    json_t *domain = view_domain(call, call->caller.account_id);
    json_object_update_new(domain, json_pack("{sb ss}", "enabled", true, "description", ""));
    return json_pack("{s[o] s{}}", "domains", domain, "links");
}

static json_t *view_audit_entry(Call *call G_GNUC_UNUSED, const void *owner G_GNUC_UNUSED,
                                const void *record)
{
    const AuditEntry *entry = record;
    const char *const fields[][2] = {{"principal", entry->principal},
                                     {"account_id", entry->account_id},
                                     {"call_identity", entry->call_identity},
                                     {"action", entry->action},
                                     {"resource", entry->resource},
                                     {"request_id", entry->request_id},
                                     {"source", entry->source},
                                     {"result", entry->result},
                                     {"detail", entry->detail},
                                     {"note", entry->note}};
    json_t *view = json_object();
    view_put_time(view, "time", entry->time);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_put_text(view, fields[i][0], fields[i][1]);
    return view;
}

static json_t *list_audit(Call *call, const json_t *args, GError **error)
{
    g_autoptr(GDateTime) since = json_text(args, "since")
                                     ? g_date_time_new_from_iso8601(json_text(args, "since"), NULL)
                                     : NULL;
    if (json_text(args, "since") && !since)
        return fail_null(error, ERR_INVALID, "since must be a time such as 2026-01-02T03:04:05Z");
    /* Only the management account sees other accounts' entries. */
    const char *own = call->caller.account_id;
    const char *account_id = json_text(args, "account_id");
    bool sees_all = g_str_equal(own, call->org->management_id);
    if (!sees_all && account_id && !g_str_equal(account_id, own))
        return fail_null(error, ERR_DENIED,
                         "only the management account may list another account's audit entries");
    g_auto(Listing) listing = {0};
    if (!listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    AuditEntry like = {.time = since ? g_date_time_to_unix(since) * 1000 : 0,
                       .account_id = (char *)(sees_all ? account_id : own),
                       .principal = (char *)json_text(args, "principal"),
                       .action = (char *)json_text(args, "action"),
                       .resource = (char *)json_text(args, "resource"),
                       .result = (char *)json_text(args, "result")};
    return listing_view(&listing, "entries", audit_list(call->store, &like, listing.page),
                        view_audit_entry, call, NULL);
}

const Handler ACCESS_HANDLERS[] = {
    {"CreateKey", create_key, ORG_KNOWN},      {"ListKeys", list_keys, ORG_LAST},
    {"RevokeKey", revoke_key, ORG_LAST},       {"CreateUser", create_user, ORG_KNOWN},
    {"ListUsers", list_users, ORG_LAST},       {"RevokeUser", revoke_user, ORG_LAST},
    {"CreateToken", create_token, ORG_KNOWN},  {"RevokeToken", revoke_token, ORG_LAST},
    {"ListProjects", list_projects, ORG_LAST}, {"ListDomains", list_domains, ORG_LAST},
    {"ListAudit", list_audit, ORG_LAST},       {0},
};
