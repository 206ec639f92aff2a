/* Freezes, exemptions and checkouts, edits of a state, passing errors, and catching up. */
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

static void check_out(World *world)
{
    int set = world_chance(world, 25);
    int place = pick_place(world);
    g_autoptr(StackSet) record = world->ledger.set(&world->ledger, set + 1);
    g_autoptr(Instance) instance = find_editable(world, set, place);
    if (!instance || model_restriction(world, set, place, RESTRICTION_CHECKOUT) ||
        hand_edit_meets_a_job(&world->ledger, record, model_place(place)))
        return;
    world_tell(world, "owner: check out %s in %s/%s", record->name, instance->account_id,
               instance->region);
    add(world, RESTRICTION_CHECKOUT, record->id, area_of(place))->place = place;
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
    if (!instance ||
        hand_edit_obstacle(&world->ledger, record, instance, actions_pick_break(world), &reason))
        return;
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

bool actions_take_one_of_restrictions(World *world)
{
    static const struct {
        int weight;
        void (*take)(World *);
    } actions[] = {{8, restrict_some}, {3, check_out},       {8, release},  {3, catch_up},
                   {2, edit_state},    {2, cancel_catch_up}, {3, throttle}, {1, admit_a_joiner}};
    int roll = world_pick(world, 100);
    for (size_t i = 0; i < G_N_ELEMENTS(actions); roll -= actions[i++].weight)
        if (roll < actions[i].weight) {
            actions[i].take(world);
            return true;
        }
    return false;
}
