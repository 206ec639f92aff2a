#include "lifecycle/facts.h"

const char *const DRIFT_FACT_NAMES[] = {"never_checked", "repaired",     "clean",
                                        "found",         "check_failed", NULL};
const char *const ACTIVITY_NAMES[] = {"none", "proposed", "waiting", "running", NULL};
const char *const BEHIND_NAMES[] = {"revision",   "overrides",  "account", "outputs",
                                    "unfinished", "unreadable", "edited",  NULL};
const char *const INSTANCE_STATE_NAMES[] = {"failed",       "drifted", "not_deployed", "behind",
                                            "check_failed", "running", "waiting",      "current",
                                            "inactive",     "exempt",  "checked_out",  NULL};

static Activity activity_in(Ledger *ledger, const Operation *operation, const Instance *instance)
{
    /* The status saves reading the task, for each instance of a large rollout. */
    if (instance->latest_operation_id == operation->id && instance->status == INSTANCE_RUNNING)
        return ACTIVITY_RUNNING;
    if (instance->latest_operation_id == operation->id && instance->status == INSTANCE_COMPLETE)
        return ACTIVITY_NONE;
    g_autoptr(Task) task = ledger->task_at(ledger, operation->id, PLACE_OF(instance));
    if (!task || task_is_finished(task->status))
        return ACTIVITY_NONE;
    return task->status == TASK_RUNNING ? ACTIVITY_RUNNING
           : operation->accepted        ? ACTIVITY_WAITING
                                        : ACTIVITY_PROPOSED;
}

static DriftFact drift_of(const Stack *stack)
{
    if (stack->drifted)
        return DRIFT_FOUND;
    if (stack->failed_check_id)
        return DRIFT_CHECK_FAILED;
    if (stack->finding_id)
        return DRIFT_REPAIRED;
    return stack->drift_check_time ? DRIFT_CLEAN : DRIFT_NEVER_CHECKED;
}

static unsigned behind_bits(Ledger *ledger, const StackSet *set, const Instance *instance,
                            const Facts *facts)
{
    const Stack *stack = &instance->stack;
    bool is_reapplying = facts->activity == ACTIVITY_RUNNING &&
                         instance->last_job == LAST_JOB_SUCCEEDED &&
                         stack->attempted_inputs_id == stack->good_inputs_id;
    unsigned bits = stack->last_attempt_ok || is_reapplying ? 0 : BEHIND_UNFINISHED;
    bits |= stack->hand_edit ? BEHIND_EDITED : 0;
    if (stack->good_revision != set->latest_revision)
        return bits | BEHIND_REVISION;
    if (set->damage || instance->damage)
        return bits | BEHIND_UNREADABLE;
    /* Overrides are costly to read, and an instance that is settled and idle has deployed its own.
     */
    if ((instance->unsettled || facts->activity > ACTIVITY_PROPOSED) &&
        has_undeployed_overrides(ledger, set->id, instance))
        bits |= BEHIND_OVERRIDES;
    bits |= facts->inactivity ? 0 : ledger->stale_values(ledger, set, instance);
    g_autofree char *damage = ledger->damage(ledger);
    return damage ? BEHIND_UNREADABLE : bits;
}

Facts facts_of(Ledger *ledger, const StackSet *set, const GPtrArray *unfinished, Place place,
               const Instance *instance)
{
    Restrictions restrictions = ledger->restrictions(ledger, set, place);
    if (!instance)
        return (Facts){.exempt = restrictions.exemption != NULL};
    Facts facts = {
        .exempt = restrictions.exemption != NULL,
        .checked_out = restrictions.checkout != NULL,
        .failed = set->damage || instance->damage || instance->failed_operation_id ||
                  instance->status == INSTANCE_FAILED || instance->status == INSTANCE_INOPERABLE,
        .deployed = instance->stack.good_inputs_id != 0,
        .drift = drift_of(&instance->stack),
        .inactivity = ledger->inactivity(ledger, instance->account_id),
    };
    FOR_EACH (const Operation, operation, unfinished) {
        Activity activity = operation_only_reads(operation)
                                ? ACTIVITY_NONE
                                : activity_in(ledger, operation, instance);
        if (activity > facts.activity) {
            facts.activity = activity;
            facts.holder = operation;
        }
    }
    facts.behind = facts.deployed ? behind_bits(ledger, set, instance, &facts) : 0;
    return facts;
}

bool facts_have(const Facts *facts, InstanceState state)
{
    const bool holds[STATE_COUNT] = {
        [STATE_FAILED] = facts->failed,
        [STATE_DRIFTED] = facts->drift == DRIFT_FOUND,
        [STATE_NOT_DEPLOYED] = !facts->deployed,
        [STATE_BEHIND] = facts->behind != 0,
        [STATE_CHECK_FAILED] = facts->drift == DRIFT_CHECK_FAILED,
        [STATE_RUNNING] = facts->activity == ACTIVITY_RUNNING,
        [STATE_WAITING] = facts->activity == ACTIVITY_WAITING,
        [STATE_CURRENT] = facts->deployed && !facts->failed && !facts->behind &&
                          facts->drift <= DRIFT_CLEAN && !facts->checked_out,
        [STATE_CHECKED_OUT] = facts->checked_out,
    };
    if (facts->exempt || facts->inactivity)
        return state == (facts->inactivity ? STATE_INACTIVE : STATE_EXEMPT);
    return holds[state];
}

bool facts_await_a_check(const Facts *facts)
{
    return facts->deployed && !facts->inactivity && !facts->exempt &&
           facts->drift == DRIFT_NEVER_CHECKED;
}

InstanceState facts_state(const Facts *facts)
{
    for (InstanceState state = 0; state < STATE_RUNNING; state++)
        if (facts_have(facts, state))
            return state;
    for (InstanceState state = STATE_INACTIVE; state < STATE_COUNT; state++)
        if (facts_have(facts, state))
            return state;
    return STATE_CURRENT;
}

InstanceState facts_live_state(const Facts *facts)
{
    InstanceState state = facts_state(facts);
    if (facts->activity == ACTIVITY_RUNNING)
        return STATE_RUNNING;
    if (facts_have(facts, STATE_CHECKED_OUT))
        return STATE_CHECKED_OUT;
    return state > STATE_DRIFTED && facts_have(facts, STATE_WAITING) ? STATE_WAITING : state;
}
