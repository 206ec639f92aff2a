/* The model ledger's sets, operations and tasks. */
#include "world.h"

#include <string.h>

static char *kept(const char *text)
{
    return (char *)g_intern_string(text);
}

static StackSet *get_set(Ledger *self, Id id)
{
    const ModelSet *model = model_set(WORLD(self), id);
    StackSet set = {id,
                    .name = g_strdup(SET_NAMES[id - 1]),
                    .executor = g_strdup("model"),
                    .parallel_operations = model->parallel,
                    .auto_rollback = model->auto_rollback,
                    .latest_revision = model->latest,
                    .promoted_revision = model->promoted,
                    .restored = model->restored};
    for (int number = 1; number <= model->latest; number++)
        set.cleared_revision =
            model->revisions[number].state.cleared ? number : set.cleared_revision;
    for (Id other = WORLD(self)->records.operation_count; other > 0 && !set.busy; other--) {
        const Operation *operation = &model_operation(WORLD(self), other)->operation;
        set.busy = operation->phase < PHASE_COMPLETE && operation->set_id == id &&
                   !operation_only_reads(operation);
    }
    return g_memdup2(&set, sizeof set);
}

static StackSet *set_named(Ledger *self, const StackSet *sibling G_GNUC_UNUSED, const char *name)
{
    return get_set(self, strcmp(name, SET_NAMES[0]) == 0 ? 1 : 2);
}

static Guards guards(Ledger *self, const StackSet *set, const Operation *operation)
{
    const ModelSet *model = model_set(WORLD(self), set->id);
    const WavePlan *plan = &PLANS[operation ? model_plan(operation->waves) : model->plan];
    Guards read = {operation ? model_operation(WORLD(self), operation->id)->preferences
                             : model->preferences,
                   model->approval,
                   model->separate_approver,
                   model->promotes_within_tolerance,
                   model->auto_deploys,
                   plan->count,
                   .waves = {plan->waves[0], plan->waves[1]},
                   .skips_disabled_regions = model->skips_disabled_regions,
                   .retries = model->retries,
                   .retry_delay = RETRY_DELAY,
                   .retry_joiners_for = RETRY_JOINERS_FOR};
    if (model->home)
        g_strlcpy(read.home_region, REGION_NAMES[model->home - 1], sizeof read.home_region);
    return read;
}

static char *set_waves(Ledger *self, const StackSet *set)
{
    int plan = model_set(WORLD(self), set->id)->plan;
    return plan ? g_strdup(PLANS[plan].name) : NULL;
}

static bool revision(Ledger *self, Id set_id, int number, RevisionState *state)
{
    const ModelSet *set = model_set(WORLD(self), set_id);
    bool exists = number > 0 && number <= set->revision_count;
    *state =
        exists ? set->revisions[number].state : (RevisionState){REVISION_ACCEPTED, false, false};
    return exists;
}

static int promoted_up_to(Ledger *self, Id set_id, int number)
{
    while (number > 0 && !model_set(WORLD(self), set_id)->revisions[number].state.promoted)
        number--;
    return number;
}

static GPtrArray *dependencies(Ledger *self, Id set_id, int number)
{
    GPtrArray *names = strings_new();
    if (model_set(WORLD(self), set_id)->revisions[number].definition.depends)
        strings_add(names, SET_NAMES[set_id == 1]);
    return names;
}

static bool has_hooks(Ledger *self, const StackSet *set)
{
    return model_set(WORLD(self), set->id)->has_hooks;
}

static void save_set(Ledger *self, const StackSet *set)
{
    model_set(WORLD(self), set->id)->latest = set->latest_revision;
    model_set(WORLD(self), set->id)->promoted = set->promoted_revision;
}

static void save_revision(Ledger *self, Id set_id, int number, RevisionState state)
{
    model_set(WORLD(self), set_id)->revisions[number].state = state;
}

