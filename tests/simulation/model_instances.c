/* The model ledger's organization, instances, inputs and history. */
#include "world.h"

#include "model/rights.h"

static const char *inactivity(Ledger *self, const char *account_id)
{
    const ModelAccount *account = &WORLD(self)->accounts[account_id[1] - '0'];
    return account->departed ? CAUSE_DEPARTED : account->suspended ? CAUSE_SUSPENDED : NULL;
}

static unsigned coverage(Ledger *self, const Operation *operation, Place place)
{
    World *world = WORLD(self);
    const ModelOperation *model = model_operation(world, operation->id);
    const KindTraits *does = operation_traits(operation);
    Area scope = does->removes && !does->follows_org ? model->scope_before
                                                     : model_set(world, operation->set_id)->scope;
    int index = model_place_index(place);
    return (model_covers(world, scope, index) ? COVERED_BY_SCOPE : 0) |
           (model_covers(world, model->targets, index) ? COVERED_BY_TARGETS : 0);
}

static bool account_differs(Ledger *self, const Task *task)
{
    const ModelAccount *account = &WORLD(self)->accounts[task->account_id[1] - '0'];
    return account->departed || task->placement[0] != '0' + (int)account->unit;
}

static guint32 wave_mask(Ledger *self, const Operation *operation, Place place)
{
    const WavePlan *plan = &PLANS[model_plan(operation->waves)];
    const ModelAccount *account = &WORLD(self)->accounts[place.account_id[1] - '0'];
    return account->departed || (plan->only_dev && account->unit != DEV) ||
                   (plan->only_r1 && place.region[1] != '1')
               ? 0
               : (1U << plan->count) - 1;
}

bool model_is_beyond_limit(World *world, Id operation_id, int account)
{
    return world->is_limited && model_operation(world, operation_id)->actor == LIMITED_PERSON &&
           (account < 0 || world->accounts[account].unit != DEV);
}

static char *denial(Ledger *self, const StackSet *set G_GNUC_UNUSED, const Operation *operation,
                    const char *account_id)
{
    World *world = WORLD(self);
    if (!account_id)
        return world->revoked[model_operation(world, operation->id)->actor]
                   ? g_strdup("its key is revoked")
                   : NULL;
    int account = g_str_equal(account_id, EVERY_ACCOUNT) ? -1 : account_id[1] - '0';
    return model_is_beyond_limit(world, operation->id, account) ? g_strdup("its key is limited")
                                                                : NULL;
}

static char *damage(Ledger *self)
{
    bool met = WORLD(self)->met_damage;
    WORLD(self)->met_damage = false;
    return met ? g_strdup("The stored instance is damaged.") : NULL;
}

static InputsMark mark(Ledger *self, Id inputs_id)
{
    InputsMark found = {0};
    /* The hash is the content written in base 16, which is quick and keeps equal contents equal. */
    for (int left = inputs_id ? model_content(WORLD(self), inputs_id) : 0, i = 0; left; left /= 16)
        found.hash[i++] = (char)('a' + left % 16);
    found.revision = WORLD(self)->records.inputs[inputs_id].revision;
    return found;
}

static Instance *copy_instance(World *world, const ModelInstance *model, int place)
{
    Stack stack = model_stack(world, model->stack_id)->stack;
    InputsMark good = mark(&world->ledger, stack.good_inputs_id);
    stack.uuid = g_strdup(model_uuid(stack.id % MOST_OPERATIONS));
    stack.good_hash = stack.good_inputs_id ? g_strdup(good.hash) : NULL;
    stack.good_revision = good.revision;
    world->met_damage |= model->id && model->id == world->damaged_instance;
    Instance instance = {model->id,
                         g_strdup(model_place(place).account_id),
                         g_strdup(model_place(place).region),
                         g_strdup(model_place(place).account_id),
                         g_strdup(""),
                         .placement = g_strdup(model->placement),
                         .dormant = model->dormant,
                         .unsettled = model->unsettled,
                         .status = model->status,
                         .latest_operation_id = model->latest_operation_id,
                         .changed_by = model->changed_by,
                         .last_job = model->last_job,
                         .failed_operation_id = model->failed_operation_id,
                         .failed_to_reapply = model->failed_to_reapply,
                         .region_disabled = model->region_disabled,
                         .catch_up_id = model->catch_up_id,
                         .status_before = model->status_before,
                         .operation_before = model->operation_before,
                         .create_time = model->create_time,
                         .stack = stack};
    return g_memdup2(&instance, sizeof instance);
}

