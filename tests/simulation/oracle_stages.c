/* Checks promise 1. Every value in a history is new, so the oracle follows a change by its value,
   through whichever operations carry it. */
#include "oracle.h"

static Spread *spread_of(World *world, int value)
{
    g_assert(value < MOST_VALUES);
    world->oracle->value_count = MAX(world->oracle->value_count, value + 1);
    return &world->oracle->spreads[value];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): spread is a name, not an expression */
#define EACH_BOUND_SPREAD(spread, world, of_set)                                                   \
    for (Spread *spread = (world)->oracle->spreads;                                                \
         spread < (world)->oracle->spreads + (world)->oracle->value_count; spread++)               \
        if (spread->is_bound && spread->set == (of_set))
/* NOLINTEND(bugprone-macro-parentheses) */

static void forget_place(World *world, int set, int place, bool is_removed)
{
    EACH_BOUND_SPREAD (spread, world, set) {
        spread->canaries &= ~(1U << place);
        if (!(is_removed && spread->is_deletion))
            spread->exposed &= ~(1U << place);
    }
}

void oracle_account_changed(World *world, int account)
{
    for (Id id = 1; id <= world->records.operation_count; id++)
        world->oracle->operations[id].disturbed |= 1U << account;
    for (int set = 0; set < SETS; set++)
        for (int region = 0; region < REGIONS; region++)
            forget_place(world, set, account * REGIONS + region, false);
}

void spreads_note_push(World *world, int set, int place)
{
    forget_place(world, set, place, false);
    /* The value came there by other hands, so no job can bring it too early. */
    spread_of(world, world->cloud[set][place].content % 1000)->pushed |= 1U << place;
}

/* A canary that has failed, was interrupted or never began, and is then out of reach, may be
 * replaced, as in a suspended account. */
void spreads_note_missing_region(World *world, const ModelJob *job)
{
    int set = (int)model_operation(world, job->operation_id)->operation.set_id - 1;
    const ModelInstance *instance = &world->records.sets[set].instances[job->place];
    if (instance->failed_operation_id || instance->last_job == LAST_JOB_STOPPED ||
        !model_stack(world, instance->stack_id)->stack.good_inputs_id ||
        (world->oracle->operations[job->operation_id].never_started >> job->place & 1))
        forget_place(world, set, job->place, false);
}

/* So may one that a person has exempted. One whose last job succeeded stays the canary. */
void spreads_note_exemption(World *world, int set, int place)
{
    const ModelInstance *instance = &world->records.sets[set].instances[place];
    EACH_BOUND_SPREAD (spread, world, set)
        spread->canaries &= ~(1U << place);
    if (instance->id && (instance->failed_operation_id ||
                         !model_stack(world, instance->stack_id)->stack.last_attempt_ok))
        forget_place(world, set, place, false);
}

void oracle_waves_changed(World *world, int set)
{
    EACH_BOUND_SPREAD (spread, world, set)
        spread->is_bound = spread->has_own_waves;
    for (int value = 0; value < world->oracle->value_count; value++)
        world->oracle->spreads[value].is_refused &= world->oracle->spreads[value].set != set;
    for (Id id = 1; id <= world->records.operation_count; id++)
        world->oracle->operations[id].needs_waves &=
            world->oracle->operations[id].request.set != set;
}

static bool is_staged(OperationKind kind)
{
    return kind == KIND_CREATE || kind == KIND_UPDATE || kind == KIND_DEPLOY || kind == KIND_DELETE;
}

/* Returns the index of a deletion's Spread, or 0 for any other operation. A request to delete what
   an earlier deletion left undone shares that deletion's Spread. */
static int deletion_of(World *world, const Operation *operation)
{
    SeenOperation *all = world->oracle->operations;
    int *deletion = &all[operation->id].deletion;
    if (operation->kind != KIND_DELETE)
        return 0;
    for (Id id = operation->id - 1; id > 0 && !*deletion; id--) {
        const ModelOperation *earlier = model_operation(world, id);
        for (int i = 0; earlier->operation.set_id == operation->set_id && i < earlier->task_count;
             i++)
            if (earlier->tasks[i].task.status != TASK_COMPLETE &&
                g_strcmp0(earlier->tasks[i].task.cause, CAUSE_MOVED) != 0 &&
                model_task_at(model_operation(world, operation->id), earlier->tasks[i].place))
                *deletion = all[id].deletion;
    }
    *deletion = *deletion ? *deletion : ++world->next_value;
    return *deletion;
}

