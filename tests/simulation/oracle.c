/* Checks promises 2, 3, 4, 6 and 9: decisions, unapproved changes, promotion, cycles, endings. */
#include "oracle.h"

#include <string.h>

void oracle_fail(World *world, int promise, const char *format, ...)
{
    Oracle *oracle = world->oracle;
    if (oracle->broken)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(oracle->failure, sizeof oracle->failure, format, arguments);
    va_end(arguments);
    oracle->broken = promise;
}

bool oracle_has_failed(const World *world)
{
    return world->oracle->broken;
}

static void draw_outline(const ModelSet *set, Outline *outline)
{
    outline->latest = set->latest;
    outline->promoted = set->promoted;
    outline->scope = set->scope;
    for (int place = 0; place < PLACES; place++) {
        outline->instances[place].id = set->instances[place].id;
        outline->instances[place].stack_id = set->instances[place].stack_id;
        outline->instances[place].override = set->instances[place].override;
        outline->instances[place].status = set->instances[place].status;
    }
}

static bool is_as_drawn(const ModelSet *set, const Outline *outline)
{
    bool same = outline->latest == set->latest && outline->promoted == set->promoted &&
                outline->scope == set->scope;
    for (int place = 0; place < PLACES; place++)
        same &= outline->instances[place].id == set->instances[place].id &&
                outline->instances[place].override == set->instances[place].override &&
                outline->instances[place].status == set->instances[place].status;
    return same;
}

/* Whether another operation that may change the set is unfinished, or came after this one. */
static bool has_company(World *world, const Operation *operation)
{
    for (Id id = 1; id <= world->records.operation_count; id++) {
        const Operation *other = &model_operation(world, id)->operation;
        if (id != operation->id && other->set_id == operation->set_id &&
            !operation_only_reads(other) &&
            (id > operation->id || world->oracle->operations[id].phase < PHASE_COMPLETE))
            return true;
    }
    return false;
}

void oracle_requested(World *world, Id id, const Request *request)
{
    const Operation *operation = &model_operation(world, id)->operation;
    SeenOperation *seen = &world->oracle->operations[id];
    SeenSet *set = &world->oracle->sets[request->set];
    *seen = (SeenOperation){*request, request->plan != WAVES_NOT_GIVEN,
                            .is_approved = operation->preview != NULL, .wave = -1,
                            .breaks_freezes = request->breaks_freezes};
    seen->request.definition = NULL;
    if (operation->retry_of) {
        const SeenOperation *original = &world->oracle->operations[model_id(operation->retry_of)];
        seen->is_explicit = original->is_explicit;
        seen->request.plan = original->is_explicit ? original->request.plan : WAVES_NOT_GIVEN;
        seen->deletion = original->deletion;
        seen->askers = original->askers;
        seen->request.review = original->request.review;
        seen->targeted = original->targeted;
    }
    for (int person = 0; person < PEOPLE; person++)
        seen->askers |= (guint32)g_str_equal(operation->requester, PEOPLE_NAMES[person]) << person;
    for (int place = 0; place < PLACES && !operation->retry_of; place++)
        seen->targeted |= (guint32)model_covers(world, request->targets, place) << place;
    for (int place = 0; place < PLACES && !operation->retry_of; place++)
        seen->scoped |= (guint32)model_covers(world, world->records.sets[request->set].scope, place)
                        << place;
    if (operation->preview)
        seen->scoped |= world->oracle->operations[model_id(operation->preview)].scoped;
    if (operation_only_reads(operation))
        return;
    reviews_note_request(world, operation);
    catch_ups_note_request(world, operation);
    targeting_note_request(world, operation);
    set->watched = has_company(world, operation) ? 0 : id;
    draw_outline(&world->records.sets[request->set], &set->before);
}

void oracle_submitted(World *world, Id id, const Request *request G_GNUC_UNUSED, bool is_noted)
{
    spreads_note_request(world, id, is_noted);
    world->oracle->operations[id].verdict_count = model_operation(world, id)->verdict_count;
    oracle_committed(world);
}

