/* The model ledger's reviews, and the guards that an operation proposes. */
#include "world.h"

#include <string.h>

static ModelTask *stored_task(Ledger *self, Id task_id)
{
    return &model_operation(WORLD(self), task_id / TASK_IDS)->tasks[task_id % TASK_IDS];
}

static bool is_part_of(const Operation *operation, const char *review)
{
    return g_strcmp0(operation->review, review) == 0 && operation->kind == KIND_PREVIEW &&
           !operation->origin;
}

static GPtrArray *review_previews(Ledger *self, const StackSet *set, const Operation *operation)
{
    GPtrArray *found = list_new(operation_free);
    for (Id id = 1; id <= WORLD(self)->records.operation_count; id++) {
        const Operation *other = &model_operation(WORLD(self), id)->operation;
        if (other->set_id == set->id && is_part_of(other, operation->review))
            g_ptr_array_add(found, self->operation(self, other->uuid));
    }
    return found;
}

static GPtrArray *unfinished_of_review(Ledger *self, const char *review)
{
    GPtrArray *found = list_new(operation_free);
    for (Id id = 1; id <= WORLD(self)->records.operation_count; id++) {
        const Operation *other = &model_operation(WORLD(self), id)->operation;
        if (other->phase < PHASE_COMPLETE && is_part_of(other, review))
            g_ptr_array_add(found, self->operation(self, other->uuid));
    }
    return found;
}

static bool plan_is_within(Ledger *self, Id task_id, Id shown_id)
{
    const ModelTask *task = stored_task(self, task_id);
    Difference now = task->difference;
    Difference then = stored_task(self, shown_id)->difference;
    bool is_within = stored_task(self, shown_id)->changes && (!now.repairs || then.repairs);
    for (int part = 0; part < CONTENT_PARTS; part++)
        is_within &= model_part(now.before, part) == model_part(now.after, part) ||
                     (model_part(now.before, part) == model_part(then.before, part) &&
                      model_part(now.after, part) == model_part(then.after, part));
    return !task->changes || is_within;
}

static void take_over_plan(Ledger *self, const Task *task, Id from_task_id)
{
    ModelTask *copy = stored_task(self, task->id);
    ModelTask *original = stored_task(self, from_task_id);
    ModelTask own = *copy;
    *copy = *original;
    copy->task = own.task;
    copy->attempt = own.attempt;
    copy->had_job = own.had_job;
    g_strlcpy(original->state_mark, "taken over", sizeof original->state_mark);
    world_tell(WORLD(self), "      op%d takes over the plan for %s/%s", (int)task->operation_id,
               task->account_id, task->region);
}

static void mark_reviewed(Ledger *self, Id task_id)
{
    stored_task(self, task_id)->is_reviewed = true;
}

static void save_guards(Ledger *self, const Operation *operation)
{
    ModelSet *set = model_set(WORLD(self), operation->set_id);
    ModelGuards guards = model_operation(WORLD(self), operation->id)->guards;
    set->approval = guards.approval;
    set->separate_approver = guards.separate_approver;
    set->plan = guards.plan;
    set->destroys_leavers = guards.destroys_leavers;
}

int model_output_for_review(World *world, const Task *task, bool *is_deferred)
{
    const Operation *own = &model_operation(world, task->operation_id)->operation;
    int place = model_place_index(PLACE_OF(task));
    for (Id id = 1; id <= world->records.operation_count; id++) {
        ModelOperation *other = model_operation(world, id);
        const ModelTask *planned = model_task_at(other, place);
        if (other->operation.set_id == own->set_id || !is_part_of(&other->operation, own->review) ||
            !planned || planned->task.status == TASK_UNCHANGED)
            continue;
        if (KINDS[other->operation.subject].removes)
            return 0;
        *is_deferred =
            planned->task.status != TASK_COMPLETE ||
            model_part(planned->difference.before, 0) != model_part(planned->difference.after, 0);
        Id stack_id = model_set(world, other->operation.set_id)->instances[place].stack_id;
        return *is_deferred ? 0 : model_stack(world, stack_id)->output;
    }
    return model_upstream_output(world, (int)own->set_id - 1, place);
}

void model_bind_reviews(Ledger *ledger)
{
    ledger->review_previews = review_previews;
    ledger->unfinished_of_review = unfinished_of_review;
    ledger->plan_is_within = plan_is_within;
    ledger->take_over_plan = take_over_plan;
    ledger->mark_reviewed = mark_reviewed;
    ledger->save_guards = save_guards;
}