static Instance *get_instance(Ledger *self, Id set_id, Place place)
{
    int index = model_place_index(place);
    const ModelInstance *model = &model_set(WORLD(self), set_id)->instances[index];
    return model->id ? copy_instance(WORLD(self), model, index) : NULL;
}

/* A `catch_up_id` of 0 takes every instance. */
static GPtrArray *page_of_instances(Ledger *self, Id set_id, Id catch_up_id, Id after)
{
    const ModelInstance *all = model_set(WORLD(self), set_id)->instances;
    GPtrArray *page = list_new(instance_free);
    while ((int)page->len < self->page_size) {
        int next = -1;
        for (int place = 0; place < PLACES; place++)
            if (all[place].id > after && (!catch_up_id || all[place].catch_up_id == catch_up_id) &&
                (next < 0 || all[place].id < all[next].id))
                next = place;
        if (next < 0)
            break;
        after = all[next].id;
        g_ptr_array_add(page, copy_instance(WORLD(self), &all[next], next));
    }
    return page;
}

static GPtrArray *instances(Ledger *self, Id set_id, Id after)
{
    return page_of_instances(self, set_id, 0, after);
}

static GPtrArray *passed_over(Ledger *self, Id operation_id, Id after)
{
    Id set_id = model_operation(WORLD(self), operation_id)->operation.set_id;
    return page_of_instances(self, set_id, operation_id, after);
}

static int count_instances(Ledger *self, Id set_id, int most)
{
    int count = 0;
    for (int place = 0; place < PLACES; place++)
        count += model_set(WORLD(self), set_id)->instances[place].id != 0;
    return MIN(count, most);
}

static int count_in_account(Ledger *self, Id set_id, const char *account_id)
{
    int count = 0;
    for (int region = 0; region < REGIONS; region++) {
        int place = model_place_index((Place){account_id, REGION_NAMES[region]});
        count += model_set(WORLD(self), set_id)->instances[place].id != 0;
    }
    return count;
}

static Instance *left_behind(Ledger *self, Id set_id, Place place)
{
    int index = model_place_index(place);
    Id stack_id = model_set(WORLD(self), set_id)->left_behind[index];
    return stack_id
               ? copy_instance(WORLD(self),
                               &(ModelInstance){.stack_id = stack_id, .status = INSTANCE_CANCELLED},
                               index)
               : NULL;
}

static ModelInstance *stored_instance(World *world, const Instance *instance)
{
    ModelInstance *first = &world->records.sets[0].instances[model_place_index(PLACE_OF(instance))];
    ModelInstance *second =
        &world->records.sets[1].instances[model_place_index(PLACE_OF(instance))];
    g_assert(instance->id && (first->id == instance->id || second->id == instance->id));
    return first->id == instance->id ? first : second;
}

static void add_instance(Ledger *self, const Operation *operation, const Task *task, Id stack_id)
{
    Records *records = &WORLD(self)->records;
    ModelSet *set = model_set(WORLD(self), operation->set_id);
    int place = model_place_index(PLACE_OF(task));
    g_assert(!set->instances[place].id && records->stack_count + 1 < MOST_STACKS);
    if (stack_id)
        set->left_behind[place] = set->retained[place] = 0;
    if (!stack_id) {
        stack_id = ++records->stack_count;
        records->stacks[stack_id] = (ModelStack){.stack.id = stack_id};
    }
    set->instances[place] = (ModelInstance){++records->serial,
                                            stack_id,
                                            records->inputs[task->inputs_id].override,
                                            {task->placement[0]},
                                            INSTANCE_WAITING,
                                            .unsettled = true,
                                            .latest_operation_id = operation->id,
                                            .changed_by = task->as_of,
                                            .status_before = INSTANCE_CANCELLED,
                                            .create_time = WORLD(self)->now};
}