static void save_scope(Ledger *self, const Operation *operation, bool include)
{
    ModelSet *set = model_set(WORLD(self), operation->set_id);
    Area targets = model_operation(WORLD(self), operation->id)->targets;
    set->scope = include ? set->scope | targets : set->scope & ~targets;
}

static Operation *copy_operation(const ModelOperation *model)
{
    Operation *copy = g_memdup2(&model->operation, sizeof *copy);
    char **texts[] = {&copy->uuid,      &copy->requester, &copy->approver,
                      &copy->retry_of,  &copy->origin,    &copy->preview,
                      &copy->follow_up, &copy->waves,     &copy->review};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    copy->status_message = *model->message ? g_strdup(model->message) : NULL;
    return copy;
}

static char *kept_uuid(const char *uuid)
{
    return uuid ? (char *)model_uuid(model_id(uuid)) : NULL;
}

static Operation *get_operation(Ledger *self, const char *uuid)
{
    return model_id(uuid) <= WORLD(self)->records.operation_count
               ? copy_operation(model_operation(WORLD(self), model_id(uuid)))
               : NULL;
}

static Operation *operation_by_id(Ledger *self, Id id)
{
    return id ? get_operation(self, model_uuid(id)) : NULL;
}

static GPtrArray *unfinished(Ledger *self, Id set_id)
{
    GPtrArray *found = list_new(operation_free);
    for (Id id = 1; id <= WORLD(self)->records.operation_count; id++) {
        const ModelOperation *model = model_operation(WORLD(self), id);
        if (model->operation.set_id == set_id && model->operation.phase < PHASE_COMPLETE)
            g_ptr_array_add(found, copy_operation(model));
    }
    return found;
}

static GPtrArray *unfinished_upstream(Ledger *self, const Operation *operation)
{
    const ModelSet *set = model_set(WORLD(self), operation->set_id);
    return unfinished(
        self, set->revisions[operation->revision].definition.depends ? 3 - operation->set_id : 0);
}

static GPtrArray *operations_of_change(Ledger *self, const Change *change)
{
    GPtrArray *found = list_new(operation_free);
    for (Id id = 1; id <= WORLD(self)->records.operation_count; id++)
        if (model_operation(WORLD(self), id)->operation.change_id == change->id)
            g_ptr_array_add(found, copy_operation(model_operation(WORLD(self), id)));
    return found;
}

static char *proposer(Ledger *self, Id set_id, int revision)
{
    for (Id id = 1; id <= WORLD(self)->records.operation_count; id++) {
        const Operation *operation = &model_operation(WORLD(self), id)->operation;
        if (operation->set_id == set_id && operation->accepted &&
            operation->proposed_revision == revision)
            return g_strdup(operation->requester);
    }
    return NULL;
}

static bool share_a_place(Ledger *self, Id one, Id other)
{
    for (int place = 0; place < PLACES; place++)
        if (model_task_at(model_operation(WORLD(self), one), place) &&
            model_task_at(model_operation(WORLD(self), other), place))
            return true;
    return false;
}

static bool share_an_account(Ledger *self, Id one, const char *region, Id other)
{
    for (int place = 0; place < PLACES; place++)
        if (model_task_at(model_operation(WORLD(self), other), place) &&
            model_task_at(model_operation(WORLD(self), one),
                          model_place_index((Place){model_place(place).account_id, region})))
            return true;
    return false;
}

static GPtrArray *verdicts(Ledger *self, Id operation_id)
{
    ModelOperation *model = model_operation(WORLD(self), operation_id);
    GPtrArray *all = g_ptr_array_new();
    for (int i = 0; i < model->verdict_count; i++)
        g_ptr_array_add(all, &model->verdicts[i]);
    return all;
}

static void add_verdict(Ledger *self, Id operation_id, const Verdict *verdict)
{
    ModelOperation *model = model_operation(WORLD(self), operation_id);
    g_assert(model->verdict_count < (int)G_N_ELEMENTS(model->verdicts));
    model->verdicts[model->verdict_count++] =
        (Verdict){verdict->approved, verdict->wave, kept(verdict->person), .time = verdict->time};
}

