#include "requests.h"

#include "engine.h"
#include "lifecycle/acceptance.h"
#include "lifecycle/adoption.h"
#include "lifecycle/approval.h"
#include "lifecycle/arrivals.h"
#include "lifecycle/catch_up.h"
#include "lifecycle/queue.h"
#include "lifecycle/restrictions.h"
#include "lifecycle/retries.h"
#include "lifecycle/revisions.h"
#include "lifecycle/rollbacks.h"
#include "oracle.h"

static const Area EVERYWHERE = ((Area)1 << (PLACES * UNITS)) - 1;

bool request_set_is_idle(World *world, int set)
{
    for (Id id = 1; id <= world->records.operation_count; id++) {
        const Operation *operation = &model_operation(world, id)->operation;
        if (operation->set_id == set + 1 && operation->phase < PHASE_COMPLETE &&
            !operation_only_reads(operation))
            return false;
    }
    return true;
}

static Id refuse(World *world, const char *why)
{
    world_tell(world, "      refused: %s", why);
    world->met_damage = false;
    return 0;
}

/* Returns the set if the request may go on, or else NULL. */
static StackSet *admit(World *world, const Request *request)
{
    Ledger *ledger = &world->ledger;
    while (acceptance_continue(ledger, request->set + 1))
        oracle_committed(world);
    g_autoptr(StackSet) set = ledger->set(ledger, request->set + 1);
    OperationMode mode = KINDS[request->previews ? KIND_PREVIEW : request->kind].mode;
    g_autoptr(Operation) obstacle = queue_obstacle(ledger, set, mode);
    bool is_fresh = world->now - world->read_time <= MAX_AGE || model_engine_read_directory(world);
    if (obstacle || !is_fresh || world->revoked[request->person]) {
        refuse(world, obstacle   ? "the set is busy"
                      : is_fresh ? "the key is revoked"
                                 : "the directory is down");
        return NULL;
    }
    return g_steal_pointer(&set);
}

static Operation draft_of(const StackSet *set, const Request *request)
{
    return (Operation){.set_id = set->id,
                       .kind = request->previews ? KIND_PREVIEW : request->kind,
                       .subject = request->kind,
                       .requester = (char *)PEOPLE_NAMES[request->person],
                       .skip_unchanged = request->skip_unchanged,
                       .force = request->force,
                       .breaks_freezes = request->breaks_freezes,
                       .partial = request->partial,
                       .replaces = request->replaces,
                       .rollback_on_failure = request->rollback_on_failure,
                       .base_revision = set->latest_revision,
                       .review = (char *)model_review_uuid(request->review),
                       .waves = request->plan > 0 ? (char *)PLANS[request->plan].name : NULL,
                       .own_waves = request->plan != WAVES_NOT_GIVEN};
}

static Operation *store(World *world, const Operation *draft, const Request *request)
{
    Operation *operation = world->ledger.add_operation(&world->ledger, draft);
    ModelOperation *model = model_operation(world, operation->id);
    const ModelSet *set = &world->records.sets[request->set];
    model->targets = request->targets;
    model->scope_before = set->scope;
    model->actor = request->person;
    model->preferences = set->preferences;
    return operation;
}

static char placement_of(const ModelAccount *account)
{
    return (char)(account->departed ? 'x' : '0' + account->unit);
}

static void add_task(World *world, const Operation *operation, int place, Id inputs_id)
{
    Ledger *ledger = &world->ledger;
    Place where = model_place(place);
    const ModelAccount *account = &world->accounts[ACCOUNT_AT(place)];
    Task task = {.operation_id = operation->id,
                 .account_id = (char *)where.account_id,
                 .region = (char *)where.region,
                 .placement = (char[]){placement_of(account), 0},
                 .coverage = operation_traits(operation)->creates
                                 ? COVERED_BY_SCOPE | COVERED_BY_TARGETS
                                 : ledger->coverage(ledger, operation, where),
                 .inputs_id = account->departed ? 0 : inputs_id,
                 .as_of = operation->id,
                 .inactivity = (char *)ledger->inactivity(ledger, where.account_id)};
    ledger->add_task(ledger, &task);
}