static void save_instance(Ledger *self, const Instance *instance)
{
    ModelInstance *model = stored_instance(WORLD(self), instance);
    *model = (ModelInstance){model->id,
                             model->stack_id,
                             model->override,
                             {instance->placement[0]},
                             instance->status,
                             instance->dormant,
                             instance->unsettled,
                             instance->latest_operation_id,
                             instance->changed_by,
                             instance->last_job,
                             instance->failed_operation_id,
                             instance->failed_to_reapply,
                             instance->region_disabled,
                             instance->catch_up_id,
                             instance->status_before,
                             instance->operation_before,
                             model->create_time};
}

static bool set_overrides(Ledger *self, const Operation *operation G_GNUC_UNUSED,
                          const Instance *instance, Id inputs_id)
{
    ModelInstance *model = stored_instance(WORLD(self), instance);
    int had = model->override;
    model->override = WORLD(self)->records.inputs[inputs_id].override;
    return had != model->override;
}

static void remove_instance(Ledger *self, Id set_id, const Instance *instance, bool retain,
                            bool left_scope)
{
    ModelSet *set = model_set(WORLD(self), set_id);
    int place = model_place_index(PLACE_OF(instance));
    *stored_instance(WORLD(self), instance) = (ModelInstance){0};
    if (!retain || model_stack(WORLD(self), instance->stack.id)->version == 0)
        return;
    set->retained[place] = instance->stack.id;
    set->left_behind[place] = left_scope ? instance->stack.id : set->left_behind[place];
}

static void save_stack(Ledger *self, const Stack *stack)
{
    Stack *stored = &model_stack(WORLD(self), stack->id)->stack;
    int resource_count = stored->resource_count;
    *stored = *stack;
    stored->resource_count = resource_count;
    stored->uuid = stored->good_hash = NULL;
}

static bool overrides_differ(Ledger *self, Id set_id G_GNUC_UNUSED, const Instance *instance,
                             Id inputs_id)
{
    return inputs_id && instance->id &&
           WORLD(self)->records.inputs[inputs_id].override !=
               stored_instance(WORLD(self), instance)->override;
}

static FreshInputs fresh_inputs(Ledger *self, const StackSet *set, const Task *task,
                                InputsSource source)
{
    World *world = WORLD(self);
    int place = model_place_index(PLACE_OF(task));
    ModelInputs asked = world->records.inputs[task->inputs_id];
    ModelInputs today =
        model_compose(world, (int)set->id - 1, asked.revision, place, asked.override);
    FreshInputs fresh = {.place_differs = today.rule_value != asked.rule_value};
    today.output = asked.output;
    if (source != INPUTS_OLD_OUTPUTS && model_definition(world, task->inputs_id)->depends) {
        today.output = source == INPUTS_OF_REVIEW
                           ? model_output_for_review(world, task, &fresh.is_deferred)
                           : model_upstream_output(world, today.set, place);
        fresh.obstacle = today.output ? NULL : g_strdup("It waits for the other set.");
    }
    fresh.id = model_intern(world, today);
    return fresh;
}

static Instance *output_source(Ledger *self, Id set_id G_GNUC_UNUSED, int revision G_GNUC_UNUSED,
                               const StackSet *other, Place place)
{
    return get_instance(self, other->id, place);
}

static bool same_overrides(Ledger *self, Id one, Id other)
{
    return WORLD(self)->records.inputs[one].override == WORLD(self)->records.inputs[other].override;
}