/* Whether the operation only repeats the one before it, whose revision `person` proposed. */
static bool is_author(World *world, const Operation *operation, const char *person)
{
    const Operation *before = &model_operation(world, operation->id - 1)->operation;
    return operation->id > 1 && operation->kind == KIND_DEPLOY && before->kind == KIND_DEPLOY &&
           before->set_id == operation->set_id && before->accepted &&
           before->phase == PHASE_STOPPED && before->wave >= 0 &&
           before->proposed_revision == operation->revision &&
           g_strcmp0(before->waves, operation->waves) == 0 &&
           g_str_equal(before->requester, person);
}

void oracle_event_taken(World *world, const LifecycleEvent *event)
{
    if (event->kind == LIFECYCLE_RESULT) {
        reviews_note_plan(world, event->result->payload);
        oracle_check_adoption(world, event->result->payload);
        oracle_result_taken(world, event->result->payload);
        retries_note_result(world, event->result->payload);
        targeting_note_result(world, event->result->payload);
    }
    restrictions_note_event(world, event);
    if (event->kind != LIFECYCLE_APPROVE && event->kind != LIFECYCLE_STOP)
        return;
    const ModelOperation *model = model_operation(world, model_id(event->operation_uuid));
    SeenOperation *seen = &world->oracle->operations[model->operation.id];
    bool approves = event->kind == LIFECYCLE_APPROVE;
    bool was_asking = seen->phase == PHASE_AWAITING_APPROVAL || seen->phase == PHASE_AT_GATE;
    if ((event->seen.has_wave && event->seen.wave != seen->wave + 1) ||
        (event->seen.hold != HOLD_NONE && event->seen.hold != phase_hold(seen->phase)) ||
        (approves && !was_asking))
        oracle_fail(world, 2, "%s took a decision that was meant for somewhere else",
                    event->operation_uuid);
    if (!was_asking)
        return;
    /* The approval may have changed the guards already. */
    bool needs_another = world->oracle->sets[model->operation.set_id - 1].guards.separate_approver;
    const Verdict *kept = &model->verdicts[seen->verdict_count];
    if (model->verdict_count != seen->verdict_count + 1 || kept->approved != approves ||
        kept->wave != seen->wave + 1 || strcmp(kept->person, event->person) != 0)
        oracle_fail(world, 2, "%s did not keep the decision", event->operation_uuid);
    if (approves && needs_another &&
        ((model->operation.retry_of && (seen->askers >> *(const int *)event->actor & 1)) ||
         strcmp(event->person, model->operation.requester) == 0))
        oracle_fail(world, 2, "%s was approved by its requester", event->operation_uuid);
    if (approves && seen->phase == PHASE_AT_GATE && needs_another &&
        is_author(world, &model->operation, event->person))
        oracle_fail(world, 2, "%s was approved by the author of its revision",
                    event->operation_uuid);
    seen->verdict_count = model->verdict_count;
    if (seen->phase == PHASE_AWAITING_APPROVAL)
        *(approves ? &seen->is_approved : &seen->is_rejected) = true;
    else if (approves)
        spreads_note_check(world, &model->operation, seen->wave, true);
}

static int revision_at(World *world, const ModelSet *set, int place)
{
    return world->records
        .inputs[model_stack(world, set->instances[place].stack_id)->stack.good_inputs_id]
        .revision;
}

static bool would_close_a_cycle(World *world, int set, int revision)
{
    const ModelSet *other = &world->records.sets[!set];
    bool depends = false;
    for (int number = 1; number <= revision; number++)
        depends |= world->records.sets[set].revisions[number].definition.depends;
    return depends && (other->revisions[other->latest].definition.depends ||
                       other->revisions[other->promoted].definition.depends);
}

