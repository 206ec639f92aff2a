#include "service/sets/states.h"

#include "engine/jobs.h"
#include "lifecycle/adoption.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/operations/operations.h"
#include "service/restrictions/freeze_breaks.h"
#include "service/sets/draft.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/selection.h"
#include "template/variables.h"

Instance *instance_service_find(Call *call, const StackSet *set, Place place, GError **error)
{
    if (!confinement_check_account(call, set->name, place.account_id, error))
        return NULL;
    Instance *instance = instances_find(call->store, set->id, place);
    return instance ? instance
                    : fail_null(error, ERR_NOT_FOUND,
                                "the set has no instance in account %s, region %s; 'stackfan "
                                "instances list %s' "
                                "shows them",
                                place.account_id, place.region, set->name);
}

/* The instance's stack or, if there is none or a retained one is asked for, the one last retained
 * there. */
static Id find_stack(Call *call, const StateRequest *request, bool *retained, GError **error)
{
    Place place = request->instance.place;
    g_autoptr(GError) missing = NULL;
    g_autoptr(StackSet) set = call_find_set(call, &request->instance.set, &missing);
    if (set && request->retained)
        error_set(&missing, ERR_NOT_FOUND, "no state was retained for account %s, region %s",
                  place.account_id, place.region);
    /* A state does not rest on the instance's overrides. */
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Instance) instance =
        set && !missing ? instance_service_find(call, set, place, &missing) : NULL;
    *retained = !instance;
    Id stack_id = instance ? instance->stack.id : 0;
    if (!instance && error_kind(missing) == ERR_NOT_FOUND)
        stack_id = stacks_find_retained(call->store, call->caller.owner_id,
                                        request->instance.set.name, call_is_delegated(call), place);
    if (!stack_id)
        g_propagate_error(error, g_steal_pointer(&missing));
    return stack_id;
}

json_t *state_service_pull(Call *call, const StateRequest *request, GError **error)
{
    bool retained = false;
    Place place = request->instance.place;
    Id stack_id = find_stack(call, request, &retained, error);
    if (!stack_id)
        return NULL;
    gint64 version = request->state_version;
    g_autofree char *state = version ? stacks_state_at(call->store, stack_id, version)
                                     : stacks_state(call->store, stack_id);
    if (!state && version)
        return fail_null(error, ERR_NOT_FOUND,
                         "no version %" G_GINT64_FORMAT
                         " of that state is kept; 'stackfan state history' lists those that are",
                         version);
    if (!state)
        return fail_null(error, ERR_NOT_FOUND,
                         "the instance in account %s, region %s has no state, so it tracks no "
                         "resources",
                         place.account_id, place.region);
    g_autofree char *which =
        version ? g_strdup_printf("version %" G_GINT64_FORMAT " of ", version) : g_strdup("");
    return call_record_read(call, error, "read %sthe %sstate in account %s, region %s", which,
                            retained ? "retained " : "", place.account_id, place.region)
               ? json_pack("{ss sb}", "state", state, "retained", retained)
               : NULL;
}

static bool check_not_pending(Call *call, const StackSet *set, Place place, GError **error)
{

    g_autoptr(Task) task = tasks_last_pending(call->store, set->id, place, ANY_ACTION);
    g_autoptr(GPtrArray) unfinished = operations_unfinished(call->store, set->id, ONLY_ROLLOUTS);
    FOR_EACH (const Operation, operation, unfinished)
        if (task && task->operation_id == operation->id)
            return operation_fail_in_the_way(call, set, operation, ERR_CONFLICT, error);
    return true;
}

/* As an instance's `changed_by`, this supersedes the retry of any earlier operation. */
static Id next_operation_id(Call *call, const StackSet *set)
{
    g_autoptr(GPtrArray) latest =
        operations_list(call->store, set->id, (ListFilter){0}, (Page){.limit = 1});
    return (latest->len ? ((Operation *)latest->pdata[0])->id : 0) + 1;
}

static Instance *create_instance(Call *call, const StackSet *set, Place place, GError **error)
{
    if (!selection_check_account(call->org, set->permission_model, place.account_id, error) ||
        !region_check_name(place.region, error))
        return NULL;
    const Account *account = org_account(call->org, place.account_id);
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    if (!scope_covers(scope, account, place.region)) {
        g_autoptr(json_t) named =
            json_pack("{s[s] s[s]}", "regions", place.region, "domain_ids", account->id);
        g_autoptr(Targets) targets = targets_from_json(named);
        scope_include(scope, targets);
        g_autoptr(json_t) rules = scope_to_json(scope);
        sets_save_scope(call->store, set->id, rules);
        audit_fields(call, json_pack("{sO*}", "scope", set->scope),
                     json_pack("{sO}", "scope", rules));
    }
    g_autoptr(json_t) overrides = json_object();
    g_autofree char *units = units_join(account->unit->chain);
    instances_add(call->store, set->id,
                  &(InstanceSpec){place, account->name, units, .overrides = overrides},
                  next_operation_id(call, set));
    Instance *instance = instance_service_find(call, set, place, error);
    if (instance)
        instance->latest_operation_id = 0;
    return instance;
}

