#include "service/sets/instance_queries.h"

#include "service/access/sieve.h"
#include "service/sets/draft.h"
#include "service/sets/states.h"
#include "service/views/fact_views.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/drift_findings.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/text.h"
#include "template/sent_texts.h"
#include "template/variables.h"

static json_t *list_as(Call *call, const SetListRequest *request, const char *key, ItemView view,
                       GError **error)
{
    static const char *const names[] = {"region", "stack_domain_id", NULL};
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !listing_read(&listing, &request->list, names, NULL, error))
        return NULL;
    g_auto(FactReader) reader = fact_reader_new(call, set);
    Sieve sieve = sieve_new(call, set, listing.page, sieve_shows_instance);
    while (sieve_pour(&sieve, instances_list(call->store, set->id, listing.filter, sieve.page)))
        continue;
    return listing_view(&listing, key, sieve.kept, view, call, &reader);
}

static json_t *plain_view(Call *call G_GNUC_UNUSED, const void *reader, const void *instance)
{
    return view_instance((FactReader *)reader, instance);
}

static json_t *outputs_view(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    const Instance *instance = record;
    /* Damaged outputs are listed as none. Showing the instance says why. */
    OVERLOOK_DAMAGE(call->store);
    return json_pack("{ss ss ss ss so*}", "stack_domain_id", instance->account_id, "account_name",
                     view_account_name(call, instance->account_id, instance->account_name),
                     "region", instance->region, "status", INSTANCE_STATUS_NAMES[instance->status],
                     "outputs", stacks_outputs(call->store, instance->stack.id));
}

json_t *instance_service_list(Call *call, const SetListRequest *request, GError **error)
{
    return list_as(call, request, "stack_instances", plain_view, error);
}

json_t *instance_service_list_outputs(Call *call, const SetListRequest *request, GError **error)
{
    return list_as(call, request, "instances", outputs_view, error);
}

static json_t *view_var_overrides(const Call *call, const Instance *instance, const Draft *draft)
{
    g_autofree char *reader = call_sender(call);
    json_t *view =
        sent_texts_view(instance->override_texts, instance->overrides, draft->template, reader);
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
    g_auto(FactReader) reader = fact_reader_new(call, set);
    json_t *view = view_instance(&reader, instance);
    if (json_object_size(instance->overrides))
        json_object_set_new(view, "var_overrides", view_var_overrides(call, instance, draft));
    json_object_set_new(view, "overrides", variables_masked(instance->overrides, draft->template));
    if (call_check_action(call, "rf:stackSet:listOutputs", NULL))
        json_object_set_new(view, "outputs", stacks_outputs(call->store, instance->stack.id));
    if (call_check_action(call, "rf:stackSet:listLogs", NULL))
        json_object_set_new(view, "stack_events", stacks_events(call->store, instance->stack.id));
    return view;
}

/* Says what has become of a finding. */
static void put_outcome(json_t *view, Call *call, const StackSet *set, const Task *finding)
{
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Instance) instance = instances_find_briefly(call->store, set->id, PLACE_OF(finding));
    g_autofree char *repair = drift_findings_next_job(call->store, set->id, finding, TASK_COMPLETE);
    g_autofree char *clean_check = drift_findings_next_clean_check(call->store, set->id, finding);
    bool is_open = !repair && !clean_check && instance && instance->stack.drifted;
    g_autofree char *failure =
        is_open ? drift_findings_next_job(call->store, set->id, finding, TASK_FAILED) : NULL;
    json_put_text(view, "outcome",
                  failure                  ? "repair_failed"
                  : is_open                ? "open"
                  : repair && !clean_check ? "repaired"
                                           : "gone");
    json_put_text(view, "outcome_operation_id", text_or(clean_check, text_or(repair, failure)));
}

static json_t *view_drift(Call *call, const void *set, const void *record)
{
    const Task *task = record;
    json_t *view =
        json_pack("{ss ss ss so}", "stack_domain_id", task->account_id, "account_name",
                  view_account_name(call, task->account_id, task->account_name), "region",
                  task->region, "changes", plans_changes(call->store, task->id));
    view_put_time(view, "time", task->end_time);
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Operation) check = operations_get_by_id(call->store, task->operation_id);
    json_put_text(view, "stack_set_operation_id", check ? check->uuid : NULL);
    put_outcome(view, call, set, task);
    return view;
}

json_t *instance_service_list_drift(Call *call, const SetListRequest *request, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !listing_read(&listing, &request->list, NULL, NULL, error))
        return NULL;
    Sieve sieve = sieve_new(call, set, listing.page, sieve_shows_task);
    while (sieve_pour(&sieve, tasks_drifted(call->store, set->id, listing.filter, sieve.page)))
        continue;
    return listing_view(&listing, "drift", sieve.kept, view_drift, call, set);
}