/* An old review can ask for a value that has been rolled back or replaced. That is a new change. */
static void note_return(World *world, const Operation *operation)
{
    const ModelRevision *revisions = model_set(world, operation->set_id)->revisions;
    int value = revisions[operation->proposed_revision].definition.value;
    Spread *spread = spread_of(world, value);
    if (!operation->retry_of && value != revisions[operation->base_revision].definition.value &&
        (!spread->is_refused || spread->returned_revision <= spread->refused_revision))
        spread->returned_revision = operation->proposed_revision;
}

void spreads_note_request(World *world, Id id, bool is_noted)
{
    const Operation *operation = &model_operation(world, id)->operation;
    SeenOperation *seen = &world->oracle->operations[id];
    int of_set = model_set(world, operation->set_id)->plan;
    seen->is_noted = is_noted;
    if (!is_staged(operation->kind))
        return;
    note_return(world, operation);
    seen->needs_waves = seen->is_explicit ? seen->request.plan > 0 : of_set > 0;
    if (seen->is_explicit && of_set && seen->request.plan != of_set && !is_noted)
        oracle_fail(world, 1, "%s goes round the set's waves, and the audit entry does not say so",
                    operation->uuid);
}

static bool has_passed(const World *world, const Spread *spread, int number)
{
    const Wave *wave = &PLANS[spread->plan].waves[number];
    return (!wave->gate || spread->opened[number]) && (!wave->health || spread->healthy[number]) &&
           world->now - spread->first_time >= wave->bake_seconds * 1000LL;
}

/* Whether the value is that of a revision which has been through its waves. */
static bool is_proved(const ModelSet *set, int value)
{
    for (const ModelRevision *revision = set->revisions; revision <= set->revisions + set->latest;
         revision++)
        if (revision->state.cleared &&
            (revision->definition.value == value || revision->definition.prod_value == value))
            return true;
    return false;
}

static void begin(World *world, Spread *spread, const Operation *operation, int value)
{
    const ModelOperation *model = model_operation(world, operation->id);
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    if (spread->has_begun)
        return;
    int plan = model_plan(model->operation.waves);
    *spread = (Spread){.has_begun = true,
                       .is_bound = plan > 0,
                       .is_deletion = operation->kind == KIND_DELETE,
                       .is_refused = spread->is_refused,
                       .refused_revision = spread->refused_revision,
                       .returned_revision = spread->returned_revision,
                       .pushed = spread->pushed,
                       .has_own_waves = seen->is_explicit,
                       .set = (int)model->operation.set_id - 1,
                       .plan = plan,
                       .first_revision = operation->revision,
                       .first_time = operation->create_time};
    const ModelSet *set = model_set(world, operation->set_id);
    spread->is_bound &= (operation->own_waves || plan == set->plan) && !is_proved(set, value);
    spread->operation_id = operation->id;
    for (int i = 0; i < model->task_count; i++) {
        const ModelTask *task = &model->tasks[i];
        bool is_due =
            task->task.status <= TASK_RUNNING && task->task.wave == 0 &&
            (spread->is_deletion || model_content(world, task->task.inputs_id) % 1000 == value);
        if (is_due && world->accounts[ACCOUNT_AT(task->place)].unit == DEV &&
            model_is_active(world, task->place))
            spread->canaries |= 1U << task->place;
    }
}