static bool is_current(World *world, int index, int place)
{
    const ModelSet *set = &world->records.sets[index];
    const ModelInstance *instance = &set->instances[place];
    const Stack *stack = &model_stack(world, instance->stack_id)->stack;
    ModelInputs meant = model_compose(world, index, set->latest, place, instance->override);
    return instance->id && !instance->dormant && instance->id != world->damaged_instance &&
           stack->last_attempt_ok && !set->revisions[set->latest].definition.depends &&
           model_content(world, stack->good_inputs_id) ==
               model_content(world, model_intern(world, meant)) &&
           world->records.inputs[stack->good_inputs_id].rule_value ==
               model_compose(world, index, revision_at(world, set, place), place,
                             instance->override)
                   .rule_value;
}

/* Checks that a revision does not stay the latest if it reached nobody or was rolled back. */
static void check_latest(World *world, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    int index = (int)operation->set_id - 1;
    const ModelSet *set = &world->records.sets[index];
    const SeenSet *seen = &world->oracle->sets[index];
    bool is_used = false;
    bool has_active = false;
    for (int place = 0; place < PLACES; place++) {
        is_used |= set->instances[place].id && revision_at(world, set, place) == set->latest;
        has_active |= set->instances[place].id && model_is_active(world, place);
    }
    bool undoes_watched = operation->kind == KIND_AUTO_ROLLBACK && operation->origin &&
                          model_id(operation->origin) == seen->watched &&
                          operation->phase == PHASE_COMPLETE &&
                          world->oracle->operations[operation->id].has_run_a_job &&
                          model_operation(world, seen->watched)->operation.proposed_revision;
    bool reached_nobody = operation->id == seen->watched &&
                          !world->oracle->operations[operation->id].has_run_a_job &&
                          operation->kind != KIND_ROLLBACK && !operation->reached && has_active;
    /* A revision that is to be caught up has yet to reach its instances. */
    for (int place = 0; place < PLACES; place++)
        reached_nobody &= seen->debts[place] != operation->id;
    if ((undoes_watched || reached_nobody) && !is_used && set->latest > seen->before.latest &&
        !would_close_a_cycle(world, index, seen->before.latest))
        oracle_fail(world, 3, "after %s, revision %d is the latest though no instance has it",
                    operation->uuid, set->latest);
    for (int place = 0; place < PLACES && reached_nobody && operation->withdrawn; place++)
        if (seen->before.instances[place].status == INSTANCE_COMPLETE &&
            set->instances[place].status == INSTANCE_CANCELLED && is_current(world, index, place))
            oracle_fail(world, 3, "%s reached nobody, and left %s/%s cancelled", operation->uuid,
                        model_place(place).account_id, model_place(place).region);
}

static bool has_rival(World *world, const Operation *operation, Id since)
{
    for (Id id = since + 1; id <= world->records.operation_count; id++) {
        const Operation *other = &model_operation(world, id)->operation;
        if (id != operation->id && other->set_id == operation->set_id &&
            !operation_only_reads(other))
            return true;
    }
    return false;
}

static void check_failed_plans(World *world, const Operation *operation)
{
    const ModelOperation *preview =
        operation->preview ? model_operation(world, model_id(operation->preview)) : NULL;
    bool all_failed = preview && preview->operation.origin && preview->task_count > 0;
    for (int i = 0; all_failed && i < preview->task_count; i++)
        all_failed = preview->tasks[i].task.status == TASK_FAILED;
    if (all_failed && (operation->accepted || operation->phase == PHASE_COMPLETE))
        oracle_fail(world, 3, "%s went ahead, though all of its plans failed", operation->uuid);
}

static void check_ending(World *world, const ModelOperation *model)
{
    for (int i = 0; i < model->task_count; i++) {
        const Task *task = &model->tasks[i].task;
        if (task->status == TASK_WAITING || task->status == TASK_RUNNING)
            oracle_fail(world, 9, "%s ended with a task unfinished", model->operation.uuid);
        if (model->operation.retry_of && model->operation.kind == KIND_CREATE &&
            !model->operation.repeats &&
            !(world->oracle->sets[model->operation.set_id - 1].pushed >> model->tasks[i].place &
              1) &&
            world->oracle->sets[model->operation.set_id - 1].before.latest ==
                model->operation.revision &&
            g_strcmp0(task->cause, CAUSE_SUPERSEDED) == 0 &&
            !operation_only_reads(&model->operation) &&
            !has_rival(world, &model->operation, task->as_of))
            oracle_fail(world, 9, "%s dropped a task that nothing has superseded",
                        model->operation.uuid);
    }
    check_failed_plans(world, &model->operation);
    reviews_note_ending(world, model);
    guards_note_ending(world, model);
    catch_ups_note_ending(world, model);
    limits_note_ending(world, model);
    targeting_note_ending(world, &model->operation);
    restrictions_check_promotion(world, model);
    spreads_note_ending(world, &model->operation);
    if (!operation_only_reads(&model->operation))
        check_latest(world, model);
}

