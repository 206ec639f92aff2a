#include "history.h"

#include "actions.h"
#include "engine.h"
#include "oracle.h"

#include <string.h>

enum {
    STEPS = 24,
    MOST_CATCH_UPS = 16,         /* in a row */
    LONGEST_PAUSE = 3600 * 1000, /* before auto-deploy tries a joiner again */
};

/* Whether the operation was held up at a wave. Canaries that are inactive or have other overrides
   prove nothing, and the message then tells the user to bypass the waves. */
static bool lacks_canaries(const ModelOperation *model)
{
    bool lacks = strstr(model->message, "Wave ") && model->operation.phase == PHASE_FAILED;
    for (int i = 0; i < model->task_count; i++)
        lacks |= g_strcmp0(model->tasks[i].task.cause, CAUSE_STAGED) == 0 ||
                 g_strcmp0(model->tasks[i].task.cause, CAUSE_HOME) == 0;
    return lacks;
}

/* Checks that one deployment, with every gate approved, gives each reachable instance the set's
   present inputs. */
static void converge(World *world, int index)
{
    ModelSet *set = &world->records.sets[index];
    Request request = {index,
                       KIND_DEPLOY,
                       .targets = ~(Area)0,
                       .plan = WAVES_NOT_GIVEN,
                       .skip_unchanged = true,
                       .force = true};
    world_tell(world, "owner: deploy %s, to converge", SET_NAMES[index]);
    Id id = request_start(world, &request);
    actions_finish_everything(world);
    if (id && lacks_canaries(model_operation(world, id))) {
        request.plan = 0;
        world_tell(world, "owner: deploy %s, with no waves", SET_NAMES[index]);
        request_start(world, &request);
        actions_finish_everything(world);
    }
    for (int place = 0; place < PLACES; place++) {
        ModelInputs inputs =
            model_compose(world, index, set->latest, place, set->instances[place].override);
        int home = model_home_of(set, place);
        bool depends = set->revisions[set->latest].definition.depends;
        inputs.output = depends ? model_upstream_output(world, index, place) : 0;
        if (!set->instances[place].id || !model_is_active(world, place) ||
            (depends && !inputs.output) || !set->instances[home].id ||
            (depends && !model_upstream_output(world, index, home)))
            continue;
        if (world->cloud[index][place].content !=
                model_content(world, model_intern(world, inputs)) ||
            set->instances[place].status != INSTANCE_COMPLETE)
            oracle_fail(world, 9, "%s in %s/%s has not converged", SET_NAMES[index],
                        model_place(place).account_id, model_place(place).region);
        oracle_check_settled(world, index, place);
    }
}

/* Auto-deploy must come to rest, whatever it has to skip. */
static void reconcile_to_the_end(World *world, int set)
{
    for (int turn = 0; !oracle_has_failed(world); turn++) {
        world_tell(world, "auto-deploy looks at %s", SET_NAMES[set]);
        if (!request_reconcile(world, set, false))
            return;
        actions_finish_everything(world);
        if (turn == 6)
            oracle_fail(world, 8, "auto-deploy never comes to rest in %s", SET_NAMES[set]);
    }
}

static void catch_up_to_the_end(World *world)
{
    for (int turn = 0; !oracle_has_failed(world); turn++) {
        if (!request_catch_up(world, 0) && !request_catch_up(world, 1))
            return;
        actions_finish_everything(world);
        if (turn == MOST_CATCH_UPS)
            oracle_fail(world, 14, "catching up never comes to rest");
    }
}

/* Automation must come to rest under the restrictions, and again as each kind of them ends. */
static void release_everything(World *world)
{
    catch_up_to_the_end(world);
    for (int set = 0; set < SETS && world->restriction_count % 2; set++)
        reconcile_to_the_end(world, set);
    for (int turn = 0; turn <= RESTRICTION_CHECKOUT; turn++) {
        actions_end_restrictions(world,
                                 (turn + world->restriction_count) % (RESTRICTION_CHECKOUT + 1));
        catch_up_to_the_end(world);
    }
    world->now += LONGEST_PAUSE;
    catch_up_to_the_end(world);
    catch_ups_check_paid(world);
}

static void calm_down(World *world)
{
    world_tell(world, "no more faults");
    world->is_calm = true;
    world->directory_is_down = false;
    model_engine_read_directory(world);
    /* Damage must not keep anything from ending. It is mended only after that. */
    actions_finish_everything(world);
    oracle_at_rest(world);
    world->damaged_instance = 0;
    for (Id id = 1; id <= world->records.stack_count; id++)
        model_stack(world, id)->damaged = false;
    if (world->has_restrictions)
        release_everything(world);
    for (int set = 0; set < SETS; set++)
        if (world->records.sets[set].home || world->disabled)
            reconcile_to_the_end(world, set);
    world->disabled = 0;
    const ModelSet *base = &world->records.sets[0];
    bool base_goes_last = base->revisions[base->latest].definition.depends;
    for (int i = 0; i < SETS && !oracle_has_failed(world); i++)
        converge(world, base_goes_last ? !i : i);
    oracle_at_rest(world);
}

/* `dropped` has a bit for each step to leave out. Each step has its own random numbers, so that
   dropping one changes the others little. */
static int play(guint64 seed, guint32 dropped, GString *story)
{
    static World world;
    static Oracle oracle;
    memset(&world, 0, sizeof world);
    memset(&oracle, 0, sizeof oracle);
    model_bind_records(&world.ledger);
    model_bind_instances(&world.ledger);
    model_bind_changes(&world.ledger);
    model_bind_jobs(&world.ledger);
    model_bind_reviews(&world.ledger);
    model_bind_restrictions(&world.ledger);
    model_bind_retries(&world.ledger);
    world.has_manifests = seed < WITHOUT_MANIFESTS;
    world.has_restrictions = seed < WITHOUT_RESTRICTIONS;
    world.has_limits = seed < WITHOUT_LIMITS;
    guint64 first = seed % (world.has_restrictions ? WITHOUT_LIMITS
                            : world.has_manifests  ? WITHOUT_RESTRICTIONS
                                                   : WITHOUT_MANIFESTS)
                    << 8;
    world.ledger.page_size = seed % 2 ? 3 : 100;
    world.oracle = &oracle;
    world.story = story;
    world.now = world.read_time = 1000000;
    world.bad_value = -1;
    world.random = first;
    world.memory_budget = seed % 4 == 0 ? 500 : 0;
    world.lifecycle = lifecycle_new(&world.ledger);
    actions_set_up(&world);
    for (int step = 0; step < STEPS && !oracle.broken; step++) {
        world.random = first + (guint64)step + 1;
        if (!(dropped >> step & 1))
            actions_take_one(&world);
        oracle_check_facts(&world);
    }
    if (!oracle.broken)
        calm_down(&world);
    lifecycle_free(world.lifecycle);
    if (oracle.broken)
        world_tell(&world, "Seed %" G_GUINT64_FORMAT " breaks promise %d: %s.", seed, oracle.broken,
                   oracle.failure);
    return oracle.broken;
}

int history_run(guint64 seed)
{
    return play(seed, 0, NULL);
}

char *history_explain(guint64 seed)
{
    int broken = history_run(seed);
    guint32 dropped = 0;
    for (guint32 before = 1; broken && before != dropped;) {
        before = dropped;
        for (int step = STEPS; step-- > 0;)
            if (!(dropped >> step & 1) && play(seed, dropped | 1U << step, NULL) == broken)
                dropped |= 1U << step;
    }
    GString *story = g_string_new(NULL);
    play(seed, dropped, story);
    return g_string_free(story, FALSE);
}
