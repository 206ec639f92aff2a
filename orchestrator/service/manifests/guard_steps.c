#include "service/manifests/guard_steps.h"

#include "model/guards.h"
#include "model/loosening.h"
#include "model/settings.h"
#include "service/manifests/steps.h"
#include "service/sets/home_regions.h"
#include "service/sets/policy.h"
#include "service/views/differences.h"
#include "store/operations.h"
#include "store/set_names.h"

static bool are_usable(const Comparison *comparison, const json_t *waves)
{
    return set_policy_check_waves(comparison->call, comparison->set, waves, NULL);
}

static bool is_usable(const Comparison *comparison, json_t *wave)
{
    g_autoptr(json_t) alone = json_pack("[O]", wave);
    return are_usable(comparison, alone);
}

static void take_field(json_t *object, const json_t *from, const char *key)
{
    json_object_del(object, key);
    json_object_set(object, key, json_field(from, key));
}

/* Gives a wave its successor's health check or condition, in place of one that is gone. Returns
   NULL if the wave cannot be kept. */
static json_t *mend_wave(const Comparison *comparison, json_t *wave, const json_t *successor)
{
    g_autoptr(json_t) mended = json_copy(wave);
    g_autoptr(json_t) check = json_pack("{sO*}", "health", json_field(wave, "health"));
    if (!is_usable(comparison, check))
        take_field(mended, successor, "health");
    if (!is_usable(comparison, mended))
        json_object_set(mended, "when", json_field(successor, "when"));
    return is_usable(comparison, mended) ? g_steal_pointer(&mended) : NULL;
}

/* Returns a copy of the policy, with as much of its waves as can still be used. */
static json_t *usable_policy(const Comparison *comparison, json_t *whole)
{
    json_t *policy = json_copy(whole);
    const json_t *present = json_field(policy, "waves");
    const json_t *wanted = json_field(comparison->last_policy, "waves");
    bool has_successors = json_array_size(wanted) >= json_array_size(present);
    g_autoptr(json_t) waves = json_array();
    JSON_EACH (wave, present)
        json_array_append_new(
            waves, mend_wave(comparison, wave,
                             has_successors ? json_array_get(wanted, wave_index) : NULL));
    if (json_array_size(waves) > 0)
        json_object_set(policy, "waves", waves);
    else
        json_object_del(policy, "waves");
    return policy;
}

static void keep_guards_of(const Comparison *comparison, json_t *policy)
{
    g_autoptr(json_t) usable = usable_policy(comparison, policy);
    g_autoptr(json_t) wanted = comparison->set->policy;
    comparison->set->policy = loosening_withhold(usable, wanted);
}

void manifest_withhold_loosening(Comparison *comparison)
{
    comparison->last_policy = json_deep_copy(comparison->set->policy);
    if (comparison->present) {
        keep_guards_of(comparison, comparison->present->policy);
        return;
    }
    /* A dropped set's guards stay with the resources that it retained. */
    g_autoptr(GPtrArray) policies =
        set_names_inherited_policies(comparison->call->store, comparison->set);
    FOR_EACH (json_t, policy, policies)
        keep_guards_of(comparison, policy);
}

static json_t *differences_of_policies(const StackSet *set, json_t *before, json_t *after)
{
    StackSet copy = *set;
    copy.policy = before;
    g_autoptr(json_t) had = settings_with_defaults(&copy);
    copy.policy = after;
    g_autoptr(json_t) has = settings_with_defaults(&copy);
    return differences_of_fields(had, has);
}

void manifest_put_withheld_guards(const Comparison *comparison, json_t *body)
{
    const StackSet *set = comparison->set;
    g_autoptr(json_t) withheld = differences_of_policies(set, set->policy, comparison->last_policy);
    JSON_EACH (guard, withheld)
        json_object_set(body, json_text(guard, "field"), json_field(guard, "before"));
}

/* Returns the step, or NULL if the policies are alike. */
static json_t *add_step(const Comparison *comparison, json_t *before, json_t *after, json_t *steps,
                        const char *heading)
{
    g_autoptr(json_t) loosens = differences_of_policies(comparison->set, before, after);
    if (json_array_size(loosens) == 0)
        return NULL;
    json_t *body = json_object();
    g_autoptr(GString) lines = g_string_new(NULL);
    JSON_EACH (guard, loosens) {
        json_t *value = json_field(guard, "after");
        g_autofree char *text = difference_whole_text(guard);
        /* Only waves have no default to name. */
        json_object_set_new(body, json_text(guard, "field"),
                            value ? json_incref(value) : json_array());
        g_string_append_printf(lines, "\n%s", text);
    }
    Guards guards = guards_read(before, NULL, json_field(before, "waves"));
    bool needs_approval = guards_protect_themselves(&guards);
    json_t *step =
        manifest_add_step(steps, comparison->wanted->definition.name, "POST", "/guards", body,
                          "%s%s%s", heading, needs_approval ? ", once approved" : "", lines->str);
    json_object_set(step, "loosens", loosens);
    json_object_set_new(step, "needs_approval", json_boolean(needs_approval));
    return step;
}

/* Waves that name a deleted OU refuse every request, so nothing could run before they change. */
static void replace_unusable_waves(const Comparison *comparison)
{
    StackSet *present = comparison->present;
    g_autoptr(json_t) before = json_copy(present->policy);
    take_field(present->policy, comparison->set->policy, "waves");
    add_step(comparison, before, present->policy, comparison->steps,
             "replace waves that can no longer be used");
}

bool manifest_add_guard_steps(const Comparison *comparison, json_t *last, GError **error)
{
    if (comparison->present &&
        !are_usable(comparison, json_field(comparison->present->policy, "waves")))
        replace_unusable_waves(comparison);
    if (!add_step(comparison, comparison->set->policy, comparison->last_policy, last,
                  "weaken its guards after the other steps"))
        return true;
    if (!home_region_check_settings(comparison->set, error)) {
        g_prefix_error(error, "the present waves hold until the end of the run, so change them "
                              "first, and the home region afterwards: ");
        return false;
    }
    StackSet loosened = *comparison->set;
    loosened.policy = comparison->last_policy;
    loosened.auto_deployer = NULL;
    bool is_allowed =
        set_policy_authorize(comparison->call, &loosened, comparison->set->policy, false, error);
    json_decref(loosened.auto_deployer);
    return is_allowed;
}

void manifest_withdraw_loosening(Call *call, const StackSet *set, const char *name,
                                 const json_t *kept_policy, json_t *steps)
{
    g_autoptr(GPtrArray) unfinished = operations_unfinished(call->store, set->id, ONLY_ROLLOUTS);
    FOR_EACH (const Operation, operation, unfinished) {
        if (operation->kind != KIND_LOOSEN || operation->phase != PHASE_AWAITING_APPROVAL ||
            json_equal(json_field(operation->proposal, "policy"), kept_policy))
            continue;
        g_autofree char *path = g_strconcat("/operations/", operation->uuid, "/stop", NULL);
        json_t *step = manifest_add_step(
            steps, set->name, "POST", path, json_pack("{ss}", "at_hold", HOLD_NAMES[HOLD_APPROVAL]),
            "withdraw operation %.8s, which asks to weaken its guards", operation->uuid);
        json_put_text(step, "stack_set_name", name);
    }
}
