#include "api/handlers.h"

#include "api/views.h"
#include "scheduler/scope.h"
#include "service/deployments.h"
#include "service/draft.h"
#include "service/sets.h"
#include "store/instances.h"
#include "store/sets.h"
#include "support/list.h"
#include "template/variables.h"

static json_t *show_organization(Call *call, const json_t *args G_GNUC_UNUSED, GError **error)
{
    return identity_require_management(call->org, &call->caller, "see the organization", error)
               ? view_org(call->org)
               : NULL;
}

static json_t *create_set(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = set_service_create(call, args, error);
    return set ? json_pack("{ss}", "stack_set_id", set->uuid) : NULL;
}

static json_t *update_set(Call *call, const json_t *args, GError **error)
{
    return set_service_update(call, args, error) ? json_object() : NULL;
}

static json_t *delete_set(Call *call, const json_t *args, GError **error)
{
    return set_service_delete(call, args, error) ? json_object() : NULL;
}

static json_t *deploy_set(Call *call, const json_t *args, GError **error)
{
    return handler_operation_started(deployment_service_start(call, ACTION_DEPLOY, args, error));
}

static json_t *list_sets(Call *call, const json_t *args, GError **error G_GNUC_UNUSED)
{
    Page page = page_requested(args);
    g_autoptr(GPtrArray) sets =
        sets_list(call->store, call->caller.owner_id, call_is_delegated(call), page);
    json_t *items = json_array();
    Id last = 0;
    FOR_EACH (const StackSet, set, sets) {
        json_array_append_new(items, view_set(set));
        json_put_int(json_array_get(items, set_index), "instance_count",
                     instances_count(call->store, set->id));
        last = set->id;
    }
    return view_page("stack_sets", items, page, last);
}

static json_t *show_set(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    g_autoptr(Draft) draft = set ? draft_latest(call, set, error) : NULL;
    if (!draft)
        return NULL;
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(GPtrArray) units = scope_unit_ids(scope);
    g_autoptr(GPtrArray) regions = scope_regions(scope);
    json_t *view = view_set(set);
    json_object_update(view, set->agencies);
    json_object_update_new(
        view, json_pack("{s{sb} so so sO sb sO so ss si}", "managed_operation",
                        "enable_parallel_operation", set->parallel_operations,
                        "organizational_unit_ids", json_from_strings(units), "regions",
                        json_from_strings(regions), "scope", set->scope, "enable_auto_rollback",
                        set->auto_rollback, "default_operation_preferences", set->preferences,
                        "variables", variables_masked(draft->revision->variables, draft->template),
                        "template_digest", draft->revision->template_digest, "instance_count",
                        instances_count(call->store, set->id)));
    g_autofree char *body = variables_masked_tfvars(draft->revision->variables, draft->template);
    json_put_text(view, "vars_body", body);
    if (set->job_timeout)
        json_put_int(view, "job_timeout_seconds", set->job_timeout);
    return view;
}

const Handler SET_HANDLERS[] = {
    {"ShowOrganization", show_organization, false}, {"CreateStackSet", create_set, false},
    {"UpdateStackSet", update_set, false},          {"DeleteStackSet", delete_set, false},
    {"DeployStackSet", deploy_set, false},          {"ListStackSets", list_sets, true},
    {"ShowStackSetMetadata", show_set, true},       {NULL, NULL, false},
};
