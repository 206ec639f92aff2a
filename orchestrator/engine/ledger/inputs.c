/* Revisions' contents, inputs, overrides, and each stack's history. */
#include "engine/inputs.h"
#include "engine/ledger/ledger.h"
#include "engine/upstream.h"
#include "store/history.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/sqlite/damage.h"
#include "store/tasks.h"
#include "targeting/rules.h"
#include "template/variables.h"

static void loaded_revision_free(LoadedRevision *loaded)
{
    revision_free(loaded->revision);
    template_free(loaded->template);
    g_free(loaded);
}

const LoadedRevision *store_ledger_revision(StoreLedger *ledger, Id revision_id, GError **error)
{
    LoadedRevision *loaded = g_hash_table_lookup(ledger->revisions, &revision_id);
    if (loaded)
        return loaded;
    g_autoptr(Revision) revision = revisions_get(ledger->store, revision_id);
    g_autoptr(Bundle) files = revision ? revisions_template(ledger->store, revision) : NULL;
    if (!revision || store_has_damage(ledger->store))
        return fail_null(error, ERR_INTERNAL, "the task's inputs are missing from the database");
    Template *template = template_load(files, error);
    if (!template)
        return NULL;
    loaded = g_new(LoadedRevision, 1);
    *loaded = (LoadedRevision){revision_id, g_steal_pointer(&revision), template};
    g_hash_table_insert(ledger->revisions, &loaded->id, loaded);
    return loaded;
}