static void check_promotion(World *world, int index)
{
    const ModelSet *set = &world->records.sets[index];
    SeenSet *seen = &world->oracle->sets[index];
    bool is_known = set->promoted == 1 || (seen->was_promoted >> set->promoted & 1);
    /* One commit may promote several revisions in turn. */
    for (int number = 1; number <= set->promoted; number++)
        seen->was_promoted |= (guint64)(number == set->promoted ||
                                        (!is_known && set->revisions[number].state.promoted))
                              << number;
    if (is_known)
        return;
    spreads_check_promotion(world, index);
    int deployed = 0;
    int behind = 0;
    for (int place = 0; place < PLACES; place++)
        if (set->instances[place].id &&
            set->instances[place].id == seen->last.instances[place].id &&
            model_is_active(world, place) && !set->instances[place].region_disabled &&
            !model_restriction(world, index, place, RESTRICTION_EXEMPTION) &&
            (revision_at(world, set, place) >= set->promoted ||
             !restrictions_excuse(world, index, place)))
            *(revision_at(world, set, place) >= set->promoted ? &deployed : &behind) += 1;
    /* The next operation may have removed some instances in the same commit. */
    for (int place = 0; place < PLACES; place++)
        deployed += seen->last.instances[place].id &&
                    seen->last.instances[place].id != set->instances[place].id;
    if (behind && !(set->promotes_within_tolerance && behind < deployed))
        oracle_fail(world, 4, "%s promoted revision %d, which %d of %d instances have not deployed",
                    SET_NAMES[index], set->promoted, behind, behind + deployed);
}

static void check_no_trace(World *world, int index)
{
    const SeenSet *set = &world->oracle->sets[index];
    const SeenOperation *seen = &world->oracle->operations[set->watched];
    if (set->watched && (seen->phase == PHASE_AWAITING_APPROVAL || seen->is_rejected) &&
        !has_company(world, &model_operation(world, set->watched)->operation) &&
        !is_as_drawn(&world->records.sets[index], &set->before))
        oracle_fail(world, 3, "%s has changed %s without approval", model_uuid(set->watched),
                    SET_NAMES[index]);
}

/* Whether the task's instance is there, with the overrides that were asked for. */
static bool is_written(World *world, const ModelOperation *model, const ModelTask *task)
{
    const ModelInstance *instance =
        &model_set(world, model->operation.set_id)->instances[task->place];
    return instance->id &&
           instance->override == world->records.inputs[task->task.asked_inputs_id].override;
}

/* Nothing changes a set while an acceptance has pages left, and the pages leave nothing out. */
static void check_acceptance(World *world, const ModelOperation *model, SeenOperation *seen)
{
    const Operation *operation = &model->operation;
    bool has_become_whole = seen->is_partly_accepted && !model->accepted_up_to;
    seen->is_partly_accepted = model->accepted_up_to != 0;
    bool has_moved_on = operation->phase >= PHASE_COMPLETE;
    for (Id id = 1; id <= world->records.operation_count; id++) {
        const Operation *other = &model_operation(world, id)->operation;
        has_moved_on |= other != operation && other->set_id == operation->set_id &&
                        other->phase < PHASE_COMPLETE && other->kind != KIND_DRIFT &&
                        other->kind != KIND_PREVIEW;
    }
    for (int i = 0; i < model->task_count; i++) {
        const ModelTask *task = &model->tasks[i];
        if (world->damaged_instance &&
            world->damaged_instance ==
                model_set(world, operation->set_id)->instances[task->place].id)
            seen->disturbed |= 1U << ACCOUNT_AT(task->place);
        has_moved_on |= task->task.status != TASK_WAITING;
        if (has_become_whole && operation_traits(operation)->overrides && !operation->retry_of &&
            !operation->preview && task->task.inputs_id &&
            !(seen->disturbed >> ACCOUNT_AT(task->place) & 1) && !is_written(world, model, task))
            oracle_fail(world, 9, "%s was accepted without %s/%s", operation->uuid,
                        model_place(task->place).account_id, model_place(task->place).region);
    }
    if (seen->is_partly_accepted && has_moved_on)
        oracle_fail(world, 9, "the set went on while %s was half accepted", operation->uuid);
}

