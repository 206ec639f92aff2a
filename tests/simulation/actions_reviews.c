/* Reviews of manifests, the steps that apply them, and changes of guards. */
#include "actions.h"

#include "oracle.h"

enum {
    ROOM_FOR_THE_REST = 150 /* operations */
};

/* A set comes after the one that it depends on. */
static int set_in_turn(const ModelManifest *manifest, int turn)
{
    return manifest->sets[0].definition.depends ? !turn : turn;
}

static void write_set(World *world, int index, WantedSet *wanted)
{
    const ModelSet *set = &world->records.sets[index];
    const char *added = "nothing";
    const char *dropped = "nothing";
    wanted->definition = world_chance(world, 65) ? actions_revise(world, index)
                                                 : set->revisions[set->latest].definition;
    wanted->targets = set->scope;
    if (!set->scope || world_chance(world, 25))
        wanted->targets |= actions_pick_area(world, true, &added);
    wanted->dropped = world_chance(world, 25) ? actions_pick_area(world, false, &dropped) : 0;
    wanted->targets &= ~wanted->dropped;
    wanted->removal = world_chance(world, 35) ? KIND_FORGET : KIND_DELETE;
    world_tell(world, "   (%s adds %s, and is to %s %s)", SET_NAMES[index], added,
               KIND_NAMES[wanted->removal], dropped);
}

static void take_step(World *world, Request request)
{
    if (!request.targets || oracle_has_failed(world))
        return;
    request.plan = WAVES_NOT_GIVEN;
    request.skip_unchanged = KINDS[request.kind].advances;
    world_tell(world, "%s: %s%s %s, by review %d%s", PEOPLE_NAMES[request.person],
               request.previews ? "preview " : "", KIND_NAMES[request.kind], SET_NAMES[request.set],
               request.review, request.rollback_on_failure ? "; rollback on failure" : "");
    request_start(world, &request);
}

static void make_review(World *world)
{
    int review = ++world->review_count;
    int person = world_pick(world, PEOPLE);
    ModelManifest *manifest = &world->manifests[review];
    for (int set = 0; set < SETS; set++)
        if (world_chance(world, set ? 50 : 90))
            write_set(world, set, &manifest->sets[set]);
    for (int turn = 0; turn < SETS; turn++) {
        int set = set_in_turn(manifest, turn);
        const WantedSet *wanted = &manifest->sets[set];
        take_step(world,
                  (Request){set, wanted->removal, true, person, wanted->dropped, .review = review});
        take_step(world, (Request){set, KIND_CREATE, true, person, wanted->targets,
                                   &wanted->definition, .review = review});
    }
}

static bool is_planned(World *world, int review)
{
    g_autoptr(GPtrArray) unfinished =
        world->ledger.unfinished_of_review(&world->ledger, model_review_uuid(review));
    return unfinished->len == 0;
}

static bool has_any(const World *world, int set, Area area, bool instance)
{
    for (int place = 0; place < PLACES; place++)
        if ((area & AREA_BIT(place, world->accounts[ACCOUNT_AT(place)].unit)) &&
            (world->records.sets[set].instances[place].id != 0) == instance)
            return true;
    return false;
}

/* Any step may be left out, as a run may stop and be run again. */
static void apply_step(World *world, Request request, bool is_needed)
{
    if (!is_needed || !request.targets || world_chance(world, 12))
        return;
    take_step(world, request);
    actions_end_jobs(world, world_chance(world, 80) ? MOST_JOBS : world_pick(world, 4));
}

static void apply_review(World *world)
{
    int review =
        world_chance(world, 70) ? world->review_count : 1 + world_pick(world, world->review_count);
    int person = world_pick(world, PEOPLE);
    bool rolls_back = world_chance(world, 20);
    const ModelManifest *manifest = &world->manifests[review];
    for (int turn = 0; turn < SETS && is_planned(world, review); turn++) {
        int set = set_in_turn(manifest, turn);
        const WantedSet *wanted = &manifest->sets[set];
        bool creates_too = world_chance(world, 15);
        apply_step(
            world,
            (Request){set, wanted->removal, false, person, wanted->dropped, .review = review},
            has_any(world, set, wanted->dropped, true));
        apply_step(world,
                   (Request){set, creates_too ? KIND_CREATE : KIND_DEPLOY, false, person,
                             creates_too ? wanted->targets : ~(Area)0, &wanted->definition,
                             .rollback_on_failure = rolls_back, .review = review},
                   wanted->targets);
        apply_step(world,
                   (Request){set, KIND_CREATE, false, person, wanted->targets, .review = review},
                   has_any(world, set, wanted->targets, false));
    }
}

static void change_guards(World *world)
{
    int set = world_chance(world, 25);
    int person = world_pick(world, PEOPLE);
    ModelGuards guards = model_guards(&world->records.sets[set]);
    guards.approval = world_chance(world, 60) ? (Approval)world_pick(world, 3) : guards.approval;
    guards.separate_approver ^= world_chance(world, 40);
    guards.plan = world_chance(world, 40) ? world_pick(world, PLAN_COUNT) : guards.plan;
    guards.destroys_leavers ^= world_chance(world, 20);
    world_tell(world, "%s: give %s approval %d, waves %s%s%s", PEOPLE_NAMES[person], SET_NAMES[set],
               guards.approval, PLANS[guards.plan].name,
               guards.separate_approver ? ", separate approver" : "",
               guards.destroys_leavers ? ", destroys leavers" : "");
    request_guards(world, set, person, guards);
}

bool actions_take_one_of_manifests(World *world)
{
    int roll = world_pick(world, 100);
    if (roll >= 26 || world->records.operation_count > MOST_OPERATIONS - ROOM_FOR_THE_REST)
        return false;
    if (roll < 4)
        change_guards(world);
    else if (roll < 11 || !world->review_count)
        make_review(world);
    else
        apply_review(world);
    return true;
}
