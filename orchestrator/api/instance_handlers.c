#include "api/handlers.h"

#include "api/views.h"
#include "service/deletions.h"
#include "service/deployments.h"
#include "service/draft.h"
#include "service/states.h"
#include "store/instances.h"
#include "store/stacks.h"
#include "support/list.h"
#include "template/variables.h"

static json_t *create_instances(Call *call, const json_t *args, GError **error)
{
    return handler_operation_started(deployment_service_start(call, ACTION_CREATE, args, error));
}

static json_t *update_instances(Call *call, const json_t *args, GError **error)
{
    return handler_operation_started(deployment_service_start(call, ACTION_UPDATE, args, error));
}

static json_t *delete_instances(Call *call, const json_t *args, GError **error)
{
    return handler_operation_started(deletion_service_start(call, args, error));
}

static json_t *preview_deletion(Call *call, const json_t *args, GError **error)
{
    g_autoptr(DeletionPreview) preview = deletion_service_preview(call, args, error);
    return preview ? view_deletion_preview(preview) : NULL;
}

typedef json_t *(*InstanceView)(Call *call, const StackSet *set, const Instance *instance);

static json_t *list_as(Call *call, const json_t *args, const char *key, InstanceView view,
                       GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set)
        return NULL;
    Page page = page_requested(args);
    g_autoptr(GPtrArray) instances =
        instances_list(call->store, set->id, filter_requested(args, "status"), page);
    json_t *items = json_array();
    Id last = 0;
    FOR_EACH (const Instance, instance, instances) {
        json_array_append_new(items, view(call, set, instance));
        last = instance->id;
    }
    return view_page(key, items, page, last);
}

static json_t *plain_view(Call *call G_GNUC_UNUSED, const StackSet *set, const Instance *instance)
{
    return view_instance(set, instance);
}

static json_t *outputs_view(Call *call, const StackSet *set G_GNUC_UNUSED, const Instance *instance)
{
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

static json_t *show_instance(Call *call, const json_t *args, GError **error)
{
    g_auto(GStrv) address = g_strsplit(json_text(args, "stack_instance_addr"), "/", 2);
    if (!address[1])
        return fail_null(error, ERR_INVALID, "stack_instance_addr must be REGION/ACCOUNT");
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    g_autoptr(Instance) instance =
        set ? instance_service_find(call, set, (Place){address[1], address[0]}, error) : NULL;
    g_autoptr(Draft) draft = instance ? draft_latest(call, set, error) : NULL;
    if (!draft)
        return NULL;
    json_t *view = view_instance(set, instance);
    json_object_set_new(view, "overrides", variables_masked(instance->overrides, draft->template));
    json_object_set_new(view, "outputs", stacks_outputs(call->store, instance->stack.id));
    json_object_set_new(view, "stack_events", stacks_events(call->store, instance->stack.id));
    return view;
}

static json_t *pull_state(Call *call, const json_t *args, GError **error)
{
    bool retained = false;
    g_autofree char *state = state_service_pull(call, args, &retained, error);
    return state ? json_pack("{ss sb}", "state", state, "retained", retained) : NULL;
}

static json_t *push_state(Call *call, const json_t *args, GError **error)
{
    g_autoptr(Instance) instance = state_service_push(call, args, error);
    g_autoptr(StackSet) set = instance ? call_find_set(call, args, error) : NULL;
    return set ? view_instance(set, instance) : NULL;
}

const Handler INSTANCE_HANDLERS[] = {
    {"CreateStackInstance", create_instances, false},
    {"UpdateStackInstances", update_instances, false},
    {"DeleteStackInstance", delete_instances, false},
    {"PreviewDeletion", preview_deletion, false},
    {"PushState", push_state, false},
    {"PullState", pull_state, false},
    {"ListStackInstances", list_instances, true},
    {"ShowStackInstance", show_instance, true},
    {"ListOutputs", list_outputs, true},
    {NULL, NULL, false},
};
