#include "service/operations/operations.h"

#include "engine/engine.h"
#include "lifecycle/ledger.h"
#include "lifecycle/queue.h"
#include "service/access/actor.h"
#include "service/access/confinement.h"
#include "service/access/sieve.h"
#include "service/restrictions/freeze_breaks.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "support/list.h"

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

/* Takes `operations`, and returns those that the caller may see. */
static GPtrArray *visible(Call *call, const StackSet *set, GPtrArray *operations)
{
    Sieve sieve = sieve_new(call, set, PAGE_ALL, sieve_shows_operation);
    sieve_pour(&sieve, operations);
    return sieve.kept;
}

GPtrArray *operation_service_page(Call *call, const StackSet *set, ListFilter filter, Page page)
{
    Sieve sieve = sieve_new(call, set, page, sieve_shows_operation);
    while (sieve_pour(&sieve, operations_list(call->store, set->id, filter, sieve.page)))
        continue;
    return sieve.kept;
}

static Operation *look_up(Call *call, const StackSet *set, const char *id, GError **error)
{
    g_autoptr(GPtrArray) unfinished =
        g_str_equal(id, "active")
            ? visible(call, set, operations_unfinished(call->store, set->id, ONLY_ROLLOUTS))
            : NULL;
    if (unfinished && unfinished->len > 0)
        return g_ptr_array_steal_index(unfinished, unfinished->len - 1);
    bool latest = unfinished || g_str_equal(id, "latest");
    g_autoptr(GPtrArray) found =
        latest ? operation_service_page(call, set, ONLY_ROLLOUTS, (Page){.limit = 1})
               : visible(call, set, operations_match(call->store, set->id, id));
    /* A list overlooks damage, so the operation is read again by its id. */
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

Operation *operation_service_find(Call *call, const StackSet *set, const char *id, GError **error)
{
    Operation *operation = look_up(call, set, id, error);
    if (operation)
        string_replace(&call->receipt.entry->operation, operation->uuid);
    return operation;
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

bool operation_command(Call *call, const Operation *operation, LifecycleEvent event,
                       const Receipt *receipt, GError **error)
{
    store_end(call->store);
    g_autofree char *person = call_person(call);
    g_autoptr(json_t) actor = actor_of(call);
    event.operation_uuid = operation->uuid;
    event.person = person;
    event.actor = actor;
    event.reason = call_reason(call);
    return engine_command(call->home->engine, &event, receipt, error);
}

json_t *operation_send(Call *call, const Operation *operation, LifecycleEvent event, GError **error)
{
    g_autoptr(json_t) answer = operation_answer(operation);
    Receipt receipt = {call->receipt.entry, call->receipt.repeat_hash, answer};
    return operation_command(call, operation, event, &receipt, error) ? g_steal_pointer(&answer)
                                                                      : NULL;
}

json_t *operation_release(Call *call, const StackSet *set, const Operation *operation,
                          LifecycleEvent event, GError **error)
{
    if (phase_is_finished(operation->phase) || !freeze_break_matters(call, set))
        return operation_send(call, operation, event, error);
    /* The break holds past the next gate too. */
    if (!confinement_check_remainder(call, set, operation, error))
        return NULL;
    event.breaks_freezes = call->breaks_freezes;
    freeze_break_audit(call, set);
    json_t *answer = operation_send(call, operation, event, error);
    if (answer) {
        store_begin_write(call->store);
        freeze_break_notify(call, set, operation->uuid);
        store_commit(call->store, NULL);
        store_forget_failure(call->store);
    }
    return answer;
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
        if (limits_take_account(call->limits, set->name, task->account_id) &&
            !call_check_reach(call, set, task->account_id, error))
            return false;
    return true;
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