/* Returns the first wave, from 1, that must still pass before the value may reach `place`, or 0. */
static int find_skipped_wave(const World *world, const Spread *spread, int place)
{
    const WavePlan *plan = &PLANS[spread->plan];
    if (plan->only_dev)
        return spread->canaries && world->accounts[ACCOUNT_AT(place)].unit != DEV &&
               !has_passed(world, spread, 0);
    int exposed = 0;
    for (int other = 0; other < PLACES; other++) {
        /* The commit that starts this job may also have replaced the instance. */
        Id id = world->records.sets[spread->set].instances[other].id;
        Id before = world->oracle->sets[spread->set].last.instances[other].id;
        exposed += (spread->exposed >> other & 1) &&
                   (spread->is_deletion || (id && (!before || before == id)));
    }
    int room = 0;
    for (int number = 0; number < plan->count && plan->waves[number].count; number++) {
        room += plan->waves[number].count;
        if (exposed >= room && !has_passed(world, spread, number))
            return number + 1;
    }
    return 0;
}

int spreads_find_wave_ahead(World *world, const ModelJob *job)
{
    const Spread *spread = spread_of(world, model_content(world, job->inputs_id) % 1000);
    return spread->is_bound && !((spread->ever | spread->pushed) >> job->place & 1)
               ? find_skipped_wave(world, spread, job->place)
               : 0;
}

static bool is_or_retries(World *world, const Operation *operation, Id id)
{
    while (operation->id != id && operation->repeats)
        operation = &model_operation(world, model_id(operation->retry_of))->operation;
    return operation->id == id;
}

/* An override loses its canary if it was tried in one place only, and is then replaced there. */
static void note_lost_canary(World *world, const Operation *operation, int place, int value)
{
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    EACH_BOUND_SPREAD (spread, world, operation->set_id - 1) {
        bool is_replaced =
            seen->request.override && operation->waves && spread->is_override &&
            spread != spread_of(world, value) && spread->tried == 1U << place &&
            model_plan(operation->waves) == spread->plan && !has_passed(world, spread, 0) &&
            (!PLANS[spread->plan].only_dev || world->accounts[ACCOUNT_AT(place)].unit == DEV);
        spread->has_lost_canary |= is_replaced;
        /* A request for instances with their present overrides asks for the value again. */
        if (KINDS[operation->kind].overrides && spread == spread_of(world, value))
            spread->has_lost_canary = false;
    }
}

static void note_output(World *world, const Operation *operation, const ModelJob *job)
{
    SeenSet *seen = &world->oracle->sets[operation->set_id - 1];
    int output = world->records.inputs[job->inputs_id].output;
    int had = world->records.inputs[model_stack(world, job->stack_id)->stack.good_inputs_id].output;
    if (operation->kind == KIND_DEPLOY && operation->waves && had && output && had != output)
        world->oracle->operations[operation->id].new_output = output;
    if (operation->waves)
        seen->had_output |= 1U << job->place;
}

/* Promise 1 for a value that comes from the other set. */
static void check_output(World *world, const Operation *operation, const ModelJob *job)
{
    const SeenSet *seen = &world->oracle->sets[operation->set_id - 1];
    int output = world->records.inputs[job->inputs_id].output;
    const Stack *stack = &model_stack(world, job->stack_id)->stack;
    bool is_unasked = operation->kind == KIND_AUTO_DEPLOY || operation->kind == KIND_ROLLBACK;
    if (output && output == seen->refused_output && is_unasked && !operation->waves &&
        !(seen->had_output >> job->place & 1) &&
        (!stack->good_inputs_id || world->records.inputs[stack->good_inputs_id].output) &&
        output != world->records.inputs[stack->good_inputs_id].output)
        oracle_fail(world, 1, "%s spreads output %d, which was refused at a wave", operation->uuid,
                    output);
}

static void note_exposure(Spread *spread, const Operation *operation, guint32 bit, bool is_promoted)
{
    /* A job with no waves that repeats the value, or brings a promoted one, takes up no room in a
     * wave. */
    if (operation->waves ||
        !(KINDS[operation->kind].restores || is_promoted || (spread->ever & bit)))
        spread->exposed |= bit & ~spread->pushed;
    spread->tried |= bit;
    spread->ever |= bit;
}

/* A pushed value that has been replaced must pass its waves to come back, unless by a rollback. */
static void note_overwriting(World *world, const Operation *operation, int place, Spread *spread)
{
    if (is_staged(operation->kind) &&
        spread != spread_of(world, world->cloud[operation->set_id - 1][place].content % 1000))
        spread->pushed &= ~(1U << place);
}

