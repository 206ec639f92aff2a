#include "lifecycle/memory.h"

#include "support/list.h"

void memory_begin_step(const GPtrArray *runs)
{
    FOR_EACH (Run, run, runs) {
        run->waits_for_memory = false;
        if (run->operation->phase == PHASE_RUNNING || run_running(run) > 0 ||
            run->awaiting_retry.length > 0)
            run->memory = run->ledger->memory_need(run->ledger, run->set, run->operation);
    }
}

static bool shares_budget(const Run *run, const Run *other)
{
    return g_str_equal(run->set->executor, other->set->executor);
}

/* Whether the run's job fits beside the running jobs that need at least `least_mib` each. */
static bool fits_beside(const GPtrArray *runs, const Run *wanting, int least_mib)
{
    gint64 used = 0;
    FOR_EACH (const Run, run, runs)
        if (shares_budget(run, wanting) && run->memory.job_mib >= least_mib)
            used += (gint64)run_running(run) * run->memory.job_mib;
    return used == 0 || used + wanting->memory.job_mib <= wanting->memory.budget_mib;
}

bool memory_has_room(const GPtrArray *runs, const Run *wanting)
{
    if (wanting->memory.budget_mib == 0)
        return true;
    /* A stream of small jobs must not keep a large one out for good. They wait behind it, unless
       it waits for other large ones anyway. */
    FOR_EACH (const Run, run, runs)
        if (run->waits_for_memory && shares_budget(run, wanting) &&
            fits_beside(runs, run, run->memory.job_mib))
            return false;
    return fits_beside(runs, wanting, 0);
}
