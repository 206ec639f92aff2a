#include "actions.h"

#include "engine.h"
#include "lifecycle/approval.h"
#include "lifecycle/promotion.h"
#include "oracle.h"

static const char *const UNIT_NAMES[UNITS] = {"/dev", "/prod", "/outside"};

Area actions_pick_area(World *world, bool is_mostly_whole, const char **name)
{
    static const char *const names[] = {"/dev", "/prod", "region r0",     "a0",
                                        "a2",   "a3",    "/dev and /prod"};
    int choice = is_mostly_whole && world_chance(world, 70) ? 6 : world_pick(world, 7);
    *name = names[choice];
    Area area = 0;
    for (int place = 0; place < PLACES; place++)
        for (int unit = 0; unit < UNITS; unit++) {
            bool is_in = choice < 2    ? unit == choice
                         : choice == 2 ? unit != OUTSIDE && place % REGIONS == 0
                         : choice == 6 ? unit != OUTSIDE
                                       : ACCOUNT_AT(place) == names[choice][1] - '0';
            area |= is_in ? AREA_BIT(place, unit) : 0;
        }
    return area;
}

static int new_value(World *world)
{
    world->next_value++;
    if (world_chance(world, 15)) {
        world->bad_value = world->next_value;
        world_tell(world, "   (value %d is bad)", world->bad_value);
    }
    return world->next_value;
}

Definition actions_revise(World *world, int set)
{
    const ModelSet *model = &world->records.sets[set];
    Definition definition = model->revisions[model->latest].definition;
    int roll = world_pick(world, 11);
    if (roll == 10)
        definition.engine = !definition.engine;
    else if (roll < 6)
        definition.value = new_value(world);
    else if (roll == 6)
        definition.prod_value = new_value(world);
    else if (roll == 7)
        definition.depends = !definition.depends;
    else
        definition.template_id = world->next_template += 1 + world_pick(world, 2);
    world_tell(world, "   (a revision: template %d, value %d, in /prod %d, engine %d%s)",
               definition.template_id, definition.value, definition.prod_value, definition.engine,
               definition.depends ? ", uses the other set" : "");
    return definition;
}

static int pick_set(World *world)
{
    return world_chance(world, 25);
}

static int pick_plan(World *world)
{
    return world_chance(world, 22) ? world_pick(world, PLAN_COUNT) : WAVES_NOT_GIVEN;
}

static const char *name_plan(int plan)
{
    return plan == WAVES_NOT_GIVEN ? "not given" : PLANS[plan].name;
}

static void ask(World *world, OperationKind kind)
{
    const KindTraits *does = &KINDS[kind];
    const char *where = NULL;
    Request request = {pick_set(world), kind, .plan = WAVES_NOT_GIVEN};
    request.previews = does->staged && world_chance(world, 10);
    request.person = world_pick(world, PEOPLE);
    request.targets = actions_pick_area(world, !does->removes && kind != KIND_UPDATE, &where);
    Definition definition;
    if (kind == KIND_DEPLOY && world_chance(world, 65)) {
        definition = actions_revise(world, request.set);
        request.definition = &definition;
    }
    request.override = kind == KIND_UPDATE || (kind == KIND_CREATE && world_chance(world, 15))
                           ? new_value(world)
                           : 0;
    request.plan = does->staged && !request.previews ? pick_plan(world) : WAVES_NOT_GIVEN;
    request.skip_unchanged = does->advances && world_chance(world, 50);
    request.rollback_on_failure = does->advances && !request.previews && world_chance(world, 25);
    request.force = does->staged && !request.previews && world_chance(world, 5);
    world_tell(
        world, "%s: %s%s %s in %s; override %d; waves %s%s%s%s", PEOPLE_NAMES[request.person],
        request.previews ? "preview " : "", KIND_NAMES[kind], SET_NAMES[request.set], where,
        request.override, name_plan(request.plan), request.skip_unchanged ? "; skip unchanged" : "",
        request.rollback_on_failure ? "; rollback on failure" : "", request.force ? "; force" : "");
    request.breaks_freezes = actions_pick_break(world);
    if (kind == KIND_DEPLOY && world->has_restrictions && world_chance(world, 25)) {
        *(world_chance(world, 70) ? &request.partial : &request.replaces) = true;
        request.skip_unchanged = false;
        world_tell(world, "   (with %s)", request.partial ? "--target" : "--replace");
    }
    request_start(world, &request);
}

