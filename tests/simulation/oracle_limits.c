/* Checks promise 5 for a caller who is limited to some accounts. */
#include "oracle.h"

static void check_reach(World *world, const Operation *operation, int place, const char *deed)
{
    if (model_is_beyond_limit(world, operation->id, ACCOUNT_AT(place)))
        oracle_fail(world, 5, "%s %s %s/%s, beyond its caller's limit", operation->uuid, deed,
                    model_place(place).account_id, model_place(place).region);
}

void limits_check_job(World *world, const ModelJob *job)
{
    if (job->step != STEP_ROLLBACK)
        check_reach(world, &model_operation(world, job->operation_id)->operation, job->place,
                    "started a job in");
}

/* An inactive account's empty stack is dropped whoever asks, since nothing exists there. */
void limits_check_removal(World *world, const Operation *operation, int place)
{
    if (KINDS[operation->kind].forgets || model_is_active(world, place))
        check_reach(world, operation, place, "removed");
}

void limits_note_ending(World *world, const ModelOperation *model)
{
    const Operation *failed = &model->operation;
    const ModelOperation *rollback =
        failed->follow_up ? model_operation(world, model_id(failed->follow_up)) : NULL;
    if (!rollback || rollback->operation.kind != KIND_AUTO_ROLLBACK ||
        !model_is_beyond_limit(world, failed->id, -1))
        return;
    for (int i = 0; i < rollback->task_count; i++) {
        const ModelTask *undone = model_task_at((ModelOperation *)model, rollback->tasks[i].place);
        if (!undone || undone->task.status == TASK_SKIPPED)
            oracle_fail(world, 5, "%s undoes other work than that of %s, for a limited caller",
                        failed->follow_up, failed->uuid);
    }
}
