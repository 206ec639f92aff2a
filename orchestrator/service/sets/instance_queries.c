#include "service/sets/instance_queries.h"

#include "service/sets/draft.h"
#include "service/sets/states.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/instances.h"
#include "store/plans.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "template/variables.h"

static json_t *list_as(Call *call, const SetListRequest *request, const char *key, ItemView view,
                       GError **error)
{
    static const char *const names[] = {"region", "stack_domain_id", NULL};
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !listing_read(&listing, &request->list, names, NULL, error))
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

json_t *instance_service_list(Call *call, const SetListRequest *request, GError **error)
{
    return list_as(call, request, "stack_instances", plain_view, error);
}

json_t *instance_service_list_outputs(Call *call, const SetListRequest *request, GError **error)
{
    return list_as(call, request, "instances", outputs_view, error);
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

json_t *instance_service_show(Call *call, const InstanceAddress *request, GError **error)
{
    g_auto(GStrv) address = g_regex_split_simple("/|%2F", request->address, G_REGEX_CASELESS, 0);
    if (g_strv_length(address) != 2)
        return fail_null(error, ERR_INVALID, "stack_instance_addr must be REGION/ACCOUNT");
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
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

static json_t *view_drift(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    const Task *task = record;
    json_t *view = json_pack("{ss ss ss so}", "stack_domain_id", task->account_id, "account_name",
                             task->account_name, "region", task->region, "changes",
                             plans_changes(call->store, task->id));
    view_put_time(view, "time", task->end_time);
    return view;
}

json_t *instance_service_list_drift(Call *call, const SetListRequest *request, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !listing_read(&listing, &request->list, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, "drift",
                        tasks_drifted(call->store, set->id, listing.filter, listing.page),
                        view_drift, call, set);
}
