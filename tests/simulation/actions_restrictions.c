/* Freezes, exemptions and checkouts, edits of a state, passing errors, catching up and limits. */
#include "actions.h"

#include "engine.h"
#include "lifecycle/catch_up.h"
#include "lifecycle/hand_edits.h"
#include "oracle.h"

static const char *const EDIT_NAMES[] = {"as it was", "changed", "with other addresses"};

static Area area_of(int place)
{
    return AREA_BIT(place, DEV) | AREA_BIT(place, PROD) | AREA_BIT(place, OUTSIDE);
}

/* The first places are the likeliest canaries. */
static int pick_place(World *world)
{
    return world_pick(world, world_chance(world, 40) ? REGIONS : PLACES);
}

static ModelRestriction *add(World *world, RestrictionKind kind, Id set_id, Area area)
{
    g_assert(world->restriction_count + 1 < MOST_RESTRICTIONS);
    ModelRestriction *added = &world->restrictions[++world->restriction_count];
    bool starts_later = kind == RESTRICTION_FREEZE && world_chance(world, 20);
    int start = starts_later ? 1 + world_pick(world, 60) : 0;
    int end = world_chance(world, 35) ? start + 5 + world_pick(world, 200) : 0;
    *added = (ModelRestriction){{world->restriction_count, .kind = kind, .set_id = set_id,
                                 .creator = "owner", .start_time = world->now + start * 1000LL,
                                 .end_time = end ? world->now + end * 1000LL : 0},
                                .area = area};
    world_tell(world, "   (%s %d, from second %d to %d)", RESTRICTION_KIND_NAMES[kind],
               world->restriction_count, start, end);
    model_engine_commit(world, NULL);
    return added;
}

static void restrict_some(World *world)
{
    RestrictionKind kind = world_chance(world, 60) ? RESTRICTION_FREEZE : RESTRICTION_EXEMPTION;
    bool is_wide = kind == RESTRICTION_FREEZE && world_chance(world, 35);
    Id set_id = is_wide && world_chance(world, 40) ? 0 : 1 + world_chance(world, 25);
    int place = pick_place(world);
    g_autofree char *one =
        g_strdup_printf("%s/%s", model_place(place).account_id, model_place(place).region);
    const char *where = is_wide ? "every place" : one;
    Area area = is_wide                   ? ~(Area)0
                : world_chance(world, 50) ? area_of(place)
                                          : actions_pick_area(world, false, &where);
    world_tell(world, "owner: %s %s in %s", kind == RESTRICTION_FREEZE ? "freeze" : "exempt",
               set_id ? SET_NAMES[set_id - 1] : "the home", where);
    add(world, kind, set_id, area);
}

/* Returns the place's instance if it has a state that can be read, or NULL. */
static Instance *find_editable(World *world, int set, int place)
{
    const ModelInstance *stored = &world->records.sets[set].instances[place];
    const ModelStack *stack = model_stack(world, stored->stack_id);
    return stored->id && stored->id != world->damaged_instance && stack->stack.resource_count > 0 &&
                   !stack->damaged
               ? world->ledger.instance(&world->ledger, set + 1, model_place(place))
               : NULL;
}

static void check_out_at(World *world, int set, int place)
{
    g_autoptr(StackSet) record = world->ledger.set(&world->ledger, set + 1);
    g_autoptr(Instance) instance = find_editable(world, set, place);
    if (!instance || model_restriction(world, set, place, RESTRICTION_CHECKOUT) ||
        hand_edit_meets_a_job(&world->ledger, record, model_place(place)))
        return;
    restrictions_check_idle(world, set, place);
    world_tell(world, "owner: check out %s in %s/%s", record->name, instance->account_id,
               instance->region);
    add(world, RESTRICTION_CHECKOUT, record->id, area_of(place))->place = place;
}

static void check_out(World *world)
{
    int set = world_chance(world, 25);
    check_out_at(world, set, pick_place(world));
}

