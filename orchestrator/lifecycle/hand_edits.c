#include "lifecycle/hand_edits.h"

#include "lifecycle/restrictions.h"

bool hand_edit_meets_a_job(Ledger *ledger, const StackSet *set, Place place)
{
    g_autoptr(GPtrArray) unfinished = ledger->unfinished(ledger, set->id);
    FOR_EACH (const Operation, operation, unfinished) {
        g_autoptr(Task) task =
            operation_only_reads(operation) ? NULL : ledger->task_at(ledger, operation->id, place);
        if (task && task->status == TASK_RUNNING)
            return true;
    }
    return false;
}

const char *hand_edit_obstacle(Ledger *ledger, const StackSet *set, const Instance *instance,
                               Id breaks_freezes, char **reason)
{
    const Restriction *restriction =
        restriction_on_change(ledger, set, PLACE_OF(instance), breaks_freezes);
    if (restriction) {
        g_autofree char *words = restriction_describe(restriction);
        *reason = g_strconcat("it is ", words, NULL);
        return restriction_cause(restriction);
    }
    if (!hand_edit_meets_a_job(ledger, set, PLACE_OF(instance)))
        return NULL;
    *reason = g_strdup("a job is running there");
    return CAUSE_BUSY;
}

void hand_edit_note(Ledger *ledger, Instance *instance, HandEdit edit)
{
    instance->stack.hand_edit = MAX(instance->stack.hand_edit, edit);
    ledger->save_stack(ledger, &instance->stack);
}

void hand_edit_note_checkin(Ledger *ledger, Instance *instance, HandEdit edit)
{
    hand_edit_note(ledger, instance, edit);
    if (instance->status != INSTANCE_INOPERABLE)
        return;
    instance->status = INSTANCE_FAILED;
    string_replace(&instance->status_message,
                   "A job was lost, and the state has been checked in since.");
    ledger->save_instance(ledger, instance);
}
