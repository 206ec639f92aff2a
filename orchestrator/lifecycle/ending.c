#include "lifecycle/ending.h"

#include "lifecycle/acceptance.h"
#include "lifecycle/adoption.h"
#include "lifecycle/catch_up.h"
#include "lifecycle/follow_ups.h"
#include "lifecycle/joiners.h"
#include "lifecycle/promotion.h"
#include "lifecycle/stages.h"
#include "support/text.h"

static Phase last_phase(const Run *run)
{
    const Operation *operation = run->operation;
    if (phase_status(operation->phase) == OPERATION_STOPPING)
        return run->ledger->any_lost(run->ledger, operation->id) ? PHASE_STOP_FAILED
                                                                 : PHASE_STOPPED;
    return operation->phase == PHASE_FAILING ? PHASE_FAILED : PHASE_COMPLETE;
}

static GString *describe(const Run *run, int changing)
{
    const Operation *operation = run->operation;
    const char *cause = operation->status_message;
    if (operation->kind == KIND_LOOSEN)
        return g_string_append(g_string_append(g_string_new(cause), cause ? " " : ""),
                               operation->accepted ? "The guards have been changed."
                                                   : "The guards stay as they were.");
    g_autoptr(GPtrArray) tallies = run->ledger->tallies(run->ledger, operation->id);
    RegionTally sum = region_tally_sum(tallies);
    bool checks_drift = operation_mode(operation) == OPERATION_CHECKS_DRIFT;
    GString *text = g_string_new(cause);
    g_string_append_printf(text, "%s%d instance%s", cause ? " " : "", sum.total,
                           text_plural(sum.total));
    const char *separator = ": ";
    for (TaskStatus status = TASK_COMPLETE; status < TASK_STATUS_COUNT; status++) {
        if (sum.counts[status] == 0)
            continue;
        if (status == TASK_COMPLETE && run_only_reads(run))
            g_string_append_printf(
                text, ": %d %s, %d %s", changing, checks_drift ? "drifted" : "with changes",
                sum.counts[status] - changing, checks_drift ? "clean" : "without");
        else
            g_string_append_printf(text, "%s%d %s", separator, sum.counts[status],
                                   TASK_STATUS_NAMES[status]);
        if (status == TASK_FAILED && operation->phase == PHASE_RUNNING && !run_only_reads(run))
            g_string_append(text, " (within the tolerance)");
        if (status == TASK_UNCHANGED || (status == TASK_SKIPPED && checks_drift))
            g_string_append(text, " (not checked)");
        separator = ", ";
    }
    return g_string_append_c(text, '.');
}

/* Takes the sentence, which may be NULL. */
static void add_sentence(GString *text, char *sentence)
{
    if (sentence)
        g_string_append_printf(text, " %s", sentence);
    g_free(sentence);
}

void ending_record(Run *run)
{
    Ledger *ledger = run->ledger;
    Operation *operation = run->operation;
    Phase phase = last_phase(run);
    int changing = run_only_reads(run) ? ledger->plan_counts(ledger, operation->id).changing : 0;
    g_autoptr(GString) message = describe(run, changing);
    bool gives_up = false;
    run_reload_set(run);
    if (!run_only_reads(run) && operation->kind != KIND_LOOSEN) {
        add_sentence(message, catch_up_at_end(run, phase));
        add_sentence(message, joiners_at_end(run, phase, &gives_up));
        add_sentence(message, acceptance_settle(run));
        stages_settle(run, phase == PHASE_COMPLETE);
        if (phase == PHASE_COMPLETE && !operation->partial)
            promotion_consider(ledger, run->set, operation);
        ledger->discard_plans(ledger, operation->uuid);
        if (operation->preview)
            ledger->discard_plans(ledger, operation->preview);
    }
    add_sentence(message, adoption_conclude(run));
    add_sentence(message, follow_up_at_end(run, phase));
    run_move(run, phase, message->str);
    if (run->set->kind == SET_OF_ONE_STACK) {
        if (ledger->count_instances(ledger, run->set->id, 1) == 0)
            ledger->delete_set(ledger, run->set->id);
        return;
    }
    if (operation->kind != KIND_PREVIEW)
        ledger->notify(ledger, NOTICE_ENDED, run->set, operation);
    if (gives_up)
        ledger->notify(ledger, NOTICE_JOINERS_GIVEN_UP, run->set, operation);
    if (operation_mode(operation) == OPERATION_CHECKS_DRIFT && changing > 0)
        ledger->notify(ledger, NOTICE_DRIFT_FOUND, run->set, operation);
}