static bool check_replaceable(const TfState *present, const TfState *pushed, GError **error)
{
    if (!present || present->resource_count == 0 || g_str_equal(present->text, pushed->text))
        return true;
    bool related = g_str_equal(present->lineage, pushed->lineage);
    return (related && pushed->serial > present->serial) ||
           fail(error, ERR_CONSENT,
                "the instance's state tracks %d resource%s, and the pushed one %s; pass --yes to "
                "replace it "
                "all the same",
                present->resource_count, text_plural(present->resource_count),
                related ? "has no higher serial" : "is of another lineage");
}

/* Deploying it here would change or destroy the other instance's resources. */
static bool check_not_in_use(Call *call, const Instance *instance, const TfState *pushed,
                             GError **error)
{
    /* An import looks for this itself, in the sets that its caller has. */
    g_autoptr(GPtrArray) sets = stacks_sets_with_lineage(call->store, call->caller.owner_id,
                                                         pushed->lineage, PLACE_OF(instance));
    FOR_EACH (const char, name, sets)
        if (!limits_take_set(call->limits, name) ||
            !limits_take_account(call->limits, name, instance->account_id))
            return fail(error, ERR_CONSENT,
                        "a set outside your limits has this state already, and two sets must not "
                        "manage the same resources; have its instance deleted with --retain first, "
                        "or use 'state push --yes'");
    g_autofree char *other = stacks_lineage_elsewhere(call->store, call->caller.owner_id,
                                                      pushed->lineage, PLACE_OF(instance));
    return !other || fail(error, ERR_CONSENT,
                          "this state has the lineage of the instance in %s; check --account and "
                          "--region, or pass --yes to push it all the same",
                          other);
}

/* An audit entry holds none of a state's content. */
static json_t *state_summary(const Instance *instance, const TfState *state)
{
    if (!state)
        return NULL;
    g_autofree char *field =
        g_strdup_printf("state of %s/%s", instance->account_id, instance->region);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, state->text, -1);
    return json_pack("{s{ss* sI si ss}}", field, "lineage", state->lineage, "serial",
                     (json_int_t)state->serial, "resource_count", state->resource_count, "sha256",
                     digest);
}

static bool replace_state(Call *call, Instance *instance, const TfState *pushed, bool force,
                          GError **error)
{
    Stack *stack = &instance->stack;
    DamageCatch catch = damage_catch(call->store);
    g_autofree char *text = stacks_state(call->store, stack->id);
    g_autofree char *damage = damage_caught(&catch);
    if (damage && !force)
        return fail(error, ERR_CONSENT, "%s", damage);
    g_autoptr(TfState) present = text ? tfstate_parse(text, NULL) : NULL;
    if (!force && (!check_replaceable(present, pushed, error) ||
                   !check_not_in_use(call, instance, pushed, error)))
        return false;
    audit_fields(call, state_summary(instance, present), state_summary(instance, pushed));
    adoption_begin(instance, present && g_str_equal(present->lineage, pushed->lineage));
    stacks_save_inputs(call->store, stack);
    stacks_add_state(call->store, stack, pushed);
    stacks_forget_clean_check(call->store, stack->id);
    instances_save(call->store, instance);
    return true;
}

/* Returns the overrides that the instance is to have, if they pass the template's checks. */
static json_t *patch_overrides(Call *call, const StackSet *set, const Draft *draft,
                               const StatePushRequest *request, GError **error)
{
    const json_t *patch = request->vars_patch;
    g_autoptr(json_t) changes = call_check_action(call, "rf:stackSet:updateInstances", error)
                                    ? variables_from_patch(patch, draft->template, error)
                                    : NULL;
    if (!changes)
        return NULL;
    g_autoptr(Instance) instance =
        json_flag(patch, "replace") ? NULL
                                    : instances_find(call->store, set->id, request->instance.place);
    g_autoptr(json_t) overrides =
        variables_merge(instance ? instance->overrides : NULL, json_field(patch, "unset"), changes);
    g_autoptr(json_t) values = variables_merge(draft->revision->variables, NULL, overrides);
    return json_object_size(changes) == 0 ||
                   draft_check_values(call, set, draft, values, patch, error)
               ? g_steal_pointer(&overrides)
               : NULL;
}

/* The caller saves the rest of the instance. */
static void give_overrides(Call *call, const StackSet *set, const Draft *draft, Instance *instance,
                           json_t *overrides)
{
    if (json_equal(overrides, instance->overrides))
        return;
    OverrideChanges changes = {.old_template = draft->template, .new_template = draft->template};
    override_changes_add(&changes, PLACE_OF(instance), instance->overrides, overrides);
    audit_overrides(call, &changes);
    instances_set_overrides(call->store, instance->id, overrides, NULL);
    json_decref(instance->overrides);
    instance->overrides = json_incref(overrides);
    instance->changed_by = next_operation_id(call, set);
}

