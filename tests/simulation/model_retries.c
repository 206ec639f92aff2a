/* The model ledger's passing errors, and the attempts that follow them. */
#include "world.h"

#include <string.h>

static ModelTask *stored_task(Ledger *self, Id task_id)
{
    return &model_operation(WORLD(self), task_id / TASK_IDS)->tasks[task_id % TASK_IDS];
}

static bool error_is_passing(Ledger *self G_GNUC_UNUSED, const StackSet *set G_GNUC_UNUSED,
                             const char *message)
{
    return message && strstr(message, THROTTLED);
}

static void save_retries(Ledger *self, const Task *task)
{
    Task *stored = &stored_task(self, task->id)->task;
    stored->reason = error_is_passing(self, NULL, task->reason) ? THROTTLED : NULL;
    stored->retries = task->retries;
    stored->retry_time = task->retry_time;
    stored->retry_marks = task->retry_marks;
}

static bool plan_is_remainder(Ledger *self, Id task_id, Id approved_id)
{
    const ModelTask *task = stored_task(self, task_id);
    Difference approved = stored_task(self, approved_id)->difference;
    return (!task->changes || stored_task(self, approved_id)->changes) &&
           task->difference.after == approved.after &&
           (!task->difference.repairs || approved.repairs);
}

gint64 model_next_retry(World *world)
{
    gint64 first = 0;
    for (Id id = 1; id <= world->records.operation_count; id++) {
        const ModelOperation *model = model_operation(world, id);
        for (int i = 0; model->operation.phase == PHASE_RUNNING && i < model->task_count; i++) {
            gint64 time = model->tasks[i].task.retry_time;
            first = time > world->now && (!first || time < first) ? time : first;
        }
    }
    return first;
}

void model_bind_retries(Ledger *ledger)
{
    ledger->error_is_passing = error_is_passing;
    ledger->save_retries = save_retries;
    ledger->plan_is_remainder = plan_is_remainder;
}