static void ask_for_something(World *world)
{
    static const OperationKind kinds[] = {
        KIND_DEPLOY, KIND_DEPLOY, KIND_DEPLOY,   KIND_DEPLOY,   KIND_DEPLOY,
        KIND_DEPLOY, KIND_CREATE, KIND_CREATE,   KIND_UPDATE,   KIND_UPDATE,
        KIND_DELETE, KIND_FORGET, KIND_REDEPLOY, KIND_REDEPLOY, KIND_DRIFT_REPAIR};
    ask(world, kinds[world_pick(world, G_N_ELEMENTS(kinds))]);
}

/* Picks an operation that satisfies `wanted`, usually a recent one. Returns 0 if there is none. */
static Id pick_operation(World *world, bool (*wanted)(const Operation *))
{
    Id found = 0;
    for (Id id = world->records.operation_count; id > 0; id--)
        if (wanted(&model_operation(world, id)->operation)) {
            found = id;
            if (world_chance(world, 75))
                break;
        }
    return found;
}

static bool is_unfinished(const Operation *operation)
{
    return operation->phase < PHASE_COMPLETE;
}

static bool is_held(const Operation *operation)
{
    return operation->phase == PHASE_AWAITING_APPROVAL || operation->phase == PHASE_AT_GATE;
}

static bool may_be_retried(const Operation *operation)
{
    return operation->phase >= PHASE_COMPLETE && !operation_only_reads(operation);
}

static bool decide(World *world, LifecycleEventKind kind, Id id, int person, Seen seen)
{
    world_tell(world, "%s: %s %s, having seen wave %d", PEOPLE_NAMES[person],
               kind == LIFECYCLE_APPROVE ? "approve"
               : kind == LIFECYCLE_STOP  ? "stop"
                                         : "resume",
               model_uuid(id), seen.has_wave ? seen.wave : -1);
    Id breaks_freezes = kind == LIFECYCLE_STOP ? 0 : actions_pick_break(world);
    return model_engine_commit(
        world, &(LifecycleEvent){kind, model_uuid(id), PEOPLE_NAMES[person], &person, seen,
                                 .interrupts = kind == LIFECYCLE_STOP && world_chance(world, 40),
                                 .breaks_freezes = breaks_freezes});
}

static void review(World *world)
{
    Id id = pick_operation(world, is_held);
    if (!id)
        return;
    const Operation *operation = &model_operation(world, id)->operation;
    world->late.id = id;
    world->late.seen = (Seen){true, operation->wave + 1, phase_hold(operation->phase)};
    LifecycleEventKind kind = world_chance(world, 70) ? LIFECYCLE_APPROVE : LIFECYCLE_STOP;
    int person = world_pick(world, PEOPLE);
    decide(world, kind, id, person, world_chance(world, 80) ? world->late.seen : (Seen){0});
}

/* Sends a second reviewer's decision, based on the wave and hold that the last reviewer saw. */
static void review_late(World *world)
{
    LifecycleEventKind kind = world_chance(world, 70) ? LIFECYCLE_APPROVE : LIFECYCLE_STOP;
    if (world->late.id)
        decide(world, kind, world->late.id, world_pick(world, PEOPLE), world->late.seen);
}

static void stop_or_resume(World *world)
{
    Id id = pick_operation(world, is_unfinished);
    if (id)
        decide(world,
               model_operation(world, id)->operation.phase == PHASE_AWAITING_RESUME
                   ? LIFECYCLE_RESUME
                   : LIFECYCLE_STOP,
               id, 0, (Seen){0});
}

static void retry(World *world)
{
    Id id = pick_operation(world, may_be_retried);
    int person = world_pick(world, PEOPLE);
    bool force = world_chance(world, 10);
    if (!id)
        return;
    world_tell(world, "%s: retry %s%s", PEOPLE_NAMES[person], model_uuid(id),
               force ? "; force" : "");
    request_retry(world, id, person, force, actions_pick_break(world));
}

