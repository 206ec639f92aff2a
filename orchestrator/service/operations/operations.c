#include "service/operations/operations.h"

#include "lifecycle/approval.h"
#include "lifecycle/queue.h"
#include "service/access/actor.h"
#include "service/operations/full_disk_stop.h"
#include "store/operations.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "store/tasks.h"
#include "support/clock.h"
#include "support/list.h"
#include "targeting/skips.h"

bool operation_is_interrupted(Call *call, const Operation *operation)
{
    const Engine *engine = call->home->engine;
    if (phase_is_finished(operation->phase) || phase_awaits_a_person(operation->phase) ||
        (engine && g_str_equal(operation->engine_id, engine_id(engine))))
        return false;
    g_autoptr(Operation) blocker = queue_waits_for(call_ledger(call), operation);
    return !blocker || !phase_awaits_a_person(blocker->phase);
}

bool operation_fail_in_the_way(Call *call, const StackSet *set, const Operation *operation,
                               ErrorKind kind, GError **error)
{
    const char *id = operation->uuid;
    int wave = operation->wave + 1;
    if (operation->phase == PHASE_AWAITING_RESUME)
        return fail(
            error, kind,
            "operation %.8s of '%s' waits for someone to take it over. Do so with 'stackfan "
            "op resume %s %.8s', or end it with 'stackfan op stop %s %.8s'",
            id, set->name, set->name, id, set->name, id);
    if (phase_awaits_a_person(operation->phase))
        return fail(error, kind,
                    "operation %.8s of '%s' waits for approval. Give it with 'stackfan approve %s "
                    "%.8s --at-wave %d', or refuse it with 'stackfan op stop %s %.8s --at-wave %d'",
                    id, set->name, set->name, id, wave, set->name, id, wave);
    if (operation_is_interrupted(call, operation))
        return fail(
            error, kind,
            "operation %.8s of '%s' was interrupted. Finish it with 'stackfan op resume %s', or "
            "end it with 'stackfan op stop %s %.8s'",
            operation->uuid, set->name, set->name, set->name, operation->uuid);
    return fail(
        error, kind,
        "operation %.8s of '%s' is in progress. Wait for it with 'stackfan op watch %s %.8s'",
        operation->uuid, set->name, set->name, operation->uuid);
}

bool operation_check_idle(Call *call, const StackSet *set, ErrorKind kind, GError **error)
{
    g_autoptr(GPtrArray) unfinished = operations_unfinished(call->store, set->id, ONLY_ROLLOUTS);
    return unfinished->len == 0 ||
           operation_fail_in_the_way(call, set, unfinished->pdata[0], kind, error);
}

Operation *operation_service_find(Call *call, const StackSet *set, const json_t *args,
                                  GError **error)
{
    const char *id = json_text(args, "stack_set_operation_id");
    g_autoptr(GPtrArray) unfinished =
        g_str_equal(id, "active") ? operations_unfinished(call->store, set->id, ONLY_ROLLOUTS)
                                  : NULL;
    if (unfinished && unfinished->len > 0)
        return g_ptr_array_steal_index(unfinished, unfinished->len - 1);
    bool latest = unfinished || g_str_equal(id, "latest");
    g_autoptr(GPtrArray) found =
        latest ? operations_list(call->store, set->id, ONLY_ROLLOUTS, (Page){.limit = 1})
               : operations_match(call->store, set->id, id);
    /* A list is only for show: it lets a damaged one by. */
    if (found->len == 1)
        return operations_get_by_id(call->store, ((Operation *)found->pdata[0])->id);
    if (latest)
        return fail_null(
            error, ERR_NOT_FOUND,
            "the set '%s' has had no operation; 'stackfan instances create' starts one", set->name);
    return fail_null(
        error, found->len ? ERR_INVALID : ERR_NOT_FOUND,
        "%s operation of '%s' has an id starting '%s'; 'stackfan op list %s' shows them",
        found->len ? "more than one" : "no", set->name, id, set->name);
}

bool operation_check_may_continue(const Call *call, const Operation *operation, GError **error)
{
    return !operation_traits(operation)->removes ||
           call_check_action(call, "rf:stackSet:deleteInstances", error);
}

json_t *operation_answer(const Operation *operation)
{
    return json_pack("{ss}", "stack_set_operation_id", operation->uuid);
}

Seen operation_seen(const json_t *args)
{
    return (Seen){json_field(args, "at_wave") != NULL, (int)json_int(args, "at_wave"),
                  enum_from_name(HOLD_NAMES, json_text(args, "at_hold"), HOLD_NONE)};
}

