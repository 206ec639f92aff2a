#include "lifecycle/joiners.h"

#include "lifecycle/catch_up.h"
#include "support/text.h"

enum {
    DELAYS_IN_A_PAUSE = 15, /* the shortest pause, in the set's retry_delay */
    LONGEST_PAUSE_MILLISECONDS = 3600 * 1000,
};

/* Returns the task that failed: this one, or else its preview's. NULL if neither has. */
static Task *failure_of(const Run *run, const Operation *preview, const Task *task)
{
    Ledger *ledger = run->ledger;
    Id owner = task->status == TASK_FAILED ? run->operation->id : preview ? preview->id : 0;
    g_autoptr(Task) tried = owner ? ledger->task_at(ledger, owner, PLACE_OF(task)) : NULL;
    return tried && tried->status == TASK_FAILED ? g_steal_pointer(&tried) : NULL;
}

static bool may_pass(const Run *run, const Task *failure)
{
    return g_strcmp0(failure->cause, CAUSE_INOPERABLE) != 0 &&
           run->ledger->error_is_passing(run->ledger, run->set, failure->reason);
}

/* Whether it has failures, and all of them may pass. Only then do the tasks that they cancelled get
 * another turn. */
static bool failed_in_passing(const Run *run, const Operation *preview)
{
    bool has_failures = false;
    EACH_RECORD (const Task, task, run->ledger, tasks, run->operation->id) {
        g_autoptr(Task) failure = failure_of(run, preview, task);
        if (failure && !may_pass(run, failure))
            return false;
        has_failures |= failure != NULL;
    }
    return has_failures;
}

typedef struct {
    int coming_back;
    int given_up;
    gint64 youngest; /* the age of those that are coming back */
} Joiners;

static void consider(const Run *run, const Task *task, Joiners *joiners)
{
    Ledger *ledger = run->ledger;
    g_autoptr(Instance) instance = run_instance(run, task);
    g_autofree char *damage = ledger->damage(ledger);
    if (damage || (instance ? instance->stack.good_inputs_id : run->operation->accepted))
        return;
    gint64 first = instance ? instance->create_time
                            : ledger->first_declined(ledger, run->set->id, PLACE_OF(task));
    gint64 age = run->now->wall - first;
    if (age >= run->guards.retry_joiners_for * 1000LL) {
        joiners->given_up++;
    } else if (!instance || catch_up_owe(run, instance)) {
        joiners->youngest = joiners->coming_back++ ? MIN(joiners->youngest, age) : age;
    }
}

char *joiners_at_end(Run *run, Phase phase, bool *gives_up)
{
    Ledger *ledger = run->ledger;
    Operation *operation = run->operation;
    if (operation->kind != KIND_AUTO_DEPLOY || !run->guards.retries ||
        (phase != PHASE_COMPLETE && phase != PHASE_FAILED))
        return NULL;
    g_autoptr(Operation) preview =
        operation->preview ? ledger->operation(ledger, operation->preview) : NULL;
    bool takes_all = failed_in_passing(run, preview);
    Joiners joiners = {0};
    EACH_RECORD (const Task, task, ledger, tasks, operation->id) {
        g_autoptr(Task) failure = failure_of(run, preview, task);
        bool never_ran = task->status == TASK_CANCELLED || g_strcmp0(task->cause, CAUSE_HOME) == 0;
        if (failure && operation->accepted ? may_pass(run, failure) : takes_all && never_ran)
            consider(run, task, &joiners);
    }
    *gives_up = joiners.given_up > 0;
    gint64 shortest = run->guards.retry_delay * 1000LL * DELAYS_IN_A_PAUSE;
    gint64 pause = MIN(MAX(joiners.youngest / 4, shortest), LONGEST_PAUSE_MILLISECONDS);
    if (joiners.coming_back)
        operation->catch_up_time = run->now->wall + pause;
    g_autofree char *time =
        text_duration(joiners.given_up ? run->guards.retry_joiners_for : pause / 1000);
    int count = joiners.given_up ? joiners.given_up : joiners.coming_back;
    if (joiners.given_up)
        return g_strdup_printf("Auto-deploy gives up on %d new instance%s, after trying for %s.",
                               count, text_plural(count), time);
    return count ? g_strdup_printf("Auto-deploy tries %d new instance%s again in %s.", count,
                                   text_plural(count), time)
                 : NULL;
}