static void roll_back(World *world)
{
    Request request = {pick_set(world), KIND_ROLLBACK, .targets = ~(Area)0,
                       .plan = WAVES_NOT_GIVEN};
    int revision = world_chance(world, 35)
                       ? 1 + world_pick(world, world->records.sets[request.set].revision_count)
                       : 0;
    request.plan = pick_plan(world);
    world_tell(world, "owner: roll %s back; to %d; waves %s", SET_NAMES[request.set], revision,
               name_plan(request.plan));
    request.breaks_freezes = actions_pick_break(world);
    request_rollback(world, &request, revision);
}

static void apply_preview(World *world)
{
    Id id = pick_operation(world, preview_is_open);
    int person = world_pick(world, PEOPLE);
    int plan = pick_plan(world);
    if (!id)
        return;
    world_tell(world, "%s: approve the preview %s; waves %s", PEOPLE_NAMES[person], model_uuid(id),
               name_plan(plan));
    request_apply_preview(world, id, person, plan);
}

/* Adopts resources that are as the set would make them, or have another value. Often a preview
   follows, and sometimes a second push while that runs. */
static void push_state(World *world)
{
    int set = pick_set(world);
    int place = world_pick(world, PLACES);
    const ModelSet *model = &world->records.sets[set];
    ModelInputs inputs =
        model_compose(world, set, model->latest, place, model->instances[place].override);
    const Definition *definition = &model->revisions[model->latest].definition;
    inputs.output = definition->depends ? model_upstream_output(world, set, place) : 0;
    inputs.override = world_chance(world, 25) ? ++world->next_value : inputs.override;
    Resources real = {true, model_content(world, model_intern(world, inputs)),
                      definition->template_id, false};
    world_tell(world, "owner: push a state with value %d to %s in %s/%s", real.content % 1000,
               SET_NAMES[set], model_place(place).account_id, model_place(place).region);
    Id breaks_freezes = actions_pick_break(world);
    if (!request_push(world, set, place, real, breaks_freezes) || world_chance(world, 30))
        return;
    world_tell(world, "owner: preview %s", SET_NAMES[set]);
    request_start(world, &(Request){set, KIND_DEPLOY, true,
                                    .targets = AREA_BIT(place, DEV) | AREA_BIT(place, PROD) |
                                               AREA_BIT(place, OUTSIDE),
                                    .plan = WAVES_NOT_GIVEN});
    if (world_chance(world, 80))
        return;
    model_engine_settle(world);
    world_tell(world, "owner: push it again");
    request_push(world, set, place, real, breaks_freezes);
}

static void reconcile(World *world)
{
    int set = pick_set(world);
    bool consent = world_chance(world, 15);
    world_tell(world, "auto-deploy looks at %s%s", SET_NAMES[set], consent ? ", with consent" : "");
    request_reconcile(world, set, consent);
}

static void promote(World *world)
{
    int index = pick_set(world);
    g_autoptr(StackSet) set = world->ledger.set(&world->ledger, index + 1);
    if (!request_set_is_idle(world, index) || set->promoted_revision == set->latest_revision)
        return;
    bool is_done =
        promotion_by_hand(&world->ledger, set, set->latest_revision - world_pick(world, 2), NULL);
    world_tell(world, "owner: promote %s%s", SET_NAMES[index], is_done ? "" : ", which is refused");
    if (is_done)
        oracle_promoted_by_hand(world, index);
}

static void change_waves(World *world)
{
    int set = pick_set(world);
    if (!request_set_is_idle(world, set))
        return;
    world->records.sets[set].plan = world_pick(world, PLAN_COUNT);
    world_tell(world, "owner: set the waves of %s to %s", SET_NAMES[set],
               PLANS[world->records.sets[set].plan].name);
    oracle_waves_changed(world, set);
    guards_note_by_hand(world, set);
}

static void change_account(World *world)
{
    int index = world_pick(world, ACCOUNTS);
    ModelAccount *account = &world->truth[index];
    int roll = world_pick(world, 10);
    if (account->departed || account->suspended)
        account->departed = account->suspended = false;
    else if (roll < 7)
        account->unit = (account->unit + 1 + roll % 2) % UNITS;
    else
        *(roll == 9 ? &account->departed : &account->suspended) = true;
    bool is_read = world_chance(world, 70) && model_engine_read_directory(world);
    world_tell(world, "%s is now %s%s", ACCOUNT_IDS[index],
               account->departed    ? "gone"
               : account->suspended ? "suspended"
                                    : UNIT_NAMES[account->unit],
               is_read ? "" : ", unnoticed");
}