static void write_state(World *world, int set, const Instance *instance, HandEdit edit)
{
    model_stack(world, instance->stack.id)->version++;
    restrictions_note_edit(world, set, model_place_index(PLACE_OF(instance)), edit);
}

static void end(World *world, ModelRestriction *restriction)
{
    Restriction *record = &restriction->record;
    world_tell(world, "owner: end %s %d", RESTRICTION_KIND_NAMES[record->kind], (int)record->id);
    bool checks_in = record->kind == RESTRICTION_CHECKOUT && world_chance(world, 70);
    int set = (int)record->set_id - 1;
    g_autoptr(Instance) instance = checks_in ? find_editable(world, set, restriction->place) : NULL;
    record->end_time = world->now;
    if (!instance)
        return;
    HandEdit edit = (HandEdit)world_pick(world, G_N_ELEMENTS(EDIT_NAMES));
    world_tell(world, "   (its state is checked in, %s)", EDIT_NAMES[edit]);
    hand_edit_note_checkin(&world->ledger, instance, edit);
    write_state(world, set, instance, edit);
}

void actions_end_restrictions(World *world, RestrictionKind kind)
{
    for (int id = 1; id <= world->restriction_count; id++) {
        ModelRestriction *each = &world->restrictions[id];
        if (each->record.kind == kind && !restriction_has_ended(&each->record, world->now))
            end(world, each);
    }
}

static void catch_up(World *world)
{
    for (int set = 0; set < SETS; set++)
        request_catch_up(world, set);
}

static void release(World *world)
{
    int first = world_pick(world, world->restriction_count + 1);
    for (int i = 0; i < world->restriction_count; i++) {
        ModelRestriction *each = &world->restrictions[1 + (first + i) % world->restriction_count];
        if (restriction_has_ended(&each->record, world->now))
            continue;
        end(world, each);
        break;
    }
    if (world_chance(world, 60))
        catch_up(world);
}

static void edit_state(World *world)
{
    int set = world_chance(world, 25);
    int place = pick_place(world);
    g_autoptr(StackSet) record = world->ledger.set(&world->ledger, set + 1);
    g_autoptr(Instance) instance = find_editable(world, set, place);
    g_autofree char *reason = NULL;
    Id breaks_freezes = instance ? actions_pick_break(world) : 0;
    if (!instance || hand_edit_obstacle(&world->ledger, record, instance, breaks_freezes, &reason))
        return;
    restrictions_check_write(world, set, place, breaks_freezes);
    HandEdit edit = world_chance(world, 60) ? HAND_EDIT_RESHAPED : HAND_EDIT_CHANGED;
    world_tell(world, "owner: edit the state of %s in %s/%s, %s", record->name,
               instance->account_id, instance->region, EDIT_NAMES[edit]);
    hand_edit_note(&world->ledger, instance, edit);
    write_state(world, set, instance, edit);
}

static void cancel_catch_up(World *world)
{
    Id id = world->records.sets[world_chance(world, 25)].instances[pick_place(world)].catch_up_id;
    if (!id)
        return;
    world_tell(world, "owner: stop %s, which has ended", model_uuid(id));
    catch_up_cancel(&world->ledger, model_uuid(id), "owner");
    world->met_damage = false;
    catch_ups_note_cancel(world, id);
}

/* An account joins, and is not ready for some time. */
static void admit_a_joiner(World *world)
{
    int account = ACCOUNTS - 1;
    world->truth[account].unit = world_pick(world, OUTSIDE);
    world->throttled |= ((1U << REGIONS) - 1) << account * REGIONS;
    model_engine_read_directory(world);
    world_tell(world, "%s is now in OU %d, and throttled", ACCOUNT_IDS[account],
               world->truth[account].unit);
    for (int turns = 1 + world_pick(world, 3); turns > 0; turns--) {
        if (!request_catch_up(world, 0))
            request_reconcile(world, 0, false);
        actions_end_jobs(world, MOST_JOBS);
        int seconds = 30 + world_pick(world, RETRY_JOINERS_FOR);
        world_tell(world, "%d seconds pass", seconds);
        world->now += seconds * 1000LL;
    }
}

