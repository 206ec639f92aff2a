#include "lifecycle/restrictions.h"

#include "lifecycle/outcomes.h"

const Restriction *restriction_on_change(Ledger *ledger, const StackSet *set, Place place,
                                         Id breaks_freezes)
{
    Restrictions all = ledger->restrictions(ledger, set, place);
    if (all.exemption || all.checkout)
        return all.exemption ? all.exemption : all.checkout;
    return all.freeze && all.freeze->id > breaks_freezes ? all.freeze : NULL;
}

const Restriction *restriction_on_run(const Run *run, Place place)
{
    return restriction_on_change(run->ledger, run->set, place,
                                 run_only_reads(run) ? G_MAXINT64 : run->operation->breaks_freezes);
}

bool restriction_exempts(Ledger *ledger, const StackSet *set, Place place)
{
    return ledger->restrictions(ledger, set, place).exemption != NULL;
}

bool restriction_excuses(Ledger *ledger, const StackSet *set, const Guards *guards, Place place,
                         bool is_passed_over)
{
    return restriction_exempts(ledger, set, place) ||
           (is_passed_over && *guards->home_region &&
            restriction_exempts(ledger, set, (Place){place.account_id, guards->home_region}));
}

void restriction_skip(Run *run, Task *task, const Restriction *restriction)
{
    g_autofree char *words = restriction_describe(restriction);
    g_autofree char *reason = g_strdup_printf("It is %s.", words);
    outcome_postpone(run, task, restriction_cause(restriction), reason);
}

void restriction_recall_jobs(const Run *run)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->running_tasks);
    for (gpointer running = NULL; g_hash_table_iter_next(&iterator, NULL, &running);) {
        const Task *task = running;
        if (restriction_on_run(run, PLACE_OF(task)))
            run->ledger->call_off(run->ledger, run->set, task->attempt_id, CALL_OFF_RECALL);
    }
}