bool operation_check_is_unstaged(const Operation *preview, const json_t *args, GError **error)
{
    Seen seen = operation_seen(args);
    return (seen.wave == 0 && seen.hold != HOLD_GATE) ||
           fail(error, ERR_CONFLICT, "%.8s is a preview, and is at no gate", preview->uuid);
}

json_t *operation_send(Call *call, const Operation *operation, LifecycleEvent event, GError **error)
{
    store_end(call->store);
    g_autofree char *person = call_person(call);
    g_autoptr(json_t) actor = actor_of(call);
    g_autoptr(json_t) answer = operation_answer(operation);
    event.operation_uuid = operation->uuid;
    event.person = person;
    event.actor = actor;
    Receipt receipt = {call->receipt.entry, call->receipt.repeat_hash, answer};
    return engine_command(call->home->engine, &event, &receipt, error) ? g_steal_pointer(&answer)
                                                                       : NULL;
}

static json_t *reject_preview(Call *call, const StackSet *set, const Operation *preview,
                              GError **error)
{
    /* An approval holds the same lock from its look at the preview to its commit. */
    store_end(call->store);
    if (!call_lock_set(call, set->name, error))
        return NULL;
    store_begin_write(call->store);
    g_autofree char *person = call_person(call);
    g_autoptr(json_t) answer = operation_answer(preview);
    return preview_reject(call_ledger(call), preview->uuid, person, now_ms(), error) &&
                   call_commit(call, answer, error)
               ? g_steal_pointer(&answer)
               : NULL;
}

json_t *operation_service_stop(Call *call, const json_t *args, GError **error)
{
    /* No lock on the set: a stop must not wait behind another request's checks. */
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    DamageCatch catch = damage_catch(call->store);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, args, error) : NULL;
    g_autofree char *damage = damage_caught(&catch);
    if (!operation)
        return NULL;
    /* The engine ends a damaged operation as soon as it takes it on. */
    if (damage)
        return operation_send(call, operation, (LifecycleEvent){.kind = LIFECYCLE_RESUME}, error);
    if (preview_is_open(operation))
        return operation_check_is_unstaged(operation, args, error)
                   ? reject_preview(call, set, operation, error)
                   : NULL;
    if (!phase_is_finished(operation->phase) && !executor_check(call_executor(call, set), error))
        return NULL;
    LifecycleEvent stop = {LIFECYCLE_STOP, .seen = operation_seen(args),
                           .interrupts = json_flag(args, "now")};
    /* A stop that names a wave may yet be refused, and must then have interrupted nothing. */
    G_GNUC_UNUSED g_autoptr(StopRoom) room =
        stop.seen.has_wave || stop.seen.hold ? NULL : stop_room_for_operation(call, args);
    return operation_send(call, operation, stop, error);
}

bool operation_check_reach(Call *call, const StackSet *set, const Operation *operation,
                           GError **error)
{
    if (phase_is_finished(operation->phase))
        return true;
    if (!executor_check(call_executor(call, set), error))
        return false;
    if (!set->member_owned || operation_traits(operation)->forgets)
        return true;
    EACH_RECORD (const Task, task, call_ledger(call), waiting_tasks, operation->id)
        if (!call_check_reach(call, set, task->account_id, error))
            return false;
    return true;
}

json_t *operation_service_resume(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, args, error);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, args, error) : NULL;
    if (!operation || !operation_check_may_continue(call, operation, error))
        return NULL;
    bool has_lain =
        operation->phase == PHASE_AWAITING_RESUME || operation_is_interrupted(call, operation);
    return !has_lain || operation_check_reach(call, set, operation, error)
               ? operation_send(call, operation, (LifecycleEvent){.kind = LIFECYCLE_RESUME}, error)
               : NULL;
}

int operation_service_resume_all(Home *home, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (!store)
        return -1;
    g_autoptr(GPtrArray) uuids = operations_all_unfinished(store);
    FOR_EACH (const char, uuid, uuids)
        if (!engine_drive(home->engine, uuid, error))
            return -1;
    return store_check(store, error) ? (int)uuids->len : -1;
}

GPtrArray *operation_service_logs(Call *call, const StackSet *set, const Task *task)
{
    GPtrArray *logs = tasks_logs(call->store, task->id);
    Executor *executor = call_executor(call, set);
    JobLog live = {task->step, task->attempt_id && executor->live_log
                                   ? executor->live_log(executor, task->attempt_id)
                                   : NULL};
    if (live.log)
        g_ptr_array_add(logs, g_memdup2(&live, sizeof live));
    return logs;
}