/* Whether the revision that was given the waves was rolled back to one that also has the value. */
static bool is_from_before(World *world, const Spread *spread, const Operation *operation,
                           int value)
{
    const ModelRevision *base =
        &model_set(world, operation->set_id)->revisions[operation->base_revision];
    return operation->revision < spread->first_revision ||
           (operation->base_revision < spread->first_revision &&
            operation->revision > spread->first_revision && base->definition.value == value);
}

/* Each revision may have its own canaries. So may a new request once the first canaries have
   passed, since it may bring something else that begins at the first wave. So may a catch-up that
   brings back the failed canary of an earlier request. */
static bool starts_again(World *world, const Spread *spread, const ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    Id failure = model_set(world, operation->set_id)->instances[job->place].failed_operation_id;
    bool brings_a_canary = operation->catches_up && job->wave == 0 && failure &&
                           failure < spread->operation_id && !(spread->tried >> job->place & 1);
    return spread->revision != operation->revision ||
           ((brings_a_canary || !is_or_retries(world, operation, spread->operation_id)) &&
            has_passed(world, spread, 0));
}

/* Whether the place has failed as the value's canary, even before any job could bring it. */
static bool has_failed_as_canary(World *world, const ModelJob *job, int value)
{
    const ModelSet *set =
        model_set(world, model_operation(world, job->operation_id)->operation.set_id);
    Id failure = set->instances[job->place].failed_operation_id;
    const ModelTask *task =
        failure ? model_task_at(model_operation(world, failure), job->place) : NULL;
    return job->wave == 0 && task && task->task.wave == 0 &&
           model_content(world, task->task.inputs_id) % 1000 == value;
}

static int value_of(World *world, const ModelJob *job)
{
    return job->role == JOB_DESTROYS
               ? deletion_of(world, &model_operation(world, job->operation_id)->operation)
               : model_content(world, job->inputs_id) % 1000;
}

void spreads_note_job(World *world, const ModelJob *job)
{
    const Operation *operation = &model_operation(world, job->operation_id)->operation;
    SeenOperation *seen = &world->oracle->operations[operation->id];
    int value = value_of(world, job);
    if (seen->needs_waves && !operation->waves)
        oracle_fail(world, 1, "%s runs without waves, and nobody asked for that", operation->uuid);
    /* A request that names other waves frees earlier changes from theirs. */
    EACH_BOUND_SPREAD (other, world, operation->set_id - 1)
        if (other->is_deletion == (job->role == JOB_DESTROYS) && operation->own_waves &&
            model_plan(operation->waves) != other->plan)
            other->is_bound = false;
    EACH_BOUND_SPREAD (other, world, operation->set_id - 1)
        if (operation->kind == KIND_ROLLBACK || operation->kind == KIND_AUTO_ROLLBACK)
            other->exposed &= ~(1U << job->place);
    note_lost_canary(world, operation, job->place, value);
    if (job->role == JOB_APPLIES)
        check_output(world, operation, job);
    note_output(world, operation, job);
    if (!value)
        return;
    Spread *spread = spread_of(world, value);
    begin(world, spread, operation, value);
    guint32 bit = 1U << job->place;
    note_overwriting(world, operation, job->place, spread);
    if (operation->retry_of && spread->is_refused && !(spread->ever & bit) &&
        is_staged(operation->kind) && operation->revision < operation->base_revision &&
        operation->waves && !seen->is_explicit)
        oracle_fail(world, 1, "%s finds a new canary for value %d, which was refused and replaced",
                    operation->uuid, value);
    const ModelInputs *inputs = &world->records.inputs[job->inputs_id];
    if (spread->has_own_waves && !inputs->override && is_staged(operation->kind) &&
        is_from_before(world, spread, operation, value))
        spread->is_bound = false;
    /* The value may get its canary back, or get a new one. */
    if ((spread->tried & bit) ||
        model_task_at(model_operation(world, operation->id), job->place)->task.wave == 0)
        spread->has_lost_canary = false;
    if (spread->is_bound && spread->has_lost_canary && !(spread->ever & bit) &&
        model_stack(world, job->stack_id)->stack.good_inputs_id && operation->waves &&
        operation->kind == KIND_DEPLOY && model_plan(operation->waves) == spread->plan)
        oracle_fail(world, 1, "%s spreads value %d, which its canary no longer has",
                    operation->uuid, value);
    if (operation->waves && starts_again(world, spread, job))
        spread->exposed = 0;
    if (operation->waves) {
        spread->revision = operation->revision;
        spread->operation_id = operation->id;
    }
    RevisionState state = model_set(world, operation->set_id)->revisions[inputs->revision].state;
    bool is_promoted = !is_staged(operation->kind) && !inputs->override && state.promoted &&
                       (state.cleared || inputs->revision < spread->first_revision);
    int wave = spread->is_bound && !((spread->ever | spread->pushed) & bit) && !is_promoted
                   ? find_skipped_wave(world, spread, job->place)
                   : 0;
    if (wave && !has_failed_as_canary(world, job, value))
        oracle_fail(world, 1, "%s takes %s %d to %s/%s, before it has passed wave %d of '%s'",
                    operation->uuid, spread->is_deletion ? "deletion" : "value", value,
                    model_place(job->place).account_id, model_place(job->place).region, wave,
                    PLANS[spread->plan].name);
    spread->is_override = inputs->override != 0;
    seen->first_exposed = (seen->first_exposed & ~bit) | (bit & ~spread->exposed);
    seen->first_ever = (seen->first_ever & ~bit) | (bit & ~spread->ever);
    note_exposure(spread, operation, bit, is_promoted);
}