static void switch_region(World *world)
{
    int place = world_pick(world, PLACES);
    world->disabled =
        world->disabled && world_chance(world, 40) ? 0 : world->disabled | 1U << place;
    world_tell(world, world->disabled ? "%s disables %s" : "every region is enabled",
               model_place(place).account_id, model_place(place).region);
}

static void let_time_pass(World *world)
{
    int seconds = 20 + world_pick(world, 120);
    world->now += seconds * 1000LL;
    world->reading_has_failed = false;
    world_tell(world, "%d seconds pass", seconds);
}

static void cause_trouble(World *world)
{
    int roll = world_pick(world, 12);
    int set = pick_set(world);
    int place = world_pick(world, PLACES);
    const ModelInstance *instance = &world->records.sets[set].instances[place];
    if (roll < 4) {
        world_tell(world, "crash");
        model_engine_crash(world);
    } else if (roll == 4) {
        world_tell(world, "the home is restored from a backup");
        model_engine_restore(world);
    } else if (roll < 7) {
        world->revoked[1] = !world->revoked[1];
        world_tell(world, "key-1 is %s", world->revoked[1] ? "revoked" : "valid again");
    } else if (roll == 7) {
        world->directory_is_down = !world->directory_is_down;
        world_tell(world, "the directory is %s", world->directory_is_down ? "down" : "up");
    } else if (instance->id) {
        world_tell(world, "%s in %s/%s %s", SET_NAMES[set], model_place(place).account_id,
                   model_place(place).region,
                   roll == 8   ? "has its state damaged"
                   : roll == 9 ? "has its record damaged"
                               : "drifts");
        model_stack(world, instance->stack_id)->damaged |= roll == 8;
        world->damaged_instance = roll == 9 ? instance->id : world->damaged_instance;
        world->cloud[set][place].drifted |= roll > 9;
    }
}

/* Usually lets the time pass until a task is tried again. Returns whether it has. */
static bool await_a_retry(World *world)
{
    gint64 time = world->has_restrictions ? model_next_retry(world) : 0;
    if (time <= world->now || !(world->is_calm || world_chance(world, 80)))
        return false;
    world_tell(world, "   a retry is due");
    world->now = time;
    model_engine_settle(world);
    return true;
}

void actions_end_jobs(World *world, int count)
{
    model_engine_settle(world);
    while (count-- > 0 && !oracle_has_failed(world) &&
           (model_engine_end_a_job(world) || await_a_retry(world)))
        continue;
}

static void take_any_other(World *world)
{
    static const struct {
        int weight;
        void (*take)(World *);
    } actions[] = {{24, ask_for_something}, {19, review},        {4, review_late},
                   {3, stop_or_resume},     {8, retry},          {5, roll_back},
                   {3, apply_preview},      {8, reconcile},      {2, promote},
                   {1, change_waves},       {9, change_account}, {7, let_time_pass},
                   {7, cause_trouble},      {5, push_state},     {3, switch_region}};
    int index = 0;
    for (int roll = world_pick(world, 108); roll >= actions[index].weight; index++)
        roll -= actions[index].weight;
    actions[index].take(world);
}

void actions_take_one(World *world)
{
    bool is_taken = world->has_restrictions && actions_take_one_of_restrictions(world);
    if (!is_taken && !(world->has_manifests && actions_take_one_of_manifests(world)))
        take_any_other(world);
    if (world_chance(world, 92))
        actions_end_jobs(world, world_chance(world, 65) ? MOST_JOBS : world_pick(world, 4));
}

void actions_finish_everything(World *world)
{
    for (int round = 0; !oracle_has_failed(world); round++) {
        actions_end_jobs(world, MOST_JOBS);
        Id id = 0;
        for (Id other = world->records.operation_count; other > 0; other--) {
            const Operation *operation = &model_operation(world, other)->operation;
            if (is_unfinished(operation) && (!id || phase_awaits_a_person(operation->phase) ||
                                             operation->phase == PHASE_BAKING))
                id = other;
        }
        if (!id)
            return;
        if (round == 200)
            oracle_fail(world, 8, "%s never ends", model_uuid(id));
        const Operation *operation = &model_operation(world, id)->operation;
        if (is_held(operation))
            decide(world, LIFECYCLE_APPROVE, id, AUDITOR, (Seen){0});
        else if (operation->phase == PHASE_AWAITING_RESUME)
            decide(world, LIFECYCLE_RESUME, id, 0, (Seen){0});
        else if (operation->phase == PHASE_BAKING)
            let_time_pass(world);
    }
}