static bool shares_new_overrides(Ledger *self, Id canary, Id earlier, Id later)
{
    return same_overrides(self, earlier, later) || same_overrides(self, canary, later);
}

static bool same_outputs(Ledger *self, Id one, Id other)
{
    const ModelInputs *inputs = WORLD(self)->records.inputs;
    return !inputs[one].output || !inputs[other].output ||
           inputs[one].output == inputs[other].output;
}

static bool same_engine(Ledger *self, Id one, Id other)
{
    return !one || !other ||
           model_definition(WORLD(self), one)->engine ==
               model_definition(WORLD(self), other)->engine;
}

static bool would_change(Ledger *self, const StackSet *set, int revision, const Instance *instance)
{
    World *world = WORLD(self);
    Id good = instance->stack.good_inputs_id;
    ModelInputs had = world->records.inputs[good];
    if (!good || had.revision == revision)
        return !good;
    ModelInputs next = model_compose(world, (int)set->id - 1, revision,
                                     model_place_index(PLACE_OF(instance)), had.override);
    next.output = had.output;
    Id next_id = model_intern(world, next);
    return model_content(world, next_id) != model_content(world, good) ||
           model_definition(world, next_id)->depends != model_definition(world, good)->depends;
}

static unsigned stale_values(Ledger *self, const StackSet *set, const Instance *instance)
{
    World *world = WORLD(self);
    int place = model_place_index(PLACE_OF(instance));
    ModelInputs good = world->records.inputs[instance->stack.good_inputs_id];
    ModelInputs today = model_compose(world, good.set, set->latest_revision, place, good.override);
    Id source = world->records.sets[!good.set].instances[place].stack_id;
    bool depends = model_definition(world, instance->stack.good_inputs_id)->depends;
    return (today.rule_value != good.rule_value ? BEHIND_ACCOUNT : 0) |
           (depends && model_stack(world, source)->output != good.output ? BEHIND_OUTPUTS : 0);
}

static bool carries(Ledger *self, Id set_id, int base_number, int changed_number, int later_number)
{
    const ModelRevision *revisions = model_set(WORLD(self), set_id)->revisions;
    Definition base = revisions[base_number].definition;
    Definition changed = revisions[changed_number].definition;
    Definition later = revisions[later_number].definition;
    return (changed.value != base.value && later.value == changed.value) ||
           (changed.engine != base.engine && later.engine != base.engine) ||
           (changed.template_id != base.template_id && later.template_id != base.template_id) ||
           ((changed.prod_value != base.prod_value || changed.depends != base.depends) &&
            (later.prod_value != base.prod_value || later.depends != base.depends));
}

static void add_step(World *world, GPtrArray *steps, Id inputs_id, bool reshaped)
{
    HistoryStep step = {world->records.inputs[inputs_id].revision,
                        (char *)model_uuid(model_definition(world, inputs_id)->template_id),
                        reshaped};
    if (inputs_id)
        g_ptr_array_add(steps, g_memdup2(&step, sizeof step));
}

static GPtrArray *templates(Ledger *self, Id set_id, const Stack *stack, Id inputs_id)
{
    World *world = WORLD(self);
    const ModelStack *model = model_stack(world, stack->id);
    GPtrArray *steps = list_new(g_free);
    add_step(world, steps, inputs_id, false);
    /* A template is as old as the first revision that had it. */
    for (int number = world->records.inputs[inputs_id].revision; number > 0; number--) {
        const ModelRevision *revision = &model_set(world, set_id)->revisions[number];
        if (revision->state.status != REVISION_PROPOSED &&
            revision->definition.template_id == model_definition(world, inputs_id)->template_id)
            ((HistoryStep *)steps->pdata[0])->revision = number;
    }
    add_step(world, steps, stack->reshaped ? stack->state_inputs_id : 0, false);
    add_step(world, steps, stack->good_inputs_id, stack->reshaped);
    for (int i = model->depth; i-- > 0;)
        add_step(world, steps, model->history[i].inputs_id, model->history[i].reshaped);
    return steps;
}