/* A job that never began has exposed nothing, unless an earlier one had. */
void spreads_note_unstarted(World *world, const ModelJob *job)
{
    if (job->role != JOB_APPLIES && job->role != JOB_DESTROYS)
        return;
    const SeenOperation *seen = &world->oracle->operations[job->operation_id];
    Spread *spread = spread_of(world, value_of(world, job));
    spread->exposed &= ~(seen->first_exposed & 1U << job->place);
    spread->ever &= ~(seen->first_ever & 1U << job->place);
}

/* Clears the refusal of the operation's value, once it has passed a check or bypassed the waves. */
static void forgive(World *world, const Operation *operation)
{
    spread_of(world,
              model_set(world, operation->set_id)->revisions[operation->revision].definition.value)
        ->is_refused = false;
}

void spreads_note_check(World *world, const Operation *operation, int wave, bool is_gate)
{
    world->oracle->operations[operation->id].checks_passed[wave]++;
    if (operation->partial)
        return;
    /* A check counts for every value that the operation carries, even one that no canary gets. */
    const ModelOperation *model = model_operation(world, operation->id);
    const Definition *definition =
        &model_set(world, operation->set_id)->revisions[operation->revision].definition;
    int deletion = deletion_of(world, operation);
    begin(world, spread_of(world, deletion), operation, deletion);
    begin(world, spread_of(world, definition->value), operation, definition->value);
    begin(world, spread_of(world, definition->prod_value), operation, definition->prod_value);
    for (int i = 0; i < model->task_count && !deletion; i++) {
        int value = model_content(world, model->tasks[i].task.inputs_id) % 1000;
        begin(world, spread_of(world, value), operation, value);
    }
    EACH_BOUND_SPREAD (spread, world, operation->set_id - 1)
        if (spread->is_deletion == (operation->kind == KIND_DELETE)) {
            /* If a change passes its first wave again, its second wave gets new members. */
            spread->exposed = wave == 0 && has_passed(world, spread, 0) ? 0 : spread->exposed;
            *(is_gate ? &spread->opened[wave] : &spread->healthy[wave]) = true;
        }
    forgive(world, operation);
}

/* An account that moved away during the rollout is no longer part of it. Nor is a canary whose
   region was not enabled, since it has had its turn. */