static GPtrArray *tallies(Ledger *self, Id operation_id)
{
    const ModelOperation *model = model_operation(WORLD(self), operation_id);
    GPtrArray *all = list_new(region_tally_free);
    for (int region = 0; region < REGIONS; region++)
        g_ptr_array_add(all, g_memdup2(&(RegionTally){.region = g_strdup(REGION_NAMES[region])},
                                       sizeof(RegionTally)));
    for (int i = 0; i < model->task_count; i++) {
        RegionTally *tally = all->pdata[model->tasks[i].place % REGIONS];
        tally->total++;
        tally->counts[model->tasks[i].task.status]++;
    }
    return all;
}

static void save_operation(Ledger *self, const Operation *operation)
{
    ModelOperation *model = model_operation(WORLD(self), operation->id);
    Operation *stored = &model->operation;
    if (stored->phase != operation->phase)
        world_tell(WORLD(self), "      %s is %s%s%s", operation->uuid,
                   PHASE_NAMES[operation->phase], operation->status_message ? ": " : "",
                   operation->status_message ? operation->status_message : "");
    bool has_begun = stored->phase == PHASE_SCREENING && operation->phase == PHASE_RUNNING;
    if (has_begun && !operation_only_reads(operation))
        model_tell_changes(WORLD(self), operation->set_id);
    *stored = (Operation){operation->id,
                          kept_uuid(operation->uuid),
                          operation->set_id,
                          operation->kind,
                          operation->subject,
                          operation->phase,
                          operation->paused_in,
                          .overtaken = stored->overtaken,
                          .partial = stored->partial,
                          .replaces = stored->replaces,
                          .catches_up = stored->catches_up,
                          .needs_approval = stored->needs_approval};
    stored->breaks_freezes = operation->breaks_freezes;
    stored->held_by = operation->held_by;
    stored->catch_up_time = operation->catch_up_time;
    stored->requester = kept(operation->requester);
    stored->approver = kept(operation->approver);
    stored->create_time = operation->create_time;
    stored->skip_unchanged = operation->skip_unchanged;
    stored->force = operation->force;
    stored->rollback_on_failure = operation->rollback_on_failure;
    stored->revision = operation->revision;
    stored->base_revision = operation->base_revision;
    stored->proposed_revision = operation->proposed_revision;
    stored->accepted = operation->accepted;
    stored->repeats = operation->repeats;
    stored->reached = operation->reached;
    stored->withdrawn = operation->withdrawn;
    stored->retry_of = kept_uuid(operation->retry_of);
    stored->origin = kept_uuid(operation->origin);
    stored->preview = kept_uuid(operation->preview);
    stored->follow_up = kept_uuid(operation->follow_up);
    stored->waves = operation->waves ? (char *)PLANS[model_plan(operation->waves)].name : NULL;
    stored->review =
        operation->review ? (char *)model_review_uuid((int)model_id(operation->review)) : NULL;
    stored->upstream = operation->upstream;
    stored->own_waves = operation->own_waves;
    stored->change_id = operation->change_id;
    stored->wave = operation->wave;
    stored->waves_done = operation->waves_done;
    stored->bake_end = operation->bake_end;
    g_strlcpy(model->message, operation->status_message ? operation->status_message : "",
              sizeof model->message);
}