/* Takes ownership of `operation`. */
static Id submit(World *world, Operation *operation, const Request *request)
{
    G_GNUC_UNUSED g_autoptr(Operation) owned = operation;
    world_tell(world, "      as %s, revision %d", operation->uuid, operation->revision);
    oracle_requested(world, operation->id, request);
    g_autofree char *note = acceptance_submit(&world->ledger, operation);
    world->met_damage = false;
    oracle_submitted(world, operation->id, request, note != NULL);
    return operation->id;
}

static int override_at(World *world, const ModelSet *set, int place)
{
    Id kept = model_stack(world, set->left_behind[place])->stack.good_inputs_id;
    return set->instances[place].id ? set->instances[place].override
                                    : world->records.inputs[kept].override;
}

static Id inputs_for(World *world, const Request *request, int revision, int place)
{
    const ModelSet *set = &world->records.sets[request->set];
    if (KINDS[request->kind].inputs == INPUTS_LAST_GOOD)
        return model_stack(world, set->instances[place].stack_id)->stack.good_inputs_id;
    int override = request->override ? request->override : override_at(world, set, place);
    return model_intern(world, model_compose(world, request->set, revision, place, override));
}

static bool is_selected(const World *world, const Request *request, int place)
{
    /* An account that has left is found under the OU that it was last in. */
    bool is_targeted = request->targets & AREA_BIT(place, world->accounts[ACCOUNT_AT(place)].unit);
    return is_targeted && (KINDS[request->kind].creates
                               ? !world->accounts[ACCOUNT_AT(place)].departed
                               : world->records.sets[request->set].instances[place].id != 0);
}

static int add_revision(ModelSet *set, Definition definition)
{
    g_assert(set->revision_count + 1 < MOST_REVISIONS);
    set->revisions[++set->revision_count] =
        (ModelRevision){definition, {REVISION_PROPOSED, false, false}};
    return set->revision_count;
}

static bool same_definition(const Definition *a, const Definition *b)
{
    return a->template_id == b->template_id && a->value == b->value &&
           a->prod_value == b->prod_value && a->depends == b->depends && a->engine == b->engine;
}

Id request_start(World *world, const Request *request)
{
    Ledger *ledger = &world->ledger;
    ModelSet *model = &world->records.sets[request->set];
    g_autoptr(StackSet) set = admit(world, request);
    if (!set)
        return 0;
    const Definition *definition = request->definition;
    bool revises =
        definition && !same_definition(definition, &model->revisions[model->latest].definition);
    g_autoptr(GPtrArray) names = strings_new();
    if (revises && definition->depends)
        strings_add(names, SET_NAMES[!request->set]);
    g_autofree char *cycle = dependencies_find_cycle(ledger, set, names, NULL);
    if (cycle)
        return refuse(world, cycle);
    Operation draft = draft_of(set, request);
    int revision = revises ? add_revision(model, *definition) : model->latest;
    draft.revision = KINDS[request->kind].advances ? revision : 0;
    /* The model has no private numbers, so a preview that proposed nothing would find its revision
       superseded. The histories without manifests were recorded so. */
    draft.proposed_revision =
        revises && (!request->previews || world->has_manifests) ? revision : 0;
    /* The lifecycle asks only whether there is any. */
    draft.upstream = model->revisions[draft.revision].definition.depends ? json_true() : NULL;
    Operation *operation = store(world, &draft, request);
    for (int place = 0; place < PLACES; place++)
        if (is_selected(world, request, place))
            add_task(world, operation, place, inputs_for(world, request, revision, place));
    return submit(world, operation, request);
}

static Request repeat_of(const ModelOperation *earlier, int person)
{
    return (Request){(int)earlier->operation.set_id - 1, earlier->operation.kind, .person = person,
                     .targets = earlier->targets, .plan = WAVES_NOT_GIVEN};
}

static void mark_catch_up(World *world, const Operation *original, guint32 places, Operation *draft)
{
    Ledger *ledger = &world->ledger;
    g_autoptr(GPtrArray) instances = list_new(instance_free);
    for (int place = 0; place < PLACES; place++)
        if (places >> place & 1)
            g_ptr_array_add(instances, ledger->instance(ledger, draft->set_id, model_place(place)));
    catch_up_mark(ledger, original, instances, draft);
}