static bool has_dropped_out(const World *world, const ModelOperation *model, const ModelTask *task)
{
    if (g_strcmp0(task->task.cause, CAUSE_REGION_DISABLED) == 0)
        return task->task.wave >= 0 &&
               task->task.wave < PLANS[model_plan(model->operation.waves)].count;
    return g_strcmp0(task->task.cause, CAUSE_MOVED) == 0 ||
           (task->task.status == TASK_UNCHANGED &&
            task->task.placement[0] - '0' != (int)world->accounts[ACCOUNT_AT(task->place)].unit);
}

/* Auto-deploy takes a promoted revision to accounts that no operation has named, so a gate must be
   asked even with no work behind it. */
static void check_last_gate(World *world, const Operation *operation)
{
    const ModelOperation *model = model_operation(world, operation->id);
    const ModelSet *set = model_set(world, operation->set_id);
    const WavePlan *plan = &PLANS[model_plan(operation->waves)];
    bool has_canary = false;
    for (int i = 0; i < model->task_count; i++)
        has_canary |=
            model->tasks[i].task.status == TASK_COMPLETE && model->tasks[i].task.wave == 0;
    if (set->auto_deploys && is_staged(operation->kind) && plan->waves[0].gate && has_canary &&
        operation->proposed_revision == set->promoted &&
        set->promoted != world->oracle->sets[operation->set_id - 1].last.promoted &&
        operation->phase == PHASE_COMPLETE && model->verdict_count == 0)
        oracle_fail(world, 1, "%s promoted its revision, and its gate was never asked",
                    operation->uuid);
}

/* A request for instances with their present overrides asks for those again, even with no job. */
static void note_asked_again(World *world, const ModelOperation *model)
{
    const Operation *operation = &model->operation;
    if (!KINDS[operation->kind].overrides || !operation->accepted || operation->repeats ||
        world->oracle->operations[operation->id].request.override)
        return;
    for (int i = 0; i < model->task_count; i++)
        spread_of(world, world->records.inputs[model->tasks[i].task.inputs_id].override)
            ->has_lost_canary = false;
}

void spreads_note_ending(World *world, const Operation *operation)
{
    const ModelOperation *model = model_operation(world, operation->id);
    EACH_BOUND_SPREAD (spread, world, operation->set_id - 1) {
        if ((is_staged(operation->kind) ||
             (operation->kind == KIND_ROLLBACK && operation->waves)) &&
            operation->accepted && operation->revision != spread->revision && !spread->is_deletion)
            spread->exposed = 0;
        /* Other overrides may take over the value's canaries, and it then begins again. */
        if (KINDS[operation->kind].overrides && operation->accepted && !operation->repeats &&
            operation->id > spread->operation_id && !spread->is_deletion &&
            has_passed(world, spread, 0))
            spread->exposed = 0;
        if (world->oracle->operations[operation->id].is_noted && operation->accepted &&
            model_plan(operation->waves) != spread->plan &&
            spread->is_deletion == (operation->kind == KIND_DELETE))
            spread->is_bound = false;
        if (operation->phase == PHASE_COMPLETE &&
            spread == spread_of(world, world->oracle->operations[operation->id].deletion))
            spread->is_bound = false;
        /* A place counts as a canary even if its job could not start. */
        for (int i = 0; i < model->task_count && operation->waves; i++)
            spread->ever |= (guint32)(model->tasks[i].task.status == TASK_FAILED)
                            << model->tasks[i].place;
        for (int i = 0; i < model->task_count; i++)
            if (operation->phase == PHASE_COMPLETE &&
                has_dropped_out(world, model, &model->tasks[i]))
                spread->ever |= 1U << model->tasks[i].place;
    }
    note_asked_again(world, model);
    bool was_refused =
        g_str_has_prefix(model->message, "The health check") ||
        (model->verdict_count && !model->verdicts[model->verdict_count - 1].approved &&
         operation->wave >= 0);
    const SeenOperation *seen = &world->oracle->operations[operation->id];
    if (operation->accepted && (is_staged(operation->kind) || KINDS[operation->kind].restores))
        world->oracle->sets[operation->set_id - 1].refused_output =
            was_refused ? seen->new_output : 0;
    check_last_gate(world, operation);
    /* Overrides are bound by their request's waves, or by none, even if that never ran a job. */
    if (seen->request.override && operation->accepted && operation->wave < 0)
        begin(world, spread_of(world, seen->request.override), operation, seen->request.override);
    bool names_waves = operation->own_waves && (is_staged(operation->kind) || seen->is_explicit);
    const ModelSet *set = model_set(world, operation->set_id);
    int value = set->revisions[operation->revision].definition.value;
    if (was_refused && operation->revision == spread_of(world, value)->returned_revision)
        spread_of(world, value)->returned_revision = 0;
    if (was_refused && operation->proposed_revision && operation->kind == KIND_DEPLOY &&
        value != set->revisions[operation->base_revision].definition.value &&
        !is_proved(set, value)) {
        spread_of(world, value)->is_refused = true;
        spread_of(world, value)->refused_revision = operation->revision;
        spread_of(world, value)->set = (int)operation->set_id - 1;
    } else if (names_waves && operation->accepted && !was_refused) {
        forgive(world, operation);
    }
}

