#include "api/routes/handlers.h"

#include "service/operations/deletions.h"
#include "service/operations/deployments.h"
#include "service/sets/draft.h"
#include "service/sets/states.h"
#include "service/stacks/rfs_inputs.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/instances.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "support/list.h"
#include "template/variables.h"

static json_t *create_instances(Call *call, const json_t *args, GError **error)
{
    return deployment_service_start(call, KIND_CREATE, args, error);
}

static json_t *update_instances(Call *call, const json_t *args, GError **error)
{
    return deployment_service_start(call, KIND_UPDATE, args, error);
}

static json_t *from_rfs(Call *call, const json_t *args,
                        json_t *(*handle)(Call *, const json_t *, GError **), GError **error)
{
    g_autoptr(json_t) own = json_deep_copy(args);
    return call_check_visible(call, args, error) && rfs_read_targets(call->home->config, own, error)
               ? handle(call, own, error)
               : NULL;
}

static json_t *create_rfs_instances(Call *call, const json_t *args, GError **error)
{
    return from_rfs(call, args, create_instances, error);
}

static json_t *update_rfs_instances(Call *call, const json_t *args, GError **error)
{
    return from_rfs(call, args, update_instances, error);
}

static json_t *delete_rfs_instances(Call *call, const json_t *args, GError **error)
{
    return from_rfs(call, args, deletion_service_start, error);
}

static json_t *preview_deletion(Call *call, const json_t *args, GError **error)
{
    g_autoptr(DeletionPreview) preview = deletion_service_preview(call, args, error);
    return preview ? view_deletion_preview(preview) : NULL;
}

static json_t *list_as(Call *call, const json_t *args, const char *key, ItemView view,
                       GError **error)
{
    static const char *const names[] = {"region", "stack_domain_id", NULL};
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set || !listing_read(&listing, args, names, NULL, error))
        return NULL;
    return listing_view(&listing, key,
                        instances_list(call->store, set->id, listing.filter, listing.page), view,
                        call, set);
}

static json_t *plain_view(Call *call G_GNUC_UNUSED, const void *set, const void *instance)
{
    return view_instance(set, instance);
}

static json_t *outputs_view(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    const Instance *instance = record;
    /* Damaged outputs are listed as none. Showing the instance says why. */
    OVERLOOK_DAMAGE(call->store);
    return json_pack("{ss ss ss ss so*}", "stack_domain_id", instance->account_id, "account_name",
                     instance->account_name, "region", instance->region, "status",
                     INSTANCE_STATUS_NAMES[instance->status], "outputs",
                     stacks_outputs(call->store, instance->stack.id));
}

static json_t *list_instances(Call *call, const json_t *args, GError **error)
{
    return list_as(call, args, "stack_instances", plain_view, error);
}

static json_t *list_outputs(Call *call, const json_t *args, GError **error)
{
    return list_as(call, args, "instances", outputs_view, error);
}

static json_t *view_var_overrides(const Instance *instance, const Draft *draft)
{
    json_t *view =
        variables_masked_texts(instance->overrides, instance->override_texts, draft->template);
    json_t *inherited = json_array();
    JSON_EACH_FIELD (name, value, draft->revision->variables)
        if (!json_object_get(instance->overrides, name))
            json_array_append_new(inherited, json_string(name));
    json_object_set_new(view, "use_stack_set_vars", inherited);
    return view;
}

static json_t *show_instance(Call *call, const json_t *args, GError **error)
{
    g_auto(GStrv) address =
        g_regex_split_simple("/|%2F", json_text(args, "stack_instance_addr"), G_REGEX_CASELESS, 0);
    if (g_strv_length(address) != 2)
        return fail_null(error, ERR_INVALID, "stack_instance_addr must be REGION/ACCOUNT");
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    g_autoptr(Instance) instance =
        set ? instance_service_find(call, set, (Place){address[1], address[0]}, error) : NULL;
    g_autoptr(Draft) draft = instance ? draft_latest(call, set, error) : NULL;
    if (!draft)
        return NULL;
    json_t *view = view_instance(set, instance);
    if (json_object_size(instance->overrides))
        json_object_set_new(view, "var_overrides", view_var_overrides(instance, draft));
    json_object_set_new(view, "overrides", variables_masked(instance->overrides, draft->template));
    if (call_check_action(call, "rf:stackSet:listOutputs", NULL))
        json_object_set_new(view, "outputs", stacks_outputs(call->store, instance->stack.id));
    if (call_check_action(call, "rf:stackSet:listLogs", NULL))
        json_object_set_new(view, "stack_events", stacks_events(call->store, instance->stack.id));
    return view;
}

static json_t *pull_state(Call *call, const json_t *args, GError **error)
{
    bool retained = false;
    g_autofree char *state = state_service_pull(call, args, &retained, error);
    return state ? json_pack("{ss sb}", "state", state, "retained", retained) : NULL;
}

static json_t *version_view(Call *call G_GNUC_UNUSED, const void *owner G_GNUC_UNUSED,
                            const void *record)
{
    const StateVersion *version = record;
    return json_pack("{sI so sI si}", "state_version", (json_int_t)version->number, "create_time",
                     view_time(version->create_time), "serial", (json_int_t)version->serial,
                     "resource_count", version->resource_count);
}

static json_t *list_state_versions(Call *call, const json_t *args, GError **error)
{
    bool retained = false;
    g_auto(Listing) listing = {0};
    Id stack_id = state_service_find_stack(call, args, &retained, error);
    if (!stack_id || !listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, "state_versions",
                        stacks_state_versions(call->store, stack_id, listing.page), version_view,
                        call, NULL);
}

const Handler INSTANCE_HANDLERS[] = {
    {"CreateStackInstance", create_rfs_instances, ORG_FRESH},
    {"UpdateStackInstances", update_rfs_instances, ORG_FRESH},
    {"DeleteStackInstance", delete_rfs_instances, ORG_FRESH},
    {"DeleteStackInstanceDeprecated", delete_rfs_instances, ORG_FRESH},
    {"CreateInstances", create_instances, ORG_FRESH},
    {"UpdateInstances", update_instances, ORG_FRESH},
    {"DeleteInstances", deletion_service_start, ORG_FRESH},
    {"PreviewDeletion", preview_deletion, ORG_FRESH},
    {"PushState", state_service_push, ORG_FRESH},
    {"PullState", pull_state, ORG_KNOWN},
    {"ListStateVersions", list_state_versions, ORG_KNOWN},
    {"ListStackInstances", list_instances, ORG_LAST},
    {"ShowStackInstance", show_instance, ORG_LAST},
    {"ListOutputs", list_outputs, ORG_LAST},
    {0},
};
