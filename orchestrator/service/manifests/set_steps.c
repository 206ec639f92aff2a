#include "service/manifests/set_steps.h"

#include "model/settings.h"
#include "service/access/actor.h"
#include "service/access/permissions.h"
#include "service/manifests/changes.h"
#include "service/manifests/guard_steps.h"
#include "service/manifests/instance_steps.h"
#include "service/manifests/restriction_steps.h"
#include "service/manifests/slips.h"
#include "service/sets/home_regions.h"
#include "service/sets/policy.h"
#include "store/schedules.h"
#include "store/set_names.h"
#include "support/text.h"

/* Until its last step, auto-deploy acts on the old scope, so it must not be given more to do. */
static json_t *interim_auto_deploy(const Comparison *comparison)
{
    json_t *wanted = json_field(comparison->set->policy, "auto_deploy");
    json_t *present =
        comparison->present ? json_field(comparison->present->policy, "auto_deploy") : wanted;
    return wanted && (!present || manifest_destroys_leavers(comparison->set)) ? present : wanted;
}

static char *interim_changes(const Comparison *comparison)
{
    StackSet interim = *comparison->set;
    g_autoptr(json_t) policy = interim.policy = json_copy(interim.policy);
    json_object_del(policy, "auto_deploy");
    json_object_set(policy, "auto_deploy", interim_auto_deploy(comparison));
    return manifest_setting_changes(comparison->present, &interim);
}

static void add_creation_step(const Comparison *comparison, const char *changes)
{
    const StackSet *set = comparison->set;
    g_autofree char *inherited = set_names_inherited(comparison->call->store, set);
    g_autofree char *hint = manifest_note_earlier_name(comparison->call, set->name);
    json_t *definition = json_copy((json_t *)comparison->wanted->definition.settings);
    manifest_put_withheld_guards(comparison, definition);
    manifest_add_step(
        comparison->steps, set->name, "POST", NULL, definition, "create the set%s%s%s",
        inherited ? "\nit takes up the states that were retained when it was dropped" : "", hint,
        changes);
}

static bool add_settings_step(const Comparison *comparison, GError **error)
{
    static const char *const others[] = {"stack_set_name", "permission_model", "template_files",
                                         "vars_patch",     "stored_template",  "wiring_patch",
                                         "auto_deploy",    "upgrade",          NULL};
    const StackSet *present = comparison->present;
    StackSet *set = comparison->set;
    g_autofree char *changes =
        present ? interim_changes(comparison) : manifest_revision_changes(comparison, NULL);
    if (present && !*changes)
        return true;
    if (!set_policy_authorize(comparison->call, set, present ? present->policy : NULL, true, error))
        return false;
    if (!present) {
        add_creation_step(comparison, changes);
        return true;
    }
    json_t *body = manifest_pick(comparison->wanted->definition.settings, others, false);
    json_object_set_new(body, "replace_settings", json_true());
    manifest_put_withheld_guards(comparison, body);
    json_object_set(body, "auto_deploy", interim_auto_deploy(comparison));
    manifest_add_step(comparison->steps, set->name, "PATCH", "", body, "change its settings%s",
                      changes);
    return set_service_check_executor(comparison->call, set, present->executor, error) &&
           home_region_check_change(comparison->call, set, set_home_region(present), error);
}

static bool same_rules(const json_t *a, const json_t *b)
{
    size_t shared = 0;
    JSON_EACH (one, a)
        JSON_EACH (other, b)
            shared += json_equal(one, other);
    return shared == json_array_size(a) && shared == json_array_size(b);
}

/* After the deployments, so that auto-deploy finds nothing left to do. */
static void add_scope_step(const Comparison *comparison, bool scope_is_touched)
{
    g_autoptr(json_t) rules = scope_to_json(comparison->scope);
    const json_t *targets = comparison->wanted->targets;
    if (scope_is_touched || !same_rules(comparison->set->scope, rules))
        manifest_add_step(comparison->steps, comparison->set->name, "PATCH", "",
                          json_pack("{sO}", "scope_targets", targets), "record its targets");
}