/* `only` has a bit for each place of a catch-up, and is 0 for a person's retry. */
static Id retry(World *world, const StackSet *set, const ModelOperation *earlier,
                const Request *request, guint32 only)
{
    Ledger *ledger = &world->ledger;
    const Operation *original = &earlier->operation;
    Operation draft = draft_of(set, request);
    g_autoptr(GError) error = NULL;
    bool may = retry_inherit(ledger, set, original, &draft, &error);
    G_GNUC_UNUSED g_autofree char *retry_of = draft.retry_of;
    G_GNUC_UNUSED g_autofree char *waves = draft.waves;
    G_GNUC_UNUSED g_autofree char *review = draft.review;
    g_autoptr(GPtrArray) tasks = list_new(task_free);
    for (int i = 0; may && i < earlier->task_count; i++) {
        g_autoptr(Task) task =
            ledger->task_at(ledger, original->id, model_place(earlier->tasks[i].place));
        if ((!only || (only >> earlier->tasks[i].place & 1)) &&
            retry_takes(ledger, set, original, task))
            g_ptr_array_add(tasks, g_steal_pointer(&task));
    }
    if (!may || (tasks->len == 0 && !retry_has_checks_left(ledger, original)))
        return refuse(world, may ? "nothing to retry" : error->message);
    if (only)
        mark_catch_up(world, original, only, &draft);
    Operation *operation = store(world, &draft, request);
    model_operation(world, operation->id)->scope_before = earlier->scope_before;
    FOR_EACH (Task, task, tasks) {
        task->operation_id = operation->id;
        ledger->add_task(ledger, task);
    }
    return submit(world, operation, request);
}

Id request_retry(World *world, Id original_id, int person, bool force, Id breaks_freezes)
{
    const ModelOperation *earlier = model_operation(world, original_id);
    Request request = repeat_of(earlier, person);
    request.force = force;
    request.breaks_freezes = breaks_freezes;
    g_autoptr(StackSet) set =
        phase_is_finished(earlier->operation.phase) ? admit(world, &request) : NULL;
    return set ? retry(world, set, earlier, &request, 0) : 0;
}

Id request_rollback(World *world, const Request *request, int revision)
{
    Ledger *ledger = &world->ledger;
    g_autoptr(StackSet) set =
        request_set_is_idle(world, request->set) ? admit(world, request) : NULL;
    RollbackGoal goal;
    g_autoptr(GError) error = NULL;
    if (!set || !rollback_choose_goal(ledger, set, revision, &goal, &error))
        return refuse(world, error ? error->message : "it cannot start");
    Operation draft = draft_of(set, request);
    draft.revision = goal.revision;
    draft.proposed_revision = goal.revision == set->latest_revision ? 0 : goal.revision;
    draft.skip_unchanged = true;
    Operation *operation = store(world, &draft, request);
    EACH_RECORD (const Instance, instance, ledger, instances, set->id) {
        int place = model_place_index(PLACE_OF(instance));
        Id inputs_id = 0;
        if (rollback_takes(ledger, set, goal, instance, &inputs_id))
            add_task(world, operation, place,
                     inputs_id ? inputs_id : inputs_for(world, request, goal.revision, place));
    }
    return submit(world, operation, request);
}

Id request_apply_preview(World *world, Id preview_id, int person, int plan)
{
    Ledger *ledger = &world->ledger;
    g_autoptr(Operation) preview = ledger->operation(ledger, model_uuid(preview_id));
    ModelOperation *planned = model_operation(world, preview_id);
    ModelSet *model = model_set(world, preview->set_id);
    Request request = {(int)preview->set_id - 1,
                       preview->subject,
                       .person = person,
                       .targets = planned->targets,
                       .plan = plan,
                       .skip_unchanged = preview->skip_unchanged,
                       .partial = preview->partial,
                       .replaces = preview->replaces};
    g_autoptr(StackSet) set = admit(world, &request);
    g_autoptr(GError) error = NULL;
    if (!set || !preview_check_approval(ledger, set, preview, PEOPLE_NAMES[person], world->now,
                                        3600, &error))
        return refuse(world, error ? error->message : "it cannot start");
    Definition definition = model->revisions[preview->revision].definition;
    bool revises = preview->revision &&
                   !same_definition(&definition, &model->revisions[model->latest].definition);
    if (revises && preview->base_revision != model->latest)
        return refuse(world, "the set has been revised");
    Operation draft = draft_of(set, &request);
    int revision = revises ? add_revision(model, definition) : model->latest;
    draft.revision = preview->revision ? revision : 0;
    draft.proposed_revision = revises ? revision : 0;
    draft.approver = draft.requester;
    draft.requester = preview->requester;
    draft.preview = preview->uuid;
    Operation *operation = store(world, &draft, &request);
    for (int place = 0; place < PLACES; place++)
        if (is_selected(world, &request, place) && model_task_at(planned, place))
            add_task(world, operation, place, inputs_for(world, &request, revision, place));
    preview_note_approval(ledger, preview, operation, NULL, world->now);
    return submit(world, operation, &request);
}