/* The simulated requests also store their operations with this, and those have no origin. */
static Operation *add_operation(Ledger *self, const Operation *draft)
{
    World *world = WORLD(self);
    g_assert(world->records.operation_count + 1 < MOST_OPERATIONS);
    Id id = ++world->records.operation_count;
    ModelOperation *model = model_operation(world, id);
    *model = (ModelOperation){0};
    if (draft->origin) {
        const ModelOperation *origin = model_operation(world, model_id(draft->origin));
        *model = (ModelOperation){.targets = origin->targets,
                                  .scope_before = origin->scope_before,
                                  .actor = origin->actor,
                                  .preferences = origin->preferences};
        if (draft->kind == KIND_AUTO_ROLLBACK)
            model->preferences.tolerance = (Amount){100, true};
        world_tell(world, "      %s follows %s, as a %s", model_uuid(id), draft->origin,
                   KIND_NAMES[draft->kind]);
    }
    model->operation = (Operation){.partial = draft->partial,
                                   .replaces = draft->replaces,
                                   .catches_up = draft->catches_up,
                                   .needs_approval = draft->needs_approval};
    Operation operation = *draft;
    operation.id = id;
    operation.uuid = (char *)model_uuid(id);
    operation.wave = -1;
    operation.create_time = world->now;
    save_operation(self, &operation);
    return copy_operation(model);
}

static void take_on(Ledger *self, Operation *operation)
{
    model_operation(WORLD(self), operation->id)->is_driven = true;
}

static Operation *being_accepted(Ledger *self, Id set_id, Id *accepted_up_to)
{
    for (Id id = 1; id <= WORLD(self)->records.operation_count; id++) {
        const ModelOperation *model = model_operation(WORLD(self), id);
        if (model->operation.set_id == set_id && model->accepted_up_to) {
            *accepted_up_to = model->accepted_up_to;
            return self->operation(self, model_uuid(id));
        }
    }
    return NULL;
}

static void save_accepted_up_to(Ledger *self, Id operation_id, Id task_id)
{
    world_tell(WORLD(self), "      %s is %s accepted", model_uuid(operation_id),
               task_id ? "partly" : "wholly");
    model_operation(WORLD(self), operation_id)->accepted_up_to = task_id;
}

static bool knows_organization(Ledger *self G_GNUC_UNUSED)
{
    return true;
}

static void mark_overtaken(Ledger *self, Id operation_id)
{
    model_operation(WORLD(self), operation_id)->operation.overtaken = true;
}

static void set_actor(Ledger *self, Operation *operation, const void *actor)
{
    model_operation(WORLD(self), operation->id)->actor = *(const int *)actor;
}

static void add_notice(Ledger *self, Operation *operation, const char *text)
{
    world_tell(WORLD(self), "      %s: %s", operation->uuid, text);
}

static void notify(Ledger *self G_GNUC_UNUSED, Notice notice, const StackSet *set G_GNUC_UNUSED,
                   const Operation *operation)
{
    g_assert(phase_is_finished(operation->phase) == (notice != NOTICE_AWAITS_A_PERSON));
}

static ModelTask *stored_task(Ledger *self, Id task_id)
{
    return &model_operation(WORLD(self), task_id / TASK_IDS)->tasks[task_id % TASK_IDS];
}

static Task *copy_task(const ModelTask *model)
{
    if (!model)
        return NULL;
    Task *copy = g_memdup2(&model->task, sizeof *copy);
    char **texts[] = {&copy->account_id, &copy->region, &copy->account_name, &copy->units,
                      &copy->placement,  &copy->cause,  &copy->inactivity,   &copy->reason};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    copy->attempt_id = copy->status == TASK_RUNNING ? g_strdup_printf("%d", model->attempt) : NULL;
    return copy;
}

static GPtrArray *page_of_tasks(Ledger *self, Id operation_id, int status, Id after)
{
    const ModelOperation *model = model_operation(WORLD(self), operation_id);
    GPtrArray *page = list_new(task_free);
    for (int i = 0; i < model->task_count && (int)page->len < self->page_size; i++)
        if (model->tasks[i].task.id > after &&
            (status < 0 || (int)model->tasks[i].task.status == status))
            g_ptr_array_add(page, copy_task(&model->tasks[i]));
    return page;
}

static GPtrArray *all_tasks(Ledger *self, Id operation_id, Id after)
{
    return page_of_tasks(self, operation_id, -1, after);
}

static GPtrArray *waiting_tasks(Ledger *self, Id operation_id, Id after)
{
    return page_of_tasks(self, operation_id, TASK_WAITING, after);
}