bool spread_has_come_back(const ModelSet *set, const Spread *spread)
{
    return spread->returned_revision > spread->refused_revision &&
           set->promoted >= spread->returned_revision;
}

void spreads_check_promotion(World *world, int set)
{
    const ModelSet *model = &world->records.sets[set];
    int value = model->revisions[model->promoted].definition.value;
    /* A set with no instance has nothing on which to prove a new revision. */
    bool is_empty = true;
    for (int place = 0; place < PLACES; place++)
        is_empty &= !model->instances[place].id;
    if (spread_of(world, value)->is_refused &&
        !spread_has_come_back(model, spread_of(world, value)) &&
        !(is_empty && model->promoted > spread_of(world, value)->revision))
        oracle_fail(world, 4, "%s promoted revision %d, though its value %d was refused at a wave",
                    SET_NAMES[set], model->promoted, value);
}

/* Whether the set's latest revision and overrides give `value` to the instance at `place`. */
static bool is_meant_for(World *world, int index, int place, int value)
{
    const ModelSet *set = &world->records.sets[index];
    ModelInputs inputs =
        model_compose(world, index, set->latest, place, set->instances[place].override);
    int meant = inputs.override     ? inputs.override
                : inputs.rule_value ? inputs.rule_value
                                    : set->revisions[set->latest].definition.value;
    return set->instances[place].id && meant == value;
}

void spreads_note_commit(World *world, int set, bool an_operation_completed)
{
    const ModelSet *model = &world->records.sets[set];
    const Outline *last = &world->oracle->sets[set].last;
    for (int place = 0; place < PLACES; place++) {
        const ModelInstance *now = &model->instances[place];
        bool is_gone = last->instances[place].id != now->id ||
                       last->instances[place].stack_id != now->stack_id;
        if (last->instances[place].id &&
            (is_gone || last->instances[place].override != now->override))
            forget_place(world, set, place, is_gone);
    }
    EACH_BOUND_SPREAD (spread, world, set) {
        /* A new instance must be destroyed before its account's home instance, so it is the new
         * canary. */
        for (int place = 0; place < PLACES && spread->is_deletion && model->home; place++)
            if (!last->instances[place].id && model->instances[place].id)
                spread->exposed &= ~(((1U << REGIONS) - 1) << (ACCOUNT_AT(place) * REGIONS));
        guint32 meant = 0;
        guint32 active = 0;
        for (int place = 0; place < PLACES && !spread->is_deletion; place++) {
            meant |=
                (guint32)is_meant_for(world, set, place, (int)(spread - world->oracle->spreads))
                << place;
            active |=
                (guint32)(model_is_active(world, place) &&
                          !restrictions_excuse(world, set, place) &&
                          model_covers(world, model->scope, place) &&
                          model->instances[place].status != INSTANCE_INOPERABLE &&
                          !model_stack(world, model->instances[place].stack_id)->stack.deleting &&
                          !model_stack(world, model->instances[place].stack_id)->stack.adopted)
                << place;
        }
        /* A value is free of its waves once it is replaced, or has reached every place it can. */
        if (!spread->is_deletion &&
            (!meant ||
             (an_operation_completed && !(meant & active & ~spread->ever & ~spread->pushed))))
            spread->is_bound = false;
    }
}