/* The service wants an idle set, but a repair may begin just after it has looked. So this asks only
   for room. */
Id request_guards(World *world, int set_index, int person, ModelGuards guards)
{
    Request request = {set_index, KIND_LOOSEN, .person = person, .plan = WAVES_NOT_GIVEN};
    g_autoptr(StackSet) set = admit(world, &request);
    if (!set)
        return 0;
    Operation draft = draft_of(set, &request);
    Operation *operation = store(world, &draft, &request);
    model_operation(world, operation->id)->guards = guards;
    return submit(world, operation, &request);
}

/* Returns the kind of operation that targeting/reconciliation.c would choose for the place, or
   KIND_COUNT if auto-deploy has nothing to do there. */
static OperationKind reconcile_place(World *world, const StackSet *set, int place, bool consent)
{
    Ledger *ledger = &world->ledger;
    const ModelSet *model = model_set(world, set->id);
    const ModelInstance *stored = &model->instances[place];
    const ModelAccount *account = &world->accounts[ACCOUNT_AT(place)];
    bool has_changed = stored->placement[0] != placement_of(account);
    if (restriction_on_change(ledger, set, model_place(place), 0) &&
        !model_covers(world, model->scope, place))
        return KIND_COUNT;
    bool may_remove = stored->id && has_changed && !arrival_awaits_consent(set, consent);
    if (may_remove && account->departed)
        return KIND_AUTO_FORGET;
    if (!model_is_active(world, place) || (stored->id && (stored->status == INSTANCE_INOPERABLE ||
                                                          !(has_changed || stored->dormant))))
        return KIND_COUNT;
    if (!model_covers(world, model->scope, place))
        return !may_remove               ? KIND_COUNT
               : model->destroys_leavers ? KIND_AUTO_DELETE
                                         : KIND_AUTO_FORGET;
    g_autoptr(Instance) instance = ledger->instance(ledger, set->id, model_place(place));
    bool waits = stored->dormant &&
                 model->revisions[arrival_revision(ledger, set, instance)].definition.depends &&
                 !model_upstream_output(world, (int)set->id - 1, place);
    return !waits && arrival_examine(ledger, set, instance, model_place(place), consent) ==
                         ARRIVAL_READY
               ? KIND_AUTO_DEPLOY
               : KIND_COUNT;
}

/* `places` has a bit for each place. `original` is the operation that it catches up, or NULL. */
static Id follow_organization(World *world, const StackSet *set, const Request *request,
                              guint32 places, const Operation *original)
{
    Ledger *ledger = &world->ledger;
    Operation draft = draft_of(set, request);
    draft.skip_unchanged = request->kind == KIND_AUTO_DEPLOY;
    draft.revision = request->kind == KIND_AUTO_DEPLOY ? set->promoted_revision : 0;
    if (original)
        mark_catch_up(world, original, places, &draft);
    Operation *operation = store(world, &draft, request);
    for (int place = 0; place < PLACES; place++) {
        g_autoptr(Instance) instance = ledger->instance(ledger, set->id, model_place(place));
        if (places >> place & 1)
            add_task(world, operation, place,
                     inputs_for(world, request, arrival_revision(ledger, set, instance), place));
    }
    return submit(world, operation, request);
}