static void throttle(World *world)
{
    int account = world_pick(world, ACCOUNTS);
    guint32 places = ((1U << REGIONS) - 1) << account * REGIONS;
    world->throttled = world->throttled && world_chance(world, 40) ? 0 : world->throttled | places;
    world_tell(world, "%s is throttled", world->throttled ? ACCOUNT_IDS[account] : "no account");
}

Id actions_pick_break(World *world)
{
    if (!world->restriction_count || world->is_calm || !world_chance(world, 12))
        return 0;
    world_tell(world, "   (breaking the freezes)");
    return world->restriction_count;
}

/* The limit can come at any time, so the requests that it would refuse are not left out. */
static void switch_limit(World *world)
{
    world->is_limited = !world->is_limited;
    world_tell(world, "%s %s", PEOPLE_NAMES[LIMITED_PERSON],
               world->is_limited ? "is limited to /dev" : "has no limit");
}

static void deploy_a_revision(World *world)
{
    Definition definition = actions_revise(world, 0);
    world_tell(world, "owner: deploy base");
    request_start(world, &(Request){0, KIND_DEPLOY, .targets = ~(Area)0, .definition = &definition,
                                    .plan = WAVES_NOT_GIVEN});
}

/* Restricts a place whose job is running, or is about to. */
static void interrupt_a_rollout(World *world)
{
    if (request_set_is_idle(world, 0))
        deploy_a_revision(world);
    actions_end_jobs(world, world_pick(world, 4));
    if (world->job_count == 0)
        return;
    const ModelJob *job = &world->jobs[world_pick(world, world->job_count)];
    Id set_id = model_operation(world, job->operation_id)->operation.set_id;
    int place = (job->place + (world_chance(world, 50) ? 0 : world_pick(world, 5))) % PLACES;
    RestrictionKind kind = (RestrictionKind)world_pick(world, RESTRICTION_CHECKOUT + 1);
    world->throttled |= (guint32)world_chance(world, 40) << place;
    if (kind == RESTRICTION_CHECKOUT) {
        check_out_at(world, (int)set_id - 1, place);
        return;
    }
    world_tell(world, "owner: %s %s in %s/%s", kind == RESTRICTION_FREEZE ? "freeze" : "exempt",
               SET_NAMES[set_id - 1], model_place(place).account_id, model_place(place).region);
    add(world, kind, set_id, area_of(place));
}

/* What an earlier operation has deployed of the change must stay if this one fails. */
static void carry_on_with_a_limit(World *world)
{
    Area dev = 0;
    for (int place = 0; place < PLACES; place++)
        dev |= AREA_BIT(place, DEV);
    if (!world->is_limited)
        switch_limit(world);
    world_tell(world, "%s: deploy base in /dev; rollback on failure", PEOPLE_NAMES[LIMITED_PERSON]);
    request_start(world, &(Request){0, KIND_DEPLOY, .person = LIMITED_PERSON, .targets = dev,
                                    .plan = WAVES_NOT_GIVEN, .rollback_on_failure = true});
}

static bool take_one_of_limits(World *world)
{
    int roll = world_pick(world, 100);
    if (roll < 3)
        interrupt_a_rollout(world);
    else if (roll < (world->is_limited ? 10 : 4))
        switch_limit(world);
    else if (roll == 10)
        carry_on_with_a_limit(world);
    else
        return false;
    return true;
}

bool actions_take_one_of_restrictions(World *world)
{
    static const struct {
        int weight;
        void (*take)(World *);
    } actions[] = {{8, restrict_some}, {3, check_out},       {8, release},  {3, catch_up},
                   {2, edit_state},    {2, cancel_catch_up}, {3, throttle}, {1, admit_a_joiner}};
    if (world->has_limits && take_one_of_limits(world))
        return true;
    int roll = world_pick(world, 100);
    for (size_t i = 0; i < G_N_ELEMENTS(actions); roll -= actions[i++].weight)
        if (roll < actions[i].weight) {
            actions[i].take(world);
            return true;
        }
    return false;
}