static Id replaced_by(Ledger *self, Id stack_id, Id operation_id)
{
    const ModelStack *model = model_stack(WORLD(self), stack_id);
    for (int i = 0; i < model->depth; i++)
        if (model->history[i].replaced_by == operation_id)
            return model->history[i].inputs_id;
    return 0;
}

/* Returns the index of the newest history row of `revision` or an older one, or -1. */
static int row_up_to(World *world, const ModelStack *model, int revision)
{
    int row = model->depth - 1;
    while (row >= 0 && world->records.inputs[model->history[row].inputs_id].revision > revision)
        row--;
    return row;
}

static Id inputs_up_to(Ledger *self, Id stack_id, int revision)
{
    const ModelStack *model = model_stack(WORLD(self), stack_id);
    int row = row_up_to(WORLD(self), model, revision);
    return row < 0 ? 0 : model->history[row].inputs_id;
}

static Id last_override_change(Ledger *self, Id set_id, int revision)
{
    World *world = WORLD(self);
    HistoryRow last = {0};
    for (int place = 0; place < PLACES; place++) {
        const ModelStack *model =
            model_stack(world, model_set(world, set_id)->instances[place].stack_id);
        for (int i = 0; i < model->depth; i++)
            if (!model->history[i].incidental && model->history[i].order > last.order)
                last = model->history[i];
    }
    return world->records.inputs[last.inputs_id].revision == revision ? last.replaced_by : 0;
}

static void push_history(Ledger *self, const Stack *stack, Id operation_id, bool incidental)
{
    ModelStack *model = model_stack(WORLD(self), stack->id);
    g_assert(model->depth < MOST_HISTORY);
    model->history[model->depth++] =
        (HistoryRow){stack->good_inputs_id, operation_id, stack->reshaped, incidental,
                     ++WORLD(self)->records.serial};
}

static void pop_history(Ledger *self, Id stack_id, Id inputs_id)
{
    ModelStack *model = model_stack(WORLD(self), stack_id);
    int row = model->depth - 1;
    while (row >= 0 && model->history[row].inputs_id != inputs_id)
        row--;
    const ModelInputs *all = WORLD(self)->records.inputs;
    if (row < 0) {
        row = row_up_to(WORLD(self), model, all[inputs_id].revision);
        row += row < 0 || all[model->history[row].inputs_id].revision < all[inputs_id].revision;
    }
    model->depth = row;
}

void model_bind_instances(Ledger *ledger)
{
    ledger->inactivity = inactivity;
    ledger->coverage = coverage;
    ledger->account_differs = account_differs;
    ledger->wave_mask = wave_mask;
    ledger->denial = denial;
    ledger->damage = damage;
    ledger->inputs = mark;
    ledger->instance = get_instance;
    ledger->instances = instances;
    ledger->passed_over = passed_over;
    ledger->count_instances = count_instances;
    ledger->count_in_account = count_in_account;
    ledger->left_behind = left_behind;
    ledger->add_instance = add_instance;
    ledger->save_instance = save_instance;
    ledger->set_overrides = set_overrides;
    ledger->remove_instance = remove_instance;
    ledger->save_stack = save_stack;
    ledger->overrides_differ = overrides_differ;
    ledger->fresh_inputs = fresh_inputs;
    ledger->output_source = output_source;
    ledger->same_overrides = same_overrides;
    ledger->shares_new_overrides = shares_new_overrides;
    ledger->same_engine = same_engine;
    ledger->same_outputs = same_outputs;
    ledger->would_change = would_change;
    ledger->carries = carries;
    ledger->stale_values = stale_values;
    ledger->templates = templates;
    ledger->replaced_by = replaced_by;
    ledger->inputs_up_to = inputs_up_to;
    ledger->last_override_change = last_override_change;
    ledger->push_history = push_history;
    ledger->pop_history = pop_history;
}
