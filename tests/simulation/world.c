#include "world.h"

#include <string.h>

const char *const ACCOUNT_IDS[ACCOUNTS] = {"a0", "a1", "a2", "a3", "a4"};
const char *const REGION_NAMES[REGIONS] = {"r0", "r1"};
const char *const SET_NAMES[SETS] = {"base", "app"};
const char *const PEOPLE_NAMES[PEOPLE + 1] = {"owner", "key-1", "key-2", "auditor"};

const WavePlan PLANS[] = {
    {.name = "none"},
    {"1,gate", 1, .waves = {{.count = 1, .gate = true, .is_stage = true}}},
    {"2,health,tolerance=1", 1,
     .waves = {{.count = 2, .tolerance = 1, .health = true, .is_stage = true}}},
    {"dev,bake,health",
     1,
     {{.bake_seconds = 100, .health = true, .is_stage = true}},
     .only_dev = true},
    {"1,health 2,gate", 2,
     .waves = {{.count = 1, .health = true, .is_stage = true},
               {.count = 2, .gate = true, .is_stage = true}}},
    {"1,gate 1,gate", 2,
     .waves = {{.count = 1, .gate = true, .is_stage = true},
               {.count = 1, .gate = true, .is_stage = true}}},
    {"dev,gate", 1, {{.gate = true, .is_stage = true}}, .only_dev = true},
    {"r1,gate", 1, {{.gate = true, .is_stage = true}}, .only_r1 = true},
    {"rest,health", 1, .waves = {{.health = true, .is_stage = true}}},
};
const int PLAN_COUNT = G_N_ELEMENTS(PLANS);

Place model_place(int place)
{
    return (Place){ACCOUNT_IDS[ACCOUNT_AT(place)], REGION_NAMES[place % REGIONS]};
}

int model_place_index(Place place)
{
    return (place.account_id[1] - '0') * REGIONS + place.region[1] - '0';
}

const char *model_uuid(Id operation_id)
{
    static char uuids[MOST_OPERATIONS][8];
    if (!uuids[operation_id][0])
        g_snprintf(uuids[operation_id], sizeof uuids[0], "op%d", (int)operation_id);
    return uuids[operation_id];
}

const char *model_review_uuid(int review)
{
    static char uuids[MOST_REVIEWS][8];
    if (!uuids[review][0])
        g_snprintf(uuids[review], sizeof uuids[0], "rv%d", review);
    return review ? uuids[review] : NULL;
}

Id model_id(const char *uuid)
{
    Id id = 0;
    for (const char *digit = uuid + 2; *digit; digit++)
        id = id * 10 + *digit - '0';
    return id;
}

ModelOperation *model_operation(World *world, Id id)
{
    return &world->records.operations[id];
}

ModelSet *model_set(World *world, Id id)
{
    return &world->records.sets[id - 1];
}

ModelStack *model_stack(World *world, Id id)
{
    return &world->records.stacks[id];
}

ModelTask *model_task_at(ModelOperation *operation, int place)
{
    for (int i = 0; i < operation->task_count; i++)
        if (operation->tasks[i].place == place)
            return &operation->tasks[i];
    return NULL;
}

int model_plan(const char *waves)
{
    int plan = waves ? PLAN_COUNT - 1 : 0;
    while (plan > 0 && strcmp(PLANS[plan].name, waves) != 0)
        plan--;
    return plan;
}

int model_home_of(const ModelSet *set, int place)
{
    return set->home ? ACCOUNT_AT(place) * REGIONS + set->home - 1 : place;
}

bool model_covers(const World *world, Area area, int place)
{
    const ModelAccount *account = &world->accounts[ACCOUNT_AT(place)];
    return !account->departed && (area & AREA_BIT(place, account->unit));
}

bool model_is_active(const World *world, int place)
{
    const ModelAccount *account = &world->accounts[ACCOUNT_AT(place)];
    return !account->departed && !account->suspended;
}

Id model_intern(World *world, ModelInputs inputs)
{
    Records *records = &world->records;
    for (Id id = records->inputs_count; id > 0; id--)
        if (memcmp(&records->inputs[id], &inputs, sizeof inputs) == 0)
            return id;
    g_assert(records->inputs_count + 1 < MOST_INPUTS);
    records->inputs[++records->inputs_count] = inputs;
    return records->inputs_count;
}

ModelInputs model_compose(const World *world, int set, int revision, int place, int override)
{
    const Definition *definition = &world->records.sets[set].revisions[revision].definition;
    bool in_prod = world->accounts[ACCOUNT_AT(place)].unit == PROD;
    return (ModelInputs){set, revision, override, in_prod ? definition->prod_value : 0, 0};
}

const Definition *model_definition(const World *world, Id inputs_id)
{
    const ModelInputs *inputs = &world->records.inputs[inputs_id];
    return &world->records.sets[inputs->set].revisions[inputs->revision].definition;
}

int model_content(const World *world, Id inputs_id)
{
    const ModelInputs *inputs = &world->records.inputs[inputs_id];
    const Definition *definition = model_definition(world, inputs_id);
    int value = inputs->override     ? inputs->override
                : inputs->rule_value ? inputs->rule_value
                                     : definition->value;
    return definition->engine * ENGINE_WEIGHT +
           (definition->template_id * 1000 + inputs->output) * 1000 + value;
}

int model_part(int content, int part)
{
    static const int weights[CONTENT_PARTS] = {1, 1000, 1000000};
    return content == NOTHING ? NOTHING : content % ENGINE_WEIGHT / weights[part] % 1000;
}

ModelGuards model_guards(const ModelSet *set)
{
    return (ModelGuards){set->approval, set->separate_approver, set->plan, set->destroys_leavers};
}

int model_upstream_output(World *world, int set, int place)
{
    const ModelInstance *other = &world->records.sets[!set].instances[place];
    const ModelStack *stack = other->id ? model_stack(world, other->stack_id) : NULL;
    return stack && stack->stack.last_attempt_ok ? stack->output : 0;
}

/* SplitMix64. */
int world_pick(World *world, int bound)
{
    guint64 mixed = world->random += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (int)((mixed ^ mixed >> 31) % (guint64)bound);
}

bool world_chance(World *world, int percent)
{
    return world_pick(world, 100) < percent;
}

void world_tell(World *world, const char *format, ...)
{
    if (!world->story)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(world->story, format, arguments);
    va_end(arguments);
    g_string_append_c(world->story, '\n');
}