static bool depends(const ModelSet *set)
{
    return set->revisions[set->latest].definition.depends ||
           set->revisions[set->promoted].definition.depends;
}

void oracle_committed(World *world)
{
    bool completed[SETS] = {false, false};
    for (int set = 0; set < SETS; set++) {
        guards_note_commit(world, set);
        reviews_check_no_trace(world, set);
        restrictions_note_commit(world, set);
    }
    for (Id id = 1; id <= world->records.operation_count; id++) {
        SeenOperation *seen = &world->oracle->operations[id];
        if (seen->phase >= PHASE_COMPLETE)
            continue;
        const ModelOperation *model = model_operation(world, id);
        check_acceptance(world, model, seen);
        retries_note_commit(world, model);
        seen->phase = model->operation.phase;
        seen->wave = model->operation.wave;
        if (seen->phase >= PHASE_COMPLETE)
            check_ending(world, model);
        completed[model->operation.set_id - 1] |= seen->phase == PHASE_COMPLETE &&
                                                  !operation_only_reads(&model->operation) &&
                                                  model->operation.kind != KIND_LOOSEN;
    }
    for (int set = 0; set < SETS; set++) {
        check_no_trace(world, set);
        check_promotion(world, set);
        oracle_check_instances(world, set);
        spreads_note_commit(world, set, completed[set]);
        draw_outline(&world->records.sets[set], &world->oracle->sets[set].last);
    }
    if (depends(&world->records.sets[0]) && depends(&world->records.sets[1]))
        oracle_fail(world, 6, "the sets depend on each other");
}

void oracle_promoted_by_hand(World *world, int set)
{
    if (!(world->oracle->sets[set].was_promoted >> world->records.sets[set].promoted & 1) &&
        world->records.sets[set].promoted > 1)
        spreads_check_promotion(world, set);
    world->oracle->sets[set].was_promoted |= (guint64)1 << world->records.sets[set].promoted;
    world->oracle->sets[set].watched = 0;
    world->oracle->sets[set].fingerprint = 0;
}

void oracle_restored(World *world)
{
    for (Id id = 1; id <= world->records.stack_count; id++)
        world->oracle->stacks[id].writes = model_stack(world, id)->version;
    for (int set = 0; set < SETS; set++)
        world->oracle->sets[set].watched = 0;
    oracle_committed(world);
}

void oracle_at_rest(World *world)
{
    for (Id id = 1; id <= world->records.stack_count; id++)
        if (world->oracle->stacks[id].writes != model_stack(world, id)->version)
            oracle_fail(world, 9, "jobs wrote %d states of stack %d, and %d were kept",
                        world->oracle->stacks[id].writes, (int)id, model_stack(world, id)->version);
    for (int set = 0; set < SETS; set++)
        for (int place = 0; place < PLACES; place++) {
            const ModelInstance *instance = &world->records.sets[set].instances[place];
            if (instance->id &&
                (instance->status == INSTANCE_WAITING || instance->status == INSTANCE_RUNNING))
                oracle_fail(world, 9, "%s in %s/%s waits for an operation that has ended",
                            SET_NAMES[set], model_place(place).account_id,
                            model_place(place).region);
        }
}