static void set_up_set(World *world, int index)
{
    ModelSet *set = &world->records.sets[index];
    set->latest = set->promoted = set->revision_count = 1;
    set->revisions[1] =
        (ModelRevision){{.value = ++world->next_value}, {REVISION_ACCEPTED, false, true}};
    set->revisions[1].definition.prod_value = world_chance(world, 40) ? ++world->next_value : 0;
    set->revisions[1].definition.depends = index == 1 && world_chance(world, 60);
    set->plan = world_chance(world, 60) ? world_pick(world, PLAN_COUNT) : 0;
    set->approval =
        world_chance(world, 60) ? APPROVAL_NEVER : APPROVAL_DESTRUCTIVE + world_pick(world, 2);
    bool *switches[] = {&set->separate_approver, &set->promotes_within_tolerance,
                        &set->parallel,          &set->auto_rollback,
                        &set->has_hooks,         &set->destroys_leavers};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        *switches[i] = world_chance(world, 35);
    set->auto_deploys = set->has_hooks != set->parallel;
    set->preferences = preferences_unbounded();
    set->preferences.tolerance = (Amount){world_pick(world, 3), false};
    set->preferences.max_concurrent = (Amount){1 + world_pick(world, 3), false};
    world_tell(world,
               "%s: value %d, in /prod %d, waves %s, approval %d, tolerance %d%s%s%s%s%s%s%s",
               SET_NAMES[index], set->revisions[1].definition.value,
               set->revisions[1].definition.prod_value, PLANS[set->plan].name, set->approval,
               (int)set->preferences.tolerance.value,
               set->revisions[1].definition.depends ? ", uses base" : "",
               set->separate_approver ? ", separate approver" : "",
               set->promotes_within_tolerance ? ", promotes within tolerance" : "",
               set->parallel ? ", parallel" : "", set->auto_rollback ? ", stacks roll back" : "",
               set->has_hooks ? ", hooks" : "", set->destroys_leavers ? ", destroys leavers" : "");
}

static void set_up_regions(World *world, int index)
{
    ModelSet *set = &world->records.sets[index];
    set->home = world_chance(world, 40) ? 1 + world_pick(world, REGIONS) : 0;
    set->skips_disabled_regions = world_chance(world, 60);
    set->preferences.parallel_regions = world_chance(world, 60);
    world_tell(world, "   home region %s, regions %s%s",
               set->home ? REGION_NAMES[set->home - 1] : "none",
               set->preferences.parallel_regions ? "in parallel" : "in sequence",
               set->skips_disabled_regions ? ", skips disabled ones" : "");
}

static void set_up_retries(World *world, int index)
{
    ModelSet *set = &world->records.sets[index];
    set->retries = world_chance(world, 55) ? 1 + world_pick(world, 2) : 0;
    world_tell(world, "   %d retries", set->retries);
}

void actions_set_up(World *world)
{
    static const UnitId units[ACCOUNTS] = {DEV, PROD, DEV, PROD, OUTSIDE};
    for (int account = 0; account < ACCOUNTS; account++)
        world->truth[account] = world->accounts[account] = (ModelAccount){.unit = units[account]};
    for (int set = 0; set < SETS; set++) {
        set_up_set(world, set);
        set_up_regions(world, set);
        if (world->has_restrictions)
            set_up_retries(world, set);
        guards_note_by_hand(world, set);
    }
    if (world_chance(world, 15))
        switch_region(world);
    /* Most histories begin with a fleet, and the rest with its first rollout. */
    GString *story = g_steal_pointer(&world->story);
    int deployed = world_chance(world, 85) ? 1 + world_pick(world, SETS) : 0;
    world->is_calm = true;
    for (int set = 0; set < deployed; set++) {
        const char *where = NULL;
        request_start(
            world, &(Request){set, KIND_CREATE, .targets = actions_pick_area(world, true, &where)});
        actions_finish_everything(world);
        if (story)
            g_string_append_printf(story, "%s is deployed in %s\n", SET_NAMES[set], where);
    }
    world->is_calm = false;
    world->story = story;
}