/* Every rule counts, since the state may be from when the account was elsewhere. */
static GPtrArray *secrets_of(const Draft *draft, const Instance *instance)
{
    g_autoptr(json_t) values =
        variables_merge(draft->revision->variables, NULL, instance->overrides);
    GPtrArray *secrets = variables_secrets(values, draft->template);
    JSON_EACH (rule, json_field(draft->revision->rules_and_dependencies, "rules"))
        g_ptr_array_extend_and_steal(
            secrets, variables_secrets(json_field(rule, "values"), draft->template));
    return secrets;
}

static void mask(Call *call, const Draft *draft, const Instance *instance, TfState *state)
{
    const Stack *stack = &instance->stack;
    g_autoptr(GPtrArray) secrets = secrets_of(draft, instance);
    g_ptr_array_extend_and_steal(
        secrets, jobs_secrets((StoreLedger *)call_ledger(call), stack->attempted_inputs_id, stack));
    DamageCatch catch = damage_catch(call->store);
    GPtrArray *hidden = stacks_hidden_texts(call->store, stack->id);
    damage_drop(&catch);
    tfstate_list_secrets(state, hidden);
    g_ptr_array_extend_and_steal(secrets, hidden);
    tfstate_mask_outputs(state, secrets);
}

bool state_service_store(Call *call, const StackSet *set, Instance *instance,
                         const TfState *present, TfState *given, GError **error)
{
    g_autoptr(Draft) draft = draft_latest(call, set, error);
    if (!draft)
        return false;
    mask(call, draft, instance, given);
    audit_fields(call, state_summary(instance, present), state_summary(instance, given));
    stacks_add_state(call->store, &instance->stack, given);
    stacks_forget_clean_check(call->store, instance->stack.id);
    return true;
}

bool state_check_is_kept_here(const Call *call, const StackSet *set, GError **error)
{
    return call_executor(call, set)->edit_state ||
           fail(error, ERR_INVALID, "the %s executor keeps no tofu states in Stackfan",
                set->executor);
}

json_t *state_service_push(Call *call, const StatePushRequest *request, GError **error)
{
    Place place = request->instance.place;
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->instance.set, error);
    if (set && call_executor(call, set)->keeps_state_elsewhere)
        return fail_null(error, ERR_INVALID,
                         "the %s executor keeps states in the cloud, so none can be pushed; adopt "
                         "resources with import blocks",
                         set->executor);
    g_autoptr(Draft) draft = set ? draft_latest(call, set, error) : NULL;
    g_autoptr(TfState) pushed = draft ? tfstate_parse(request->state, error) : NULL;
    g_autoptr(json_t) overrides =
        pushed && request->vars_patch ? patch_overrides(call, set, draft, request, error) : NULL;
    if (!pushed || (request->vars_patch && !overrides))
        return NULL;
    call_begin_write(call);
    if (!call_check_reach(call, set, place.account_id, error) ||
        !restrictions_check_place(call, set, place, error) ||
        !check_not_pending(call, set, place, error))
        return NULL;
    g_autoptr(Instance) instance = instances_find(call->store, set->id, place);
    if (!instance)
        instance = create_instance(call, set, place, error);
    if (!instance)
        return NULL;
    if (overrides)
        give_overrides(call, set, draft, instance, overrides);
    mask(call, draft, instance, pushed);
    freeze_break_audit(call, set);
    freeze_break_notify(call, set, NULL);
    g_autoptr(json_t) answer = json_pack("{ss ss ss si}", "stack_id", instance->stack.uuid,
                                         "stack_domain_id", place.account_id, "region",
                                         place.region, "resource_count", pushed->resource_count);
    return replace_state(call, instance, pushed, request->force, error) &&
                   call_commit(call, answer, error)
               ? g_steal_pointer(&answer)
               : NULL;
}

static json_t *version_view(Call *call G_GNUC_UNUSED, const void *owner G_GNUC_UNUSED,
                            const void *record)
{
    const StateVersion *version = record;
    return json_pack("{sI so sI si}", "state_version", (json_int_t)version->number, "create_time",
                     view_time(version->create_time), "serial", (json_int_t)version->serial,
                     "resource_count", version->resource_count);
}

json_t *state_service_list_versions(Call *call, const StateRequest *request, GError **error)
{
    bool retained = false;
    g_auto(Listing) listing = {0};
    Id stack_id = find_stack(call, request, &retained, error);
    if (!stack_id || !listing_read(&listing, &request->list, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, "state_versions",
                        stacks_state_versions(call->store, stack_id, listing.page), version_view,
                        call, NULL);
}