static GPtrArray *running_tasks(Ledger *self, Id operation_id, Id after)
{
    return page_of_tasks(self, operation_id, TASK_RUNNING, after);
}

static GPtrArray *postponed_tasks(Ledger *self, Id operation_id, Id after)
{
    const ModelOperation *model = model_operation(WORLD(self), operation_id);
    GPtrArray *page = list_new(task_free);
    for (int i = 0; i < model->task_count && (int)page->len < self->page_size; i++)
        if (model->tasks[i].task.id > after && cause_postpones(model->tasks[i].task.cause))
            g_ptr_array_add(page, copy_task(&model->tasks[i]));
    return page;
}

static Task *task_at(Ledger *self, Id operation_id, Place place)
{
    return copy_task(
        model_task_at(model_operation(WORLD(self), operation_id), model_place_index(place)));
}

static bool waits_in(const Task *task, int wave, const char *region)
{
    return task->status == TASK_WAITING && task->wave == wave &&
           (!region || region[1] == task->region[1]);
}

static Task *next_task(Ledger *self, Id operation_id, int wave, const char *region)
{
    const ModelOperation *model = model_operation(WORLD(self), operation_id);
    for (int i = 0; i < model->task_count; i++)
        if (waits_in(&model->tasks[i].task, wave, region))
            return copy_task(&model->tasks[i]);
    return NULL;
}

static int count_waiting(Ledger *self, Id operation_id, int wave, const char *region)
{
    const ModelOperation *model = model_operation(WORLD(self), operation_id);
    int count = 0;
    for (int i = 0; i < model->task_count; i++)
        count += waits_in(&model->tasks[i].task, wave, region);
    return count;
}

static bool any_lost(Ledger *self, Id operation_id)
{
    const ModelOperation *model = model_operation(WORLD(self), operation_id);
    for (int i = 0; i < model->task_count; i++)
        if (model->tasks[i].task.status == TASK_FAILED &&
            g_strcmp0(model->tasks[i].task.cause, CAUSE_INOPERABLE) == 0)
            return true;
    return false;
}

static Task *earlier_task(Ledger *self, const StackSet *set, const Instance *instance, Id before)
{
    for (Id id = before - 1; id > 0; id--) {
        ModelOperation *model = model_operation(WORLD(self), id);
        const ModelTask *task = model_task_at(model, model_place_index(PLACE_OF(instance)));
        if (task && task->had_job && task->attempt > instance->id &&
            model->operation.set_id == set->id && !operation_only_reads(&model->operation))
            return copy_task(task);
    }
    return NULL;
}

/* Returns the time of the first refused request, or 0. With `still_counts` it leaves out those
   that auto-deploy may make again. */
static gint64 find_declined(World *world, Id set_id, Place place, bool still_counts)
{
    int index = model_place_index(place);
    for (Id id = 1; id <= world->records.operation_count; id++) {
        ModelOperation *model = model_operation(world, id);
        const ModelTask *task = model_task_at(model, index);
        gint64 end = model->operation.catch_up_time;
        if (task && model->operation.set_id == set_id &&
            !(still_counts && end && end <= world->now) &&
            model->operation.kind == KIND_AUTO_DEPLOY && !model->operation.accepted &&
            task->task.placement[0] - '0' == (int)world->accounts[ACCOUNT_AT(index)].unit)
            return model->operation.create_time;
    }
    return 0;
}

static bool was_declined(Ledger *self, Id set_id, Place place)
{
    return find_declined(WORLD(self), set_id, place, true) != 0;
}

static gint64 first_declined(Ledger *self, Id set_id, Place place)
{
    return find_declined(WORLD(self), set_id, place, false);
}

