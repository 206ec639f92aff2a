#include "service/views/fact_views.h"

#include "service/views/restriction_views.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "store/sqlite/damage.h"
#include "store/tasks.h"

FactReader fact_reader_new(Call *call, const StackSet *set)
{
    OVERLOOK_DAMAGE(call->store);
    return (FactReader){
        call, set, scope_from_json(set->scope),
        operations_unfinished(call->store, set->id, (ListFilter){0}),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)operation_free)};
}

void fact_reader_clear(FactReader *reader)
{
    scope_free(reader->scope);
    g_ptr_array_unref(reader->unfinished);
    g_hash_table_unref(reader->operations);
}

Facts fact_reader_read(FactReader *reader, Place place, const Instance *instance)
{
    OVERLOOK_DAMAGE(reader->call->store);
    return facts_of(call_ledger(reader->call), reader->set, reader->unfinished, place, instance);
}

const Operation *fact_reader_operation(FactReader *reader, Id operation_id)
{
    Operation *operation = g_hash_table_lookup(reader->operations, &operation_id);
    if (operation || !operation_id)
        return operation;
    OVERLOOK_DAMAGE(reader->call->store);
    operation = operations_get_by_id(reader->call->store, operation_id);
    if (operation)
        g_hash_table_insert(reader->operations, &operation->id, operation);
    return operation;
}

Task *fact_reader_task(FactReader *reader, const Instance *instance, Id operation_id)
{
    OVERLOOK_DAMAGE(reader->call->store);
    return operation_id ? tasks_find(reader->call->store, operation_id, PLACE_OF(instance)) : NULL;
}

const char *fact_reader_failure(const FactReader *reader, const Instance *instance,
                                const Task *task)
{
    if (reader->set->damage || instance->damage)
        return instance->damage ? instance->damage : reader->set->damage;
    /* The message of an INOPERABLE instance can be newer than its task's. */
    return task && task->reason && instance->status != INSTANCE_INOPERABLE
               ? task->reason
               : instance->status_message;
}

bool fact_reader_repair_failed(FactReader *reader, const Instance *instance)
{
    const Operation *failed = fact_reader_operation(reader, instance->failed_operation_id);
    return instance->stack.drifted && failed && failed->kind == KIND_REPAIR;
}

static const char *uuid_of(FactReader *reader, Id operation_id)
{
    const Operation *operation = fact_reader_operation(reader, operation_id);
    return operation ? operation->uuid : NULL;
}

/* A reason can hold a provider's words, so it needs the permission that status_message needs. */
static json_t *view_failure(FactReader *reader, Id operation_id, gint64 time, const char *reason)
{
    bool may_read = call_check_action(reader->call, "rf:stackSet:listInstances", NULL) ||
                    call_check_action(reader->call, "rf:stackSet:showInstance", NULL);
    json_t *view = json_pack("{ss* so*}", "stack_set_operation_id", uuid_of(reader, operation_id),
                             "time", view_time(time));
    json_put_text(view, "reason", may_read ? reason : NULL);
    return view;
}

static void put_failures(json_t *view, FactReader *reader, const Instance *instance,
                         const Facts *facts)
{
    const Stack *stack = &instance->stack;
    g_autoptr(Task) failed = fact_reader_task(reader, instance, instance->failed_operation_id);
    g_autoptr(Task) check = fact_reader_task(reader, instance, stack->failed_check_id);
    if (facts->failed)
        json_object_set_new(view, "failure",
                            view_failure(reader, instance->failed_operation_id,
                                         failed ? failed->end_time : 0,
                                         fact_reader_failure(reader, instance, failed)));
    if (stack->failed_check_id)
        json_object_set_new(view, "check_failure",
                            view_failure(reader, stack->failed_check_id, stack->failed_check_time,
                                         check ? check->reason : NULL));
    if (fact_reader_repair_failed(reader, instance))
        json_object_set_new(view, "repair_failed", json_true());
}

static void put_restrictions(json_t *view, const FactReader *reader, Place place)
{
    Ledger *ledger = call_ledger(reader->call);
    Restrictions all = ledger->restrictions(ledger, reader->set, place);
    json_object_set_new(view, "freeze", view_restriction_briefly(all.freeze));
    json_object_set_new(view, "exemption", view_restriction_briefly(all.exemption));
    json_object_set_new(view, "checkout", view_restriction_briefly(all.checkout));
}

