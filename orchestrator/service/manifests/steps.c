#include "service/manifests/steps.h"

#include "engine/upstream.h"
#include "service/access/actor.h"
#include "service/access/permissions.h"
#include "service/automation/schedules.h"
#include "service/manifests/changes.h"
#include "service/operations/deployment_plan.h"
#include "service/sets/policy.h"
#include "service/sets/sets.h"
#include "store/changes.h"
#include "store/schedules.h"
#include "store/sets.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/reconciliation.h"
#include "targeting/skips.h"

enum {
    NAMED_ACCOUNTS = 10
};

/* One set, as it is and as it should be. */
typedef struct {
    Call *call;
    const json_t *wanted;
    const json_t *definition;
    json_t *steps;
    StackSet *present; /* NULL if there is none yet */
    StackSet *set;     /* the wanted settings, with the present set's identity */
    Scope *scope;      /* the wanted one */
    Draft *draft;
    ResolvedTargets *resolved;
} Comparison;

static void comparison_clear(Comparison *comparison)
{
    json_decref(comparison->steps);
    g_clear_pointer(&comparison->resolved, resolved_targets_free);
    g_clear_pointer(&comparison->draft, draft_free);
    g_clear_pointer(&comparison->scope, scope_free);
    g_clear_pointer(&comparison->set, stack_set_free);
    g_clear_pointer(&comparison->present, stack_set_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

json_t *manifest_add_step(json_t *steps, const char *set_name, const char *method, const char *rest,
                          json_t *body, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = g_uri_escape_string(set_name, NULL, FALSE);
    bool deletes_set = !body && rest && !*rest;
    g_autofree char *path = g_strconcat(deletes_set ? "" : "/stackfan", "/v1/stack-sets",
                                        rest ? "/" : NULL, name, rest, NULL);
    bool removes =
        g_str_equal(method, "DELETE") || g_str_has_suffix(path, "/stack-instances/deletion");
    json_t *step =
        json_pack("{ss ss sb ss ss so*}", "stack_set_name", set_name, "description", description,
                  "removes", removes, "method", method, "path", path, "body", body);
    json_array_append_new(steps, step);
    return step;
}

static json_t *picked(const json_t *object, const char *const *keys, bool keep)
{
    json_t *part = json_object();
    JSON_EACH_FIELD (key, value, object)
        if (g_strv_contains(keys, key) == keep)
            json_object_set(part, key, value);
    return part;
}

static bool destroys_leavers(const StackSet *set)
{
    return g_strcmp0(json_text(json_field(set->policy, "auto_deploy"), "leavers"), "destroy") == 0;
}

/* Until its last step, auto-deploy acts on the old scope, so it must not be given more to do. */
static json_t *interim_auto_deploy(const Comparison *comparison)
{
    json_t *wanted = json_field(comparison->set->policy, "auto_deploy");
    json_t *present =
        comparison->present ? json_field(comparison->present->policy, "auto_deploy") : wanted;
    return wanted && (!present || destroys_leavers(comparison->set)) ? present : wanted;
}

static char *interim_changes(const Comparison *comparison)
{
    StackSet interim = *comparison->set;
    g_autoptr(json_t) policy = interim.policy = json_copy(interim.policy);
    json_object_del(policy, "auto_deploy");
    json_object_set(policy, "auto_deploy", interim_auto_deploy(comparison));
    return manifest_setting_changes(comparison->present, &interim);
}

static bool add_settings_step(const Comparison *comparison, GError **error)
{
    static const char *const others[] = {"stack_set_name",
                                         "permission_model",
                                         "template_files",
                                         "vars_patch",
                                         "wiring_patch",
                                         "auto_deploy",
                                         NULL};
    const StackSet *present = comparison->present;
    StackSet *set = comparison->set;
    g_autofree char *changes =
        present ? interim_changes(comparison)
                : manifest_revision_changes(comparison->call->org, NULL, comparison->draft);
    if (present && !*changes)
        return true;
    if (!set_policy_authorize(comparison->call, set, present ? present->policy : NULL, true, error))
        return false;
    if (!present) {
        manifest_add_step(comparison->steps, set->name, "POST", NULL,
                          json_incref((json_t *)comparison->definition), "create the set%s",
                          changes);
        return true;
    }
    json_t *body = picked(comparison->definition, others, false);
    json_object_set_new(body, "replace_settings", json_true());
    json_object_set(body, "auto_deploy", interim_auto_deploy(comparison));
    manifest_add_step(comparison->steps, set->name, "PATCH", "", body, "change its settings%s",
                      changes);
    return set_service_check_executor(comparison->call, set, present->executor, error);
}

static char *some_accounts(const json_t *ids)
{
    g_autoptr(GPtrArray) named = json_to_strings(ids);
    guint more = named->len - MIN(named->len, NAMED_ACCOUNTS);
    g_ptr_array_set_size(named, (gint)(named->len - more));
    if (more)
        g_ptr_array_add(named, g_strdup_printf("and %u more", more));
    return strings_join(named, ", ");
}

static json_t *targets_in(const char *region, const json_t *ids)
{
    return json_pack("{s[s] sO sb}", "regions", region, "domain_ids", ids, "in_any_unit", true);
}

/* Takes the list of deployment_targets. */
static json_t *body_with_targets(json_t *list)
{
    json_t *body = json_pack("{sO}", "deployment_targets", json_array_get(list, 0));
    json_array_remove(list, 0);
    if (json_array_size(list) > 0)
        json_object_set(body, "more_targets", list);
    json_decref(list);
    return body;
}

/* Under waves all regions are one operation, or each would be a rollout with nothing behind its
 * gate. */
static void add_staged_destruction(json_t *steps, const char *set_name, const json_t *by_region)
{
    json_t *list = json_array();
    g_autoptr(GPtrArray) regions = strings_new();
    g_autoptr(GString) lines = g_string_new(NULL);
    gint64 count = 0;
    JSON_EACH_FIELD (region, ids, by_region) {
        g_autofree char *accounts = some_accounts(ids);
        json_array_append_new(list, targets_in(region, ids));
        strings_add(regions, region);
        g_string_append_printf(lines, "\n%s: %s", region, accounts);
        count += (gint64)json_array_size(ids);
    }
    g_autofree char *names = strings_join(regions, ", ");
    json_t *body = body_with_targets(list);
    json_object_set_new(body, "retain_all_resources", json_false());
    manifest_add_step(steps, set_name, "POST", "/stack-instances/deletion", body,
                      "destroy %d instances in %s%s", (int)count, names, lines->str);
}

/* `by_region` maps a region to account ids. */
static void add_deletions(json_t *steps, const char *set_name, const json_t *by_region, bool retain)
{
    JSON_EACH_FIELD (region, ids, by_region) {
        gint64 count = (gint64)json_array_size(ids);
        g_autofree char *accounts = some_accounts(ids);
        manifest_add_step(steps, set_name, "POST", "/stack-instances/deletion",
                          json_pack("{so sb}", "deployment_targets", targets_in(region, ids),
                                    "retain_all_resources", retain),
                          "%s %d instance%s in %s\n%s",
                          retain ? "forget, and keep the resources of," : "destroy", (int)count,
                          text_plural(count), region, accounts);
    }
}

static void add_place(json_t *by_region, Place place)
{
    if (!json_field(by_region, place.region))
        json_object_set_new(by_region, place.region, json_array());
    json_array_append_new(json_field(by_region, place.region), json_string(place.account_id));
}

/* Of the instances that `wanted` (NULL for none) does not cover. An account that has itself moved
   away is treated as auto-deploy would treat it, and an inactive one waits. */
static void add_removals(Call *call, const StackSet *set, const ResolvedTargets *resolved,
                         const Scope *wanted, json_t *steps)
{
    g_autoptr(json_t) destroyed = json_object();
    g_autoptr(json_t) retained = json_object();
    FOR_EACH (const Instance, instance, resolved->instances) {
        const Account *account = org_account(call->org, instance->account_id);
        if (account && wanted &&
            (scope_covers(wanted, account, instance->region) || account_skip_cause(account)))
            continue;
        bool retain = !account || (wanted && !destroys_leavers(set) &&
                                   instance_has_left_scope(resolved->scope, account, instance));
        add_place(retain ? retained : destroyed, PLACE_OF(instance));
    }
    add_deletions(steps, set->name, retained, true);
    if (json_field(set->policy, "waves") && json_object_size(destroyed) > 1)
        add_staged_destruction(steps, set->name, destroyed);
    else
        add_deletions(steps, set->name, destroyed, false);
}

static bool is_current(const Comparison *comparison, const Planned *planned)
{
    const Stack *stack = &planned->item->instance->stack;
    const Revision *revision = comparison->draft->revision;
    g_autofree char *reason = NULL;
    json_t *values = upstream_values(comparison->call->store, comparison->set, revision,
                                     planned->item->place, &reason);
    if (values)
        upstream_complete(planned->inputs, values, comparison->call->home->vault);
    return values && stack->last_attempt_ok && stack->good_revision == revision->number &&
           g_strcmp0(planned->inputs->hash, stack->good_hash) == 0;
}

/* Every active place that the targets cover, whether or not it has an instance. */
static GPtrArray *wanted_places(const Comparison *comparison, const Reconciliation *found)
{
    GPtrArray *items = list_new(g_free);
    FOR_EACH (const Instance, instance, comparison->resolved->instances) {
        const Account *account = org_account(comparison->call->org, instance->account_id);
        if (!account_skip_cause(account) &&
            scope_covers(comparison->scope, account, instance->region))
            g_ptr_array_add(
                items, g_memdup2(&(Selected){PLACE_OF(instance), account, .instance = instance},
                                 sizeof(Selected)));
    }
    FOR_EACH (const Selected, item, found->arrivals)
        if (!item->instance)
            g_ptr_array_add(items, g_memdup2(item, sizeof *item));
    return items;
}

/* Takes the list of deployment_targets. */
static void add_creation(const Comparison *comparison, json_t *list, int count)
{
    g_autoptr(GPtrArray) names = strings_new();
    JSON_EACH (targets, list)
        JSON_EACH (region, json_field(targets, "regions"))
            strings_add_once(names, json_string_value(region));
    g_autofree char *regions = strings_join(names, ", ");
    json_t *body = body_with_targets(list);
    json_object_set_new(body, "skip_unchanged", json_true());
    manifest_add_step(comparison->steps, comparison->set->name, "POST", "/stack-instances", body,
                      "create %d instance%s in %s", count, text_plural(count), regions);
}

/* Under waves they are one operation, or the first targets would be deployed with no canary. */
static void add_creations(const Comparison *comparison, const GPtrArray *planned_items)
{
    g_autoptr(json_t) rules = scope_to_json(comparison->scope);
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    g_autoptr(json_t) together = json_array();
    JSON_EACH (rule, rules) {
        g_autoptr(Targets) targets = targets_from_json(json_field(rule, "targets"));
        int count = 0;
        FOR_EACH (Planned, planned, planned_items) {
            const Selected *item = planned->item;
            count += !item->instance && strings_contain(targets->regions, item->place.region) &&
                     targets_select(targets, item->account->id, item->account->unit->chain) &&
                     targets_allow_tags(targets, item->account->tags) &&
                     g_hash_table_add(counted, planned);
        }
        if (count == 0)
            continue;
        json_t *request = targets_to_json(targets);
        json_object_set_new(request, "in_any_unit", json_true());
        if (json_field(comparison->set->policy, "waves"))
            json_array_append_new(together, request);
        else
            add_creation(comparison, json_pack("[o]", request), count);
    }
    if (json_array_size(together) > 0)
        add_creation(comparison, g_steal_pointer(&together), (int)g_hash_table_size(counted));
}

/* As when the health check after its last wave failed, though every instance has the change. */
static bool has_stages_left(const Comparison *comparison)
{
    g_autoptr(GPtrArray) changes = changes_of(comparison->call->store, comparison->set->id);
    FOR_EACH (const Change, change, changes)
        if (!change->removes && !change->cleared)
            return true;
    return false;
}

static bool add_deploy_step(const Comparison *comparison, int active, int stale, GError **error)
{
    static const char *const revision_keys[] = {"template_files", "vars_patch", "wiring_patch",
                                                NULL};
    bool revises = comparison->present && draft_is_new(comparison->draft);
    /* As when the only instance that it failed on has been dropped. Joiners would get the old one.
     */
    bool promotes =
        active > 0 && comparison->set->promoted_revision < comparison->set->latest_revision;
    bool checks = active > 0 && has_stages_left(comparison);
    if (!revises && stale == 0 && !promotes && !checks)
        return true;
    g_autoptr(Draft) latest = draft_latest(comparison->call, comparison->present, error);
    if (!latest)
        return false;
    g_autofree char *changes =
        manifest_revision_changes(comparison->call->org, latest, comparison->draft);
    json_t *body = picked(comparison->definition, revision_keys, true);
    json_object_set_new(body, "skip_unchanged", json_true());
    int number = comparison->draft->revision->number;
    g_autofree char *description =
        revises || stale
            ? g_strdup_printf("deploy %srevision %d to %d instance%s", revises ? "the new " : "",
                              number, stale, text_plural(stale))
        : checks ? g_strdup_printf("take revision %d through the rest of its waves", number)
                 : g_strdup_printf("promote revision %d", number);
    manifest_add_step(comparison->steps, comparison->set->name, "POST", "/deployments", body,
                      "%s%s", description, changes);
    return true;
}

/* The values are checked as the deployment will check them. */
static bool add_deployments(const Comparison *comparison, bool upstream_changes, GError **error)
{
    Fleet fleet = {comparison->call->org, comparison->set->permission_model, comparison->scope,
                   comparison->resolved->instances};
    g_autoptr(Reconciliation) found = reconciliation_find(&fleet);
    g_autoptr(GPtrArray) items = wanted_places(comparison, found);
    g_autoptr(Selection) selection = selection_of(items);
    Proposal proposal = {comparison->call, comparison->set,
                         .operation = &(Operation){.kind = KIND_DEPLOY, .subject = KIND_DEPLOY}};
    ResolvedTargets resolved = {comparison->scope, comparison->resolved->instances,
                                .selection = selection};
    Deployment deployment = deployment_new(json_field(comparison->definition, "vars_patch"), true);
    g_autoptr(GPtrArray) planned_items = deployment.planned;
    deployment.proposal = &proposal;
    deployment.resolved = &resolved;
    deployment.draft = comparison->draft;
    if (!deployment_plan(&deployment, error) || !deployment_check_values(&deployment, error))
        return false;
    int stale = 0;
    int active = 0;
    FOR_EACH (const Planned, planned, planned_items) {
        active += planned->item->instance != NULL;
        stale += planned->item->instance && (upstream_changes || !is_current(comparison, planned));
    }
    if (!add_deploy_step(comparison, active, stale, error))
        return false;
    add_creations(comparison, planned_items);
    return true;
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
    const json_t *targets = json_field(comparison->wanted, "targets");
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
    if (!changes && !actor_is_revoked(comparison->call->store, present->auto_deployer))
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
    JSON_EACH (given, json_field(comparison->wanted, "schedules"))
        g_hash_table_add(names,
                         (char *)json_text_or(given, "schedule_name", json_text(given, "task")));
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
    JSON_EACH (given, json_field(comparison->wanted, "schedules")) {
        const char *name = json_text_or(given, "schedule_name", json_text(given, "task"));
        ScheduleSpec spec = {json_text(given, "task"), json_text(given, "cron"),
                             json_text(given, "rate"), json_text(given, "time_zone"),
                             json_field(given, "operation_preferences")};
        g_autoptr(json_t) definition =
            json_object_get(names, name)
                ? fail_null(error, ERR_INVALID,
                            "two schedules are named '%s'; give each its own 'name'", name)
                : schedule_definition(&spec, error);
        if (!definition || !redeployment_check_allowed(comparison->call, spec.task, error)) {
            g_prefix_error(error, "%s: ", json_text_or(given, "origin", name));
            return false;
        }
        json_object_set_new(names, name, json_true());
        g_autoptr(Schedule) present = schedules_find(comparison->call->store, set->id, name);
        bool same = present && json_equal(present->definition, definition);
        if (same && !actor_is_revoked(comparison->call->store, present->creator))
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

static bool take_identity(Comparison *comparison, GError **error)
{
    StackSet *set = comparison->set;
    const StackSet *present = comparison->present =
        sets_find(comparison->call->store, set->owner_id, set->name);
    if (!present)
        return true;
    const char *owner = json_text(present->policy, "manifest");
    if (present->permission_model != set->permission_model)
        return fail(error, ERR_NAME_TAKEN,
                    "a %s set has this name, and a set's permission model cannot change",
                    PERMISSION_MODEL_NAMES[present->permission_model]);
    if (owner && g_strcmp0(owner, json_text(set->policy, "manifest")) != 0)
        return fail(error, ERR_NAME_TAKEN,
                    "the set belongs to the manifest named '%s'; 'stackfan set update %s "
                    "--no-manifest' releases it",
                    owner, set->name);
    set->id = present->id;
    set->latest_revision = present->latest_revision;
    set->promoted_revision = present->promoted_revision;
    set->scope = json_incref(present->scope);
    return true;
}

/* `body` is that of a request to create the set. The members are given by position, so that the
 * compiler reports one that is added to the struct and not here. */
static SetDefinition definition_in(const json_t *body)
{
    return (SetDefinition){json_text(body, "stack_set_name"),
                           json_text(body, "permission_model"),
                           body,
                           {json_field(body, "template_files"), json_field(body, "stored_template"),
                            json_field(body, "vars_patch"), json_field(body, "wiring_patch")}};
}

bool manifest_steps_for_set(Call *call, const json_t *wanted, bool upstream_changes,
                            json_t *removals, json_t *steps, GError **error)
{
    g_auto(Comparison) comparison = {call, wanted, json_field(wanted, "definition"),
                                     .steps = json_array()};
    SetDefinition definition = definition_in(comparison.definition);
    StackSet *set = comparison.set = set_service_describe(call, &definition, error);
    comparison.scope = set && take_identity(&comparison, error)
                           ? set_service_scope_for(call, set, json_field(wanted, "targets"), error)
                           : NULL;
    comparison.draft =
        comparison.scope ? draft_revise(call, set, &definition.changes, error) : NULL;
    if (!comparison.draft || !add_settings_step(&comparison, error))
        return false;
    comparison.resolved = resolved_targets_unselected(call, set);
    size_t before = json_array_size(comparison.steps);
    add_removals(call, set, comparison.resolved, comparison.scope, comparison.steps);
    bool removes = json_array_size(comparison.steps) > before;
    if (removes) {
        json_array_extend(removals, comparison.steps);
        json_array_clear(comparison.steps);
    }
    if (!add_deployments(&comparison, upstream_changes, error))
        return false;
    /* A deletion leaves its mark on the scope. */
    add_scope_step(&comparison, removes);
    add_schedule_removals(&comparison);
    return add_auto_deploy_step(&comparison, error) && add_schedule_steps(&comparison, error) &&
           json_array_extend(steps, comparison.steps) == 0;
}

void manifest_steps_to_remove(Call *call, const StackSet *set, json_t *steps)
{
    g_autoptr(ResolvedTargets) resolved = resolved_targets_unselected(call, set);
    add_removals(call, set, resolved, NULL, steps);
    manifest_add_step(steps, set->name, "DELETE", "", NULL, "delete the set");
}