static bool add_auto_deploy_step(const Comparison *comparison, GError **error)
{
    const StackSet *present = comparison->present;
    const StackSet *set = comparison->set;
    json_t *wanted = json_field(set->policy, "auto_deploy");
    if (!present || !wanted)
        return true;
    bool changes = !json_equal(interim_auto_deploy(comparison), wanted);
    if (!changes &&
        !actor_has_lost_set(comparison->call, comparison->present, present->auto_deployer))
        return true;
    manifest_add_step(comparison->steps, set->name, "PATCH", "",
                      json_pack("{sO}", "auto_deploy", wanted), "%s\nleavers: %s, max_destroy: %d",
                      !changes                 ? "take over auto-deploy from a revoked key or user"
                      : present->auto_deployer ? "change auto-deploy"
                                               : "turn on auto-deploy",
                      json_text(wanted, "leavers"), (int)json_int(wanted, "max_destroy"));
    return auto_deploy_check_allowed(comparison->call, error);
}

/* Before any is added, to make room. */
static void add_schedule_removals(const Comparison *comparison)
{
    g_autoptr(GHashTable) names = index_new();
    FOR_EACH (const ManifestSchedule, given, comparison->wanted->schedules)
        g_hash_table_add(names, (char *)text_or(given->name, given->spec.task));
    g_autoptr(GPtrArray) all = schedules_of(comparison->call->store, comparison->set->id);
    FOR_EACH (const Schedule, schedule, all) {
        g_autofree char *rest = g_strconcat("/schedules/", schedule->name, NULL);
        if (!g_hash_table_contains(names, schedule->name))
            manifest_add_step(comparison->steps, comparison->set->name, "DELETE", rest, NULL,
                              "remove the schedule %s", schedule->name);
    }
}

static bool add_schedule_steps(const Comparison *comparison, GError **error)
{
    const StackSet *set = comparison->set;
    g_autoptr(json_t) names = json_object();
    FOR_EACH (const ManifestSchedule, given, comparison->wanted->schedules) {
        ScheduleSpec spec = given->spec;
        const char *name = text_or(given->name, spec.task);
        g_autoptr(json_t) definition =
            json_object_get(names, name)
                ? fail_null(error, ERR_INVALID,
                            "two schedules are named '%s'; give each its own 'name'", name)
                : schedule_definition(&spec, error);
        if (!definition || !redeployment_check_allowed(comparison->call, spec.task, error)) {
            g_prefix_error(error, "%s: ", text_or(given->origin, name));
            return false;
        }
        json_object_set_new(names, name, json_true());
        g_autoptr(Schedule) present = schedules_find(comparison->call->store, set->id, name);
        bool same = present && json_equal(present->definition, definition);
        if (same && !actor_has_lost_set(comparison->call, comparison->present, present->creator))
            continue;
        json_t *body = json_pack("{ss sb}", "schedule_name", name, "replace", true);
        json_object_update(body, definition);
        manifest_add_step(comparison->steps, set->name, "POST", "/schedules", body,
                          "%s the schedule %s: %s %s %s",
                          same      ? "take over"
                          : present ? "change"
                                    : "add",
                          name, spec.task, spec.cron ? "at" : "every",
                          text_or(spec.cron, spec.rate));
    }
    return true;
}

bool manifest_steps_for_set(const Comparison *comparison, bool upstream_changes, StepLists lists,
                            GError **error)
{
    bool takes_over = false;
    if (!manifest_check_region_slips(comparison, error) ||
        !manifest_add_guard_steps(comparison, lists.loosenings, error) ||
        !add_settings_step(comparison, error) ||
        !manifest_add_restriction_steps(comparison,
                                        comparison->present ? lists.withdrawals : comparison->steps,
                                        &takes_over, error))
        return false;
    size_t before = json_array_size(comparison->steps);
    manifest_add_deletions(comparison->call, comparison->set, comparison->resolved,
                           comparison->scope, comparison->steps);
    bool removes = json_array_size(comparison->steps) > before;
    if (removes) {
        json_array_extend(lists.removals, comparison->steps);
        json_array_clear(comparison->steps);
    }
    if (!manifest_add_deployments(comparison, upstream_changes, takes_over, error))
        return false;
    /* A deletion leaves its mark on the scope. */
    add_scope_step(comparison, removes);
    add_schedule_removals(comparison);
    if (!add_auto_deploy_step(comparison, error) || !add_schedule_steps(comparison, error))
        return false;
    /* A rename needs the set and its dependents idle. */
    bool only_loosens = !removes && json_array_size(comparison->steps) == 0 &&
                        json_object_size(comparison->wanted->renames) == 0;
    if (comparison->present)
        manifest_withdraw_loosening(comparison->call, comparison->present, comparison->set->name,
                                    only_loosens ? comparison->last_policy : NULL,
                                    lists.withdrawals);
    return json_array_extend(lists.others, comparison->steps) == 0;
}