json_t *view_facts(FactReader *reader, Place place, const Instance *instance, const Facts *facts)
{
    const Account *account = org_account(reader->call->org, place.account_id);
    json_t *view = json_pack(
        "{ss ss ss ss ss ss}", "state", INSTANCE_STATE_NAMES[facts_state(facts)], "last_job",
        LAST_JOB_NAMES[instance ? instance->last_job : LAST_JOB_NONE], "inputs",
        !facts->deployed ? "none"
        : facts->behind  ? "behind"
                         : "current",
        "drift", DRIFT_FACT_NAMES[facts->drift], "activity", ACTIVITY_NAMES[facts->activity],
        "account_status", facts->inactivity ? facts->inactivity : "active");
    if (!account || !scope_covers(reader->scope, account, place.region))
        json_object_set_new(view, "out_of_scope", json_true());
    put_restrictions(view, reader, place);
    if (!instance)
        return view;
    json_put_text(view, "catch_up_operation_id", uuid_of(reader, instance->catch_up_id));
    json_put_text(view, "known_drift_operation_id",
                  uuid_of(reader, instance->stack.known_drift_id));
    if (instance->stack.adopted)
        json_object_set_new(view, "adopted", json_true());
    if (instance->region_disabled)
        json_object_set_new(view, "region_disabled", json_true());
    json_t *reasons = facts->behind ? json_array() : NULL;
    for (int bit = 0; BEHIND_NAMES[bit]; bit++)
        if (facts->behind >> bit & 1)
            json_array_append_new(reasons, json_string(BEHIND_NAMES[bit]));
    json_object_set_new(view, "behind_in", reasons);
    json_put_text(view, "last_job_operation_id", uuid_of(reader, instance->last_job_operation_id));
    json_put_text(view, "activity_operation_id", facts->holder ? facts->holder->uuid : NULL);
    put_failures(view, reader, instance, facts);
    return view;
}

json_t *view_instance(FactReader *reader, const Instance *instance)
{
    static const char *const drift_statuses[] = {[DRIFT_NEVER_CHECKED] = "not_checked",
                                                 [DRIFT_REPAIRED] = "clean",
                                                 [DRIFT_CLEAN] = "clean",
                                                 [DRIFT_FOUND] = "drifted",
                                                 [DRIFT_CHECK_FAILED] = "check_failed"};
    const StackSet *set = reader->set;
    Facts facts = fact_reader_read(reader, PLACE_OF(instance), instance);
    json_t *view = json_pack(
        "{ss ss ss ss ss ss* ss ss* ss so si}", "stack_set_id", set->uuid, "stack_set_name",
        set->name, "stack_domain_id", instance->account_id, "region", instance->region, "status",
        INSTANCE_STATUS_NAMES[instance->status], "status_message",
        instance->damage ? instance->damage : instance->status_message, "stack_id",
        instance->stack.uuid, "latest_stack_set_operation_id", instance->latest_operation_uuid,
        "account_name",
        view_account_name(reader->call, instance->account_id, instance->account_name), "revision",
        facts.deployed ? json_integer(instance->stack.good_revision) : json_null(),
        "resource_count", instance->stack.resource_count);
    json_object_set_new(view, "behind", json_boolean(!facts.deployed || facts.behind));
    json_put_text(view, "drift_status", drift_statuses[facts.drift]);
    view_put_time(view, "drift_check_time", instance->stack.drift_check_time);
    json_object_set_new(view, "facts", view_facts(reader, PLACE_OF(instance), instance, &facts));
    g_autofree char *name = stack_name(&instance->stack);
    json_put_text(view, "stack_name", name);
    view_put_time(view, "create_time", instance->create_time);
    view_put_time(view, "update_time", instance->update_time);
    return view;
}

static void add_check_times(FactCounts *counts, gint64 oldest, gint64 newest)
{
    counts->newest_check = MAX(counts->newest_check, newest);
    if (oldest && (!counts->oldest_check || oldest < counts->oldest_check))
        counts->oldest_check = oldest;
}

void fact_counts_add(FactCounts *counts, const Instance *instance, const Facts *facts)
{
    for (InstanceState state = 0; state < STATE_COUNT; state++)
        counts->states[state] += facts_have(facts, state);
    if (!instance || facts->inactivity || facts->exempt)
        return;
    gint64 time = instance->stack.drift_check_time;
    counts->never_checked += facts_await_a_check(facts);
    add_check_times(counts, time, time);
}

void fact_counts_merge(FactCounts *counts, const FactCounts *more)
{
    for (InstanceState state = 0; state < STATE_COUNT; state++)
        counts->states[state] += more->states[state];
    counts->never_checked += more->never_checked;
    add_check_times(counts, more->oldest_check, more->newest_check);
}

json_t *view_state_counts(const int *states)
{
    json_t *view = json_object();
    for (InstanceState state = 0; state < STATE_COUNT; state++)
        json_put_int(view, INSTANCE_STATE_NAMES[state], states[state]);
    return view;
}