static bool same(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

/* NULL and an empty object are alike. */
static bool same_values(const json_t *a, const json_t *b)
{
    return json_object_size(a) + json_object_size(b) == 0 || json_equal(a, b);
}

static GPtrArray *dependencies(Ledger *self, Id set_id, int number)
{
    GPtrArray *names = strings_new();
    g_autoptr(Revision) revision = revisions_find(STORE_OF(self), set_id, number);
    JSON_EACH (dependency,
               json_field(revision ? revision->rules_and_dependencies : NULL, "dependencies"))
        strings_add_once(names, json_text(dependency, "set"));
    return names;
}

static InputsMark mark(Ledger *self, Id inputs_id)
{
    return inputs_mark(STORE_OF(self), inputs_id);
}

static InputsBasis basis_of(const StoreLedger *ledger, const StackSet *set,
                            const LoadedRevision *loaded)
{
    return (InputsBasis){ledger->settings->vault, set, loaded->revision, loaded->template};
}

static bool place_differs(const StackSet *set, const LoadedRevision *loaded, const Inputs *inputs,
                          const Account *account, const char *region)
{
    g_autoptr(json_t) rule_values = rules_values(
        json_field(loaded->revision->rules_and_dependencies, "rules"), account, region);
    return !inputs_builtins_equal(inputs->builtins, set, loaded->template, account, region) ||
           !same_values(rule_values, inputs->rule_values);
}

static FreshInputs fresh_inputs(Ledger *self, const StackSet *set, const Task *task,
                                InputsSource source)
{
    StoreLedger *ledger = (StoreLedger *)self;
    FreshInputs fresh = {.id = task->inputs_id};
    const Account *account = ledger->org ? org_account(ledger->org, task->account_id) : NULL;
    /* A task has no inputs if its instance's overrides are damaged. Reading the instance records
     * that damage. */
    g_autoptr(Instance) unreadable G_GNUC_UNUSED =
        account && !task->inputs_id ? instances_find(ledger->store, set->id, PLACE_OF(task)) : NULL;
    g_autoptr(Inputs) inputs = account ? inputs_get(ledger->store, task->inputs_id) : NULL;
    const LoadedRevision *loaded =
        inputs ? store_ledger_revision(ledger, inputs->revision_id, NULL) : NULL;
    if (!loaded || store_has_damage(ledger->store))
        return fresh;
    g_autoptr(GError) unread = NULL;
    if (!inputs_check_home(set, loaded->template, &unread) ||
        (conditions_use_tags(json_field(loaded->revision->rules_and_dependencies, "rules")) &&
         !org_check_tags_known(ledger->org, &unread)))
        return (FreshInputs){.obstacle = g_strdup(unread->message)};
    fresh.place_differs = place_differs(set, loaded, inputs, account, task->region);
    g_autoptr(json_t) outputs =
        source == INPUTS_OLD_OUTPUTS ? json_incref(inputs->upstream_values)
        : source == INPUTS_OF_REVIEW
            ? upstream_values_for_review(ledger, set, loaded->revision, task, &fresh)
            : upstream_values(ledger->store, set, loaded->revision, PLACE_OF(task),
                              &fresh.obstacle);
    if (fresh.obstacle || store_has_damage(ledger->store) ||
        (!fresh.place_differs && same_values(outputs, inputs->upstream_values)))
        return fresh;
    g_autoptr(Inputs) today =
        inputs_compose(basis_of(ledger, set, loaded), account, task->region, inputs->overrides);
    upstream_complete(today, g_steal_pointer(&outputs), ledger->settings->vault);
    fresh.id = inputs_intern(ledger->store, today);
    return fresh;
}

static Instance *output_source(Ledger *self, Id set_id, int number, const StackSet *other,
                               Place place)
{
    g_autoptr(Revision) revision = revisions_find(STORE_OF(self), set_id, number);
    JSON_EACH (dependency,
               json_field(revision ? revision->rules_and_dependencies : NULL, "dependencies"))
        if (g_str_equal(json_text(dependency, "set"), other->name) &&
            json_object_size(json_field(dependency, "outputs")) > 0)
            return instances_find_briefly(STORE_OF(self), other->id,
                                          upstream_place(dependency, place));
    return NULL;
}

static bool same_overrides(Ledger *self, Id inputs_id, Id other_id)
{
    g_autoptr(Inputs) one = inputs_get(STORE_OF(self), inputs_id);
    g_autoptr(Inputs) other = inputs_get(STORE_OF(self), other_id);
    if (!inputs_id)
        return other && json_object_size(other->overrides) == 0;
    return one && other && json_equal(one->overrides, other->overrides);
}

static bool agree_on(const json_t *one, const json_t *other, const char *name)
{
    return json_field(one, name) ? json_equal(json_field(one, name), json_field(other, name))
                                 : !json_field(other, name);
}

static bool shares_new_overrides(Ledger *self, Id canary_id, Id earlier_id, Id later_id)
{
    g_autoptr(Inputs) canary = inputs_get(STORE_OF(self), canary_id);
    g_autoptr(Inputs) earlier = inputs_get(STORE_OF(self), earlier_id);
    g_autoptr(Inputs) later = inputs_get(STORE_OF(self), later_id);
    if (!canary || !later)
        return false;
    const json_t *sides[] = {earlier ? earlier->overrides : NULL, later->overrides};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        JSON_EACH_FIELD (name, value, sides[i])
            if (!agree_on(sides[0], sides[1], name) && !agree_on(canary->overrides, sides[1], name))
                return false;
    return true;
}

static bool same_outputs(Ledger *self, Id inputs_id, Id other_id)
{
    g_autoptr(Inputs) one = inputs_get(STORE_OF(self), inputs_id);
    if (!one || !one->upstream_values)
        return true;
    g_autoptr(Inputs) other = inputs_get(STORE_OF(self), other_id);
    JSON_EACH_FIELD (name, value, other ? other->upstream_values : NULL)
        if (json_field(one->upstream_values, name) &&
            !json_equal(value, json_field(one->upstream_values, name)))
            return false;
    return true;
}

static const LoadedRevision *revision_of(StoreLedger *ledger, Id inputs_id)
{
    g_autoptr(Inputs) inputs = inputs_get(ledger->store, inputs_id);
    return inputs ? store_ledger_revision(ledger, inputs->revision_id, NULL) : NULL;
}

static bool same_engine(Ledger *self, Id inputs_id, Id other_id)
{
    if (!inputs_id || !other_id || inputs_id == other_id)
        return true;
    const LoadedRevision *one = revision_of((StoreLedger *)self, inputs_id);
    const LoadedRevision *other = revision_of((StoreLedger *)self, other_id);
    /* Damaged inputs might have had any engine. */
    return one && other && revisions_share_engine(one->revision, other->revision);
}

static bool overrides_differ(Ledger *self, Id set_id, const Instance *brief, Id inputs_id)
{
    g_autoptr(Instance) instance = instances_find(STORE_OF(self), set_id, PLACE_OF(brief));
    g_autoptr(Inputs) inputs = inputs_get(STORE_OF(self), inputs_id);
    return instance && inputs && !json_equal(inputs->overrides, instance->overrides);
}

static bool would_change(Ledger *self, const StackSet *set, int number, const Instance *brief)
{
    StoreLedger *ledger = (StoreLedger *)self;
    const Account *account = ledger->org ? org_account(ledger->org, brief->account_id) : NULL;
    g_autoptr(Inputs) good = inputs_get(ledger->store, brief->stack.good_inputs_id);
    const LoadedRevision *had =
        good ? store_ledger_revision(ledger, good->revision_id, NULL) : NULL;
    const LoadedRevision *loaded =
        store_ledger_revision(ledger, revisions_id(ledger->store, set->id, number), NULL);
    if (!account || !had || !loaded || had == loaded)
        return had != loaded;
    g_autoptr(Inputs) inputs =
        inputs_compose(basis_of(ledger, set, loaded), account, brief->region, good->overrides);
    return g_strcmp0(inputs->hash, brief->stack.good_own_hash) != 0 ||
           !same(json_field(had->revision->rules_and_dependencies, "dependencies"),
                 json_field(loaded->revision->rules_and_dependencies, "dependencies"));
}

static unsigned stale_values(Ledger *self, const StackSet *set, const Instance *instance)
{
    StoreLedger *ledger = (StoreLedger *)self;
    const Account *account = ledger->org ? org_account(ledger->org, instance->account_id) : NULL;
    const LoadedRevision *loaded = store_ledger_revision(
        ledger, revisions_id(ledger->store, set->id, set->latest_revision), NULL);
    if (!account || !loaded)
        return 0;
    const json_t *extras = loaded->revision->rules_and_dependencies;
    bool can_change = json_array_size(json_field(extras, "rules")) > 0 ||
                      json_array_size(json_field(extras, "dependencies")) > 0 ||
                      variables_follow_account(loaded->template);
    g_autoptr(Inputs) good =
        can_change ? inputs_get(ledger->store, instance->stack.good_inputs_id) : NULL;
    if (!good)
        return 0;
    g_autoptr(json_t) outputs =
        upstream_last_values(ledger->store, set, loaded->revision, PLACE_OF(instance));
    return (place_differs(set, loaded, good, account, instance->region) ? BEHIND_ACCOUNT : 0) |
           (same_values(outputs, good->upstream_values) ? 0 : BEHIND_OUTPUTS);
}

static bool carries(Ledger *self, Id set_id, int base_number, int changed_number, int later_number)
{
    g_autoptr(Revision) base = revisions_find(STORE_OF(self), set_id, base_number);
    g_autoptr(Revision) changed = revisions_find(STORE_OF(self), set_id, changed_number);
    g_autoptr(Revision) later = revisions_find(STORE_OF(self), set_id, later_number);
    if (!base || !changed || !later)
        return true;
    g_autoptr(json_t) names = json_copy(base->variables);
    json_object_update(names, changed->variables);
    JSON_EACH_FIELD (name, unused, names) {
        const json_t *value = json_object_get(changed->variables, name);
        if (!same(value, json_object_get(base->variables, name)) &&
            same(value, json_object_get(later->variables, name)))
            return true;
    }
    if (!revisions_share_engine(changed, base) && !revisions_share_engine(later, base))
        return true;
    if (g_strcmp0(changed->provider_lock, base->provider_lock) != 0 &&
        g_strcmp0(changed->provider_lock, later->provider_lock) == 0)
        return true;
    /* A later edit of the template or the rules may keep the earlier edit. Only a return to the
     * base is known to undo it. */
    return (!g_str_equal(changed->template_digest, base->template_digest) &&
            !g_str_equal(later->template_digest, base->template_digest)) ||
           (!same(changed->rules_and_dependencies, base->rules_and_dependencies) &&
            !same(later->rules_and_dependencies, base->rules_and_dependencies));
}

static GPtrArray *templates(Ledger *self, Id set_id, const Stack *stack, Id inputs_id)
{
    Store *store = STORE_OF(self);
    return stack->reshaped || history_has_reshaping(store, set_id)
               ? history_templates(store, set_id, stack, inputs_id)
               : NULL;
}

static Id replaced_by(Ledger *self, Id stack_id, Id operation_id)
{
    return history_replaced_by(STORE_OF(self), stack_id, operation_id);
}

static Id inputs_up_to(Ledger *self, Id stack_id, int revision)
{
    return history_up_to_revision(STORE_OF(self), stack_id, revision);
}

static Id last_override_change(Ledger *self, Id set_id, int revision)
{
    return history_last_change_within(STORE_OF(self), set_id, revision);
}

static void push_history(Ledger *self, const Stack *stack, Id operation_id, bool incidental)
{
    history_push(STORE_OF(self), stack, operation_id, incidental);
}

static void pop_history(Ledger *self, Id stack_id, Id inputs_id)
{
    history_pop_to(STORE_OF(self), stack_id, inputs_id);
}

static void add_instance(Ledger *self, const Operation *operation, const Task *task, Id stack_id)
{
    Store *store = STORE_OF(self);
    /* An instance that is created after a queued deletion gets the overrides of the last request
     * for its place. */
    g_autoptr(Task) last =
        operation->phase == PHASE_QUEUED
            ? NULL
            : tasks_last_pending(store, operation->set_id, PLACE_OF(task),
                                 ACTION_BIT(ACTION_CREATE) | ACTION_BIT(ACTION_UPDATE));
    bool is_later = last && last->inputs_id && last->operation_id > operation->id;
    g_autoptr(Inputs) inputs = inputs_get(store, is_later ? last->inputs_id : task->inputs_id);
    if (inputs)
        instances_add(
            store, operation->set_id,
            &(InstanceSpec){PLACE_OF(task), task->account_name, task->units, inputs->overrides,
                            is_later ? NULL : json_field(operation->proposal, "override_texts"),
                            task->placement, stack_id, task->as_of},
            operation->id);
}

static bool set_overrides(Ledger *self, const Operation *operation, const Instance *brief,
                          Id inputs_id)
{
    Store *store = STORE_OF(self);
    g_autoptr(Inputs) inputs = inputs_get(store, inputs_id);
    if (!inputs || store_has_damage(store))
        return false;
    /* Overrides that cannot be read are about to be replaced. */
    DamageCatch catch = damage_catch(store);
    g_autoptr(Instance) instance = instances_find(store, operation->set_id, PLACE_OF(brief));
    g_autofree char *damage = damage_caught(&catch);
    const json_t *texts = json_field(operation->proposal, "override_texts");
    bool differ = !instance || damage || !json_equal(inputs->overrides, instance->overrides);
    if (differ || texts)
        instances_set_overrides(store, brief->id, inputs->overrides, texts);
    return differ;
}

void ledger_bind_inputs(StoreLedger *ledger)
{
    ledger->revisions = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                              (GDestroyNotify)loaded_revision_free);
    Ledger *base = &ledger->base;
    base->dependencies = dependencies;
    base->inputs = mark;
    base->fresh_inputs = fresh_inputs;
    base->output_source = output_source;
    base->same_overrides = same_overrides;
    base->shares_new_overrides = shares_new_overrides;
    base->same_outputs = same_outputs;
    base->same_engine = same_engine;
    base->overrides_differ = overrides_differ;
    base->would_change = would_change;
    base->carries = carries;
    base->stale_values = stale_values;
    base->templates = templates;
    base->replaced_by = replaced_by;
    base->inputs_up_to = inputs_up_to;
    base->last_override_change = last_override_change;
    base->push_history = push_history;
    base->pop_history = pop_history;
    base->add_instance = add_instance;
    base->set_overrides = set_overrides;
}