static void add_task(Ledger *self, const Task *task)
{
    ModelOperation *model = model_operation(WORLD(self), task->operation_id);
    int index = model_place_index(PLACE_OF(task));
    Place place = model_place(index);
    g_assert(!model_task_at(model, index));
    model->tasks[model->task_count] =
        (ModelTask){{task->operation_id * TASK_IDS + model->task_count, task->operation_id,
                     (char *)place.account_id, (char *)place.region, (char *)place.account_id, "",
                     kept(task->placement), task->coverage, task->inputs_id, task->inputs_id,
                     task->as_of, .inactivity = kept(task->inactivity), .wave = -1},
                    .place = index};
    model->task_count++;
}

static void set_task_inputs(Ledger *self, Task *task, Id inputs_id)
{
    stored_task(self, task->id)->task.inputs_id = task->inputs_id = inputs_id;
}

static void set_task_wave(Ledger *self, Id task_id, int wave)
{
    stored_task(self, task_id)->task.wave = wave;
}

static void begin_attempt(Ledger *self, Task *task, TaskStep step, Id stack_id G_GNUC_UNUSED)
{
    ModelTask *model = stored_task(self, task->id);
    model->attempt = ++WORLD(self)->records.serial;
    model->had_job = true;
    model->task.retry_time = 0;
    model->task.status = task->status = TASK_RUNNING;
    model->task.step = task->step = step;
    g_free(task->attempt_id);
    task->attempt_id = g_strdup_printf("%d", model->attempt);
}

static void finish_task(Ledger *self, Task *task, TaskStatus status, int order)
{
    ModelTask *model = stored_task(self, task->id);
    g_assert(!task_is_finished(model->task.status));
    model->task.status = task->status = status;
    model->task.cause = kept(task->cause);
    model->task.reason = self->error_is_passing(self, NULL, task->reason) ? THROTTLED : NULL;
    model->task.retry_time = 0;
    model->task.finish_order = order;
    model->task.rolled_back = task->rolled_back;
    world_tell(WORLD(self), "      op%d %s/%s: %s %s", (int)task->operation_id, task->account_id,
               task->region, TASK_STATUS_NAMES[status], task->cause ? task->cause : "");
}

void model_bind_records(Ledger *ledger)
{
    ledger->set = get_set;
    ledger->set_named = set_named;
    ledger->guards = guards;
    ledger->set_waves = set_waves;
    ledger->revision = revision;
    ledger->promoted_up_to = promoted_up_to;
    ledger->dependencies = dependencies;
    ledger->has_hooks = has_hooks;
    ledger->save_set = save_set;
    ledger->save_revision = save_revision;
    ledger->save_scope = save_scope;
    ledger->operation = get_operation;
    ledger->operation_by_id = operation_by_id;
    ledger->unfinished = unfinished;
    ledger->unfinished_upstream = unfinished_upstream;
    ledger->operations_of_change = operations_of_change;
    ledger->proposer = proposer;
    ledger->share_a_place = share_a_place;
    ledger->share_an_account = share_an_account;
    ledger->verdicts = verdicts;
    ledger->add_verdict = add_verdict;
    ledger->tallies = tallies;
    ledger->save_operation = save_operation;
    ledger->add_operation = add_operation;
    ledger->take_on = take_on;
    ledger->being_accepted = being_accepted;
    ledger->save_accepted_up_to = save_accepted_up_to;
    ledger->knows_organization = knows_organization;
    ledger->mark_overtaken = mark_overtaken;
    ledger->set_actor = set_actor;
    ledger->add_notice = add_notice;
    ledger->notify = notify;
    ledger->tasks = all_tasks;
    ledger->waiting_tasks = waiting_tasks;
    ledger->running_tasks = running_tasks;
    ledger->postponed_tasks = postponed_tasks;
    ledger->task_at = task_at;
    ledger->next_task = next_task;
    ledger->count_waiting = count_waiting;
    ledger->any_lost = any_lost;
    ledger->earlier_task = earlier_task;
    ledger->was_declined = was_declined;
    ledger->first_declined = first_declined;
    ledger->add_task = add_task;
    ledger->set_task_inputs = set_task_inputs;
    ledger->set_task_wave = set_task_wave;
    ledger->begin_attempt = begin_attempt;
    ledger->finish_task = finish_task;
}