Id request_reconcile(World *world, int set_index, bool consent)
{
    Request request = {set_index, KIND_AUTO_DEPLOY, .targets = EVERYWHERE, .plan = WAVES_NOT_GIVEN};
    g_autoptr(StackSet) set = request_set_is_idle(world, set_index) ? admit(world, &request) : NULL;
    if (!set)
        return 0;
    world->records.sets[set_index].restored &= !consent;
    OperationKind kinds[PLACES];
    request.kind = KIND_COUNT;
    for (int place = 0; place < PLACES; place++) {
        kinds[place] = reconcile_place(world, set, place, consent);
        if (kinds[place] != KIND_COUNT &&
            (request.kind == KIND_COUNT || request.kind == KIND_AUTO_DEPLOY))
            request.kind = kinds[place];
    }
    if (request.kind == KIND_COUNT)
        return refuse(world, "nothing to do");
    world_tell(world, "      which is to %s", KIND_NAMES[request.kind]);
    guint32 places = 0;
    for (int place = 0; place < PLACES; place++)
        places |= (guint32)(kinds[place] == request.kind) << place;
    return follow_organization(world, set, &request, places, NULL);
}

Id request_catch_up(World *world, int set_index)
{
    Request request = {set_index, KIND_AUTO_DEPLOY, .targets = EVERYWHERE, .plan = WAVES_NOT_GIVEN};
    g_autoptr(StackSet) set = request_set_is_idle(world, set_index) ? admit(world, &request) : NULL;
    if (!set)
        return 0;
    g_auto(CatchUp) found = catch_up_find(&world->ledger, set, world->now);
    world->met_damage = false;
    if (!found.original)
        return 0;
    world_tell(world, "automation catches %s up%s", found.original->uuid,
               found.as_arrival ? ", as arrivals" : "");
    guint32 places = 0;
    FOR_EACH (const Instance, instance, found.instances)
        places |= 1U << model_place_index(PLACE_OF(instance));
    if (found.as_arrival)
        return follow_organization(world, set, &request, places, found.original);
    const ModelOperation *earlier = model_operation(world, found.original->id);
    request = repeat_of(earlier, earlier->actor);
    Id id = retry(world, set, earlier, &request, places);
    /* It would be found again at every turn, and keep the later ones from theirs. */
    if (!id)
        oracle_fail(world, 14, "%s is due to be caught up, and cannot be retried",
                    found.original->uuid);
    return id;
}

static bool has_pending_task(World *world, int set, int place)
{
    for (Id id = 1; id <= world->records.operation_count; id++) {
        ModelOperation *model = model_operation(world, id);
        const ModelTask *task = model_task_at(model, place);
        if (task && model->operation.set_id == set + 1 &&
            !operation_only_reads(&model->operation) && !task_is_finished(task->task.status))
            return true;
    }
    return false;
}

static void create_for_push(World *world, int set, int place)
{
    Records *records = &world->records;
    Id stack_id = ++records->stack_count;
    records->stacks[stack_id] = (ModelStack){.stack.id = stack_id};
    records->sets[set].instances[place] =
        (ModelInstance){++records->serial, stack_id, .changed_by = records->operation_count + 1,
                        .create_time = world->now};
    if (!model_covers(world, records->sets[set].scope, place))
        for (int unit = 0; unit < UNITS; unit++)
            records->sets[set].scope |= AREA_BIT(place, unit);
}

bool request_push(World *world, int set, int place, Resources real, Id breaks_freezes)
{
    Ledger *ledger = &world->ledger;
    while (acceptance_continue(ledger, set + 1))
        oracle_committed(world);
    const ModelInstance *stored = &world->records.sets[set].instances[place];
    if (has_pending_task(world, set, place) || world->accounts[ACCOUNT_AT(place)].departed ||
        (stored->id && stored->id == world->damaged_instance))
        return refuse(world, "it is busy, gone or damaged");
    g_autoptr(StackSet) record = ledger->set(ledger, set + 1);
    if (restriction_on_change(ledger, record, model_place(place), breaks_freezes))
        return refuse(world, "it is restricted");
    restrictions_check_write(world, set, place, breaks_freezes);
    if (!stored->id)
        create_for_push(world, set, place);
    g_autoptr(Instance) instance = ledger->instance(ledger, set + 1, model_place(place));
    adoption_begin(instance, true);
    if (!instance->stack.drifted)
        instance->stack.drift_check_time = instance->stack.finding_id = 0;
    ledger->save_stack(ledger, &instance->stack);
    ledger->save_instance(ledger, instance);
    ModelStack *stack = model_stack(world, stored->stack_id);
    stack->version++;
    stack->stack.resource_count = 1;
    stack->output = real.content % 1000;
    stack->damaged = false;
    world->cloud[set][place] = real;
    oracle_pushed(world, set, place);
    return true;
}
