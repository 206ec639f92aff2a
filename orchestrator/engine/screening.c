#include "engine/screening.h"

#include "scheduler/skips.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/stacks.h"
#include "store/tasks.h"

/* A creation that waited behind a deletion finds its instance gone. The overrides are those of
   the last request, which may be one still queued. */
static Instance *recreate(const Ledger *ledger, const Task *task)
{

    g_autoptr(Task) last =
        tasks_last_pending(ledger->store, ledger->set->id, PLACE_OF(task),
                           ACTION_BIT(ACTION_CREATE) | ACTION_BIT(ACTION_UPDATE));
    g_autoptr(Inputs) inputs =
        inputs_get(ledger->store, last && last->inputs_id ? last->inputs_id : task->inputs_id);
    if (!inputs)
        return NULL;
    InstanceSpec spec = {PLACE_OF(task), task->account_name, task->units, inputs->overrides, NULL};
    instances_put(ledger->store, ledger->set->id, &spec, ledger->operation->id);
    return ledger_instance(ledger, task);
}

static void drop(Ledger *ledger, Task *task, const Instance *instance, const char *reason)
{
    instances_remove(ledger->store, ledger->set->id, instance, ledger->operation->retain);
    ledger_finish(ledger, task, TASK_COMPLETE, NULL, reason);
}

static void skip(Ledger *ledger, Task *task, const Instance *instance, const char *cause)
{
    /* Only an inactive account leaves its instance behind the rest, to catch up later. */
    bool inactive = cause == task->cause;
    ledger_finish(ledger, task, TASK_SKIPPED, cause, skip_reason(cause));
    if (inactive)
        ledger_show(ledger, task, instance, INSTANCE_CANCELLED);
}

static bool is_unchanged(const Ledger *ledger, const Task *task, const Instance *instance)
{
    if (!ledger->operation->skip_unchanged || !instance->stack.last_attempt_ok)
        return false;
    g_autoptr(Inputs) inputs = inputs_get(ledger->store, task->inputs_id);
    return inputs && g_strcmp0(inputs->hash, instance->stack.good_hash) == 0;
}

static void keep_unchanged(Ledger *ledger, Task *task, Instance *instance)
{
    /* Equal inputs may come from a newer revision, which the stack is now on. */
    Stack *stack = &instance->stack;
    if (stack->good_inputs_id != task->inputs_id) {
        stack->attempted_inputs_id = stack->good_inputs_id = stack->state_inputs_id =
            task->inputs_id;
        stacks_save_inputs(ledger->store, stack);
    }
    instances_mark_changed(ledger->store, instance->id, ledger->operation->id);
    ledger_finish(ledger, task, TASK_UNCHANGED, NULL,
                  "same inputs as its last deployment; not checked");
    ledger_show(ledger, task, instance, INSTANCE_COMPLETE);
}

bool screening_admit(Ledger *ledger, Task *task)
{
    const Operation *operation = ledger->operation;
    g_autoptr(Instance) instance = ledger_instance(ledger, task);
    if (!instance && operation->action == ACTION_CREATE)
        instance = recreate(ledger, task);

    const char *cause = skip_cause(operation, task, instance);
    if (cause) {
        skip(ledger, task, instance, cause);
        return false;
    }
    g_assert(instance);
    if (operation->retain) {
        drop(ledger, task, instance, "resources retained, state archived");
    } else if (task->cause) {
        /* The account is out of reach, but the stack is empty. */
        drop(ledger, task, instance, "nothing to destroy");
    } else if (is_unchanged(ledger, task, instance)) {
        keep_unchanged(ledger, task, instance);
    } else {
        /* A forced instance stays INOPERABLE until its job starts, in case that never happens. */
        if (instance->status != INSTANCE_INOPERABLE)
            ledger_show(ledger, task, instance, INSTANCE_WAITING);
        return true;
    }
    return false;
}
