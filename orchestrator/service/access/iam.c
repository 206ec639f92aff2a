#include "service/access/iam.h"

#include "service/stacks/projects.h"
#include "service/views/answers.h"
#include "service/views/views.h"
#include "store/projects.h"
#include "support/list.h"
#include "support/text.h"

static json_t *view_domain(const Call *call, const char *account_id)
{
    return json_pack("{ss ss}", "id", account_id, "name", org_account(call->org, account_id)->name);
}

json_t *iam_create_token(Call *call, const LoginRequest *request, GError **error)
{

    g_autoptr(Login) login = access_service_log_in(call, request, error);
    if (!login)
        return NULL;
    const Principal *user = login->principal;
    g_autoptr(json_t) domain = view_domain(call, user->account_id);
    g_autofree char *label = g_strconcat("user:", user->name, NULL);
    g_autofree char *user_id = derived_id(user->account_id, label);
    json_t *token =
        json_pack("{s[s] s[] s[] s{ss ss sO}}", "methods", "password", "roles", "catalog", "user",
                  "id", user_id, "name", user->name, "domain", domain);
    view_put_time(token, "issued_at", now_ms());
    view_put_time(token, "expires_at", login->expire_time);
    /* A scope is echoed, and narrows nothing: stack sets belong to an account, not a project. */
    const json_t *project = request->project;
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

json_t *iam_list_projects(Call *call, const char *only_region, GError **error G_GNUC_UNUSED)
{
    const char *account_id = call->caller.account_id;
    const char *name = text_or(only_region, "");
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

json_t *iam_list_domains(Call *call, GError **error G_GNUC_UNUSED)
{
    json_t *domain = view_domain(call, call->caller.account_id);
    json_object_update_new(domain, json_pack("{sb ss}", "enabled", true, "description", ""));
    return json_pack("{s[o] s{}}", "domains", domain, "links");
}
