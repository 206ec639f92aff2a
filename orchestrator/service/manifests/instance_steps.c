#include "service/manifests/instance_steps.h"

#include "engine/upstream.h"
#include "lifecycle/restrictions.h"
#include "model/settings.h"
#include "service/manifests/changes.h"
#include "service/manifests/override_changes.h"
#include "service/sets/home_regions.h"
#include "store/changes.h"
#include "store/instances.h"
#include "support/text.h"
#include "targeting/skips.h"

enum {
    NAMED_ACCOUNTS = 10
};

bool manifest_destroys_leavers(const StackSet *set)
{
    return g_strcmp0(json_text(json_field(set->policy, "auto_deploy"), "leavers"), "destroy") == 0;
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

/* Under waves, several operations would each be a rollout with nothing behind its gate. And only
   within one operation is a home region put first or last. */
static bool needs_one_operation(const StackSet *set)
{
    return json_field(set->policy, "waves") || set_home_region(set);
}

static void add_whole_destruction(json_t *steps, const char *set_name, const json_t *by_region)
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

static bool retains_on_removal(const StackSet *set)
{
    return g_str_equal(setting_text(set->policy, "on_removal"), "retain");
}

/* `by_region` maps a region to account ids. */
static void add_deletions(json_t *steps, const StackSet *set, const json_t *by_region, bool retain)
{
    JSON_EACH_FIELD (region, ids, by_region) {
        gint64 count = (gint64)json_array_size(ids);
        g_autofree char *accounts = some_accounts(ids);
        json_t *body = json_pack("{so sb}", "deployment_targets", targets_in(region, ids),
                                 "retain_all_resources", retain);
        if (retains_on_removal(set))
            json_object_set_new(body, "retain_for_return", json_true());
        manifest_add_step(steps, set->name, "POST", "/stack-instances/deletion", body,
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
   away is treated as auto-deploy would treat it, and an inactive one waits. With on_removal:
   retain, nothing is destroyed. */
void manifest_add_deletions(Call *call, const StackSet *set, const ResolvedTargets *resolved,
                            const Scope *wanted, json_t *steps)
{
    g_autoptr(json_t) destroyed = json_object();
    g_autoptr(json_t) retained = json_object();
    FOR_EACH (const Instance, instance, resolved->instances) {
        const Account *account = org_account(call->org, instance->account_id);
        if (account && wanted &&
            (scope_covers(wanted, account, instance->region) || account_skip_cause(account)))
            continue;
        bool retain = !account || retains_on_removal(set) ||
                      (wanted && !manifest_destroys_leavers(set) &&
                       instance_has_left_scope(resolved->scope, account, instance));
        add_place(retain ? retained : destroyed, PLACE_OF(instance));
    }
    add_deletions(steps, set, retained, true);
    if (needs_one_operation(set) && json_object_size(destroyed) > 1)
        add_whole_destruction(steps, set->name, destroyed);
    else
        add_deletions(steps, set, destroyed, false);
}

static bool is_current(const Comparison *comparison, const Planned *planned)
{
    const Stack *stack = &planned->item->instance->stack;
    g_autoptr(Inputs) inputs = selected_inputs(comparison->call, comparison->set, comparison->draft,
                                               planned->item, planned->overrides);
    const Revision *revision = comparison->draft->revision;
    g_autofree char *reason = NULL;
    json_t *values = upstream_values(comparison->call->store, comparison->set, revision,
                                     planned->item->place, &reason);
    if (values)
        upstream_complete(inputs, values, comparison->call->home->vault);
    return values && stack->last_attempt_ok && !stack->hand_edit &&
           !planned->item->instance->failed_operation_id &&
           stack->good_revision == revision->number &&
           g_strcmp0(inputs->hash, stack->good_hash) == 0;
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

static bool gets_state_back(const Comparison *comparison, const Selected *item)
{
    g_autoptr(Instance) earlier =
        item->instance || !comparison->present
            ? NULL
            : instances_find_left_behind(comparison->call->store, comparison->set->id, item->place);
    return earlier != NULL;
}

static char *returns_detail(int count)
{
    return count ? g_strdup_printf("\n%d get%s back the state that was retained", count,
                                   count == 1 ? "s" : "")
                 : g_strdup("");
}

/* Takes the list of deployment_targets. */
static void add_creation(const Comparison *comparison, json_t *list, int count, int returning)
{
    g_autoptr(GPtrArray) names = strings_new();
    JSON_EACH (targets, list)
        JSON_EACH (region, json_field(targets, "regions"))
            strings_add_once(names, json_string_value(region));
    g_autofree char *regions = strings_join(names, ", ");
    g_autofree char *returns = returns_detail(returning);
    json_t *body = body_with_targets(list);
    json_object_set_new(body, "skip_unchanged", json_true());
    manifest_add_step(comparison->steps, comparison->set->name, "POST", "/stack-instances", body,
                      "create %d instance%s in %s%s", count, text_plural(count), regions, returns);
}

static bool selects(const Targets *targets, const Selected *item)
{
    return strings_contain(targets->regions, item->place.region) &&
           targets_select(targets, item->account->id, item->account->unit->chain) &&
           targets_allow_tags(targets, item->account->tags);
}

static json_t *request_for(const Targets *targets)
{
    json_t *request = targets_to_json(targets);
    json_object_set_new(request, "in_any_unit", json_true());
    return request;
}

static void add_creations(const Comparison *comparison, const GPtrArray *planned_items)
{
    g_autoptr(json_t) rules = scope_to_json(comparison->scope);
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    g_autoptr(json_t) together = json_array();
    int all_returning = 0;
    JSON_EACH (rule, rules) {
        g_autoptr(Targets) targets = targets_from_json(json_field(rule, "targets"));
        int count = 0;
        int returning = 0;
        FOR_EACH (Planned, planned, planned_items) {
            bool is_new = !planned->item->instance && selects(targets, planned->item) &&
                          g_hash_table_add(counted, planned);
            count += is_new;
            returning += is_new && gets_state_back(comparison, planned->item);
        }
        if (count == 0)
            continue;
        all_returning += returning;
        json_t *request = request_for(targets);
        if (needs_one_operation(comparison->set))
            json_array_append_new(together, request);
        else
            add_creation(comparison, json_pack("[o]", request), count, returning);
    }
    if (json_array_size(together) > 0)
        add_creation(comparison, g_steal_pointer(&together), (int)g_hash_table_size(counted),
                     all_returning);
}

/* As when the health check after its last wave failed, though every instance has the change. */
static bool has_stages_left(const Comparison *comparison)
{
    g_autoptr(GPtrArray) changes = changes_of(comparison->call->store, comparison->set->id);
    FOR_EACH (const Change, change, changes)
        if (!change->removes && !change->partial && !change->cleared)
            return true;
    return false;
}

static bool has_adopted(const Comparison *comparison)
{
    FOR_EACH (const Instance, instance, comparison->resolved->instances)
        if (instance->stack.adopted)
            return true;
    return false;
}

/* Makes a deployment's body create the missing instances too. With overrides it needs all the
   targets, since those of inactive accounts are recorded as well. */
static void create_as_well(const Comparison *comparison, const GPtrArray *items, json_t *body)
{
    g_autoptr(json_t) rules = scope_to_json(comparison->scope);
    json_t *list = json_array();
    JSON_EACH (rule, rules) {
        g_autoptr(Targets) targets = targets_from_json(json_field(rule, "targets"));
        bool is_used = comparison->overrides != NULL;
        FOR_EACH (const Selected, item, items)
            is_used = is_used || selects(targets, item);
        if (is_used)
            json_array_append_new(list, request_for(targets));
    }
    json_object_update_new(body, body_with_targets(list));
    json_object_set_new(body, "create_instances", json_true());
    json_object_set(body, "instance_overrides", (json_t *)comparison->wanted->overrides);
}

/* What a set's active places need. */
typedef struct {
    const GPtrArray *items; /* of Selected: all the wanted places */
    int active;             /* those that have an instance */
    int stale;              /* those instances that are not current */
    const char *override_changes;
} Needs;

/* Takes the body, which gets the revision unless an earlier step has created the set with it. */
static bool add_rollout_step(const Comparison *comparison, json_t *body, const char *description,
                             const char *details, GError **error)
{
    static const char *const revision_keys[] = {"template_files", "stored_template", "vars_patch",
                                                "wiring_patch",   "upgrade",         NULL};
    g_autoptr(json_t) whole = body;
    g_autoptr(Draft) latest =
        comparison->present ? draft_latest(comparison->call, comparison->present, error) : NULL;
    if (comparison->present && !latest)
        return false;
    g_autofree char *changes =
        latest ? manifest_revision_changes(comparison, latest) : g_strdup("");
    if (latest)
        json_object_update_new(
            whole, manifest_pick(comparison->wanted->definition.settings, revision_keys, true));
    json_object_set_new(whole, "skip_unchanged", json_true());
    manifest_add_step(comparison->steps, comparison->set->name, "POST", "/deployments",
                      g_steal_pointer(&whole), "%s%s%s%s", description,
                      has_adopted(comparison)
                          ? "\nsome have pushed states that no preview has found without changes"
                          : "",
                      changes, details);
    return true;
}

static bool revises(const Comparison *comparison)
{
    return comparison->present && draft_is_new(comparison->draft);
}

static bool add_deploy_step(const Comparison *comparison, const Needs *needs, GError **error)
{
    /* As when the only instance that it failed on has been dropped. Joiners would get the old one.
     */
    bool promotes =
        needs->active > 0 && comparison->set->promoted_revision < comparison->set->latest_revision;
    bool checks = needs->active > 0 && has_stages_left(comparison);
    if (!revises(comparison) && needs->stale == 0 && !promotes && !checks)
        return true;
    int number = comparison->draft->revision->number;
    g_autofree char *description =
        revises(comparison) || needs->stale
            ? g_strdup_printf("deploy %srevision %d to %d instance%s",
                              revises(comparison) ? "the new " : "", number, needs->stale,
                              text_plural(needs->stale))
        : checks ? g_strdup_printf("take revision %d through the rest of its waves", number)
                 : g_strdup_printf("promote revision %d", number);
    return add_rollout_step(comparison, json_object(), description, "", error);
}

/* One rollout brings the revision, the overrides and the missing instances. */
static bool add_whole_step(const Comparison *comparison, const Needs *needs, GError **error)
{
    int number = comparison->draft->revision->number;
    int missing = (int)needs->items->len - needs->active;
    int returning = 0;
    FOR_EACH (const Selected, item, needs->items)
        returning += gets_state_back(comparison, item);
    const char *age = revises(comparison) ? "the new " : "";
    g_autofree char *description =
        missing == 0 ? g_strdup_printf("deploy %srevision %d%s to %d instance%s", age, number,
                                       *needs->override_changes ? " and new overrides" : "",
                                       needs->stale, text_plural(needs->stale))
        : needs->active == 0
            ? g_strdup_printf("create %d instance%s with %srevision %d", missing,
                              text_plural(missing), age, number)
            : g_strdup_printf("create %d instance%s with %srevision %d, and deploy it to %d more",
                              missing, text_plural(missing), age, number, needs->stale);
    g_autofree char *returns = returns_detail(returning);
    g_autofree char *details = g_strconcat(needs->override_changes, returns, NULL);
    if (comparison->overrides &&
        !call_check_action(comparison->call, "rf:stackSet:updateInstances", error))
        return false;
    json_t *body = json_object();
    create_as_well(comparison, needs->items, body);
    return add_rollout_step(comparison, body, description, details, error);
}

/* Whether an account has instances, and has yet to get the one in the home region. */
static bool lacks_a_home(const StackSet *set, const GPtrArray *items)
{
    const char *home = set_home_region(set);
    g_autoptr(GHashTable) homeless = index_new();
    FOR_EACH (const Selected, item, items)
        if (!item->instance && g_strcmp0(item->place.region, home) == 0)
            g_hash_table_add(homeless, (char *)item->place.account_id);
    FOR_EACH (const Selected, item, items)
        if (item->instance && g_hash_table_contains(homeless, item->place.account_id))
            return true;
    return false;
}

bool wanted_places_plan(WantedPlaces *places, const Comparison *comparison, Proposal *proposal,
                        GError **error)
{
    Fleet fleet = {comparison->call->org, comparison->set->permission_model, comparison->scope,
                   .instances = comparison->resolved->instances};
    places->found = reconciliation_find(&fleet);
    places->items = wanted_places(comparison, places->found);
    places->resolved = (ResolvedTargets){comparison->scope, comparison->resolved->instances,
                                         selection_of(places->items), .parts = g_ptr_array_new()};
    places->deployment = deployment_new(comparison->wanted->definition.changes.vars_patch, true);
    places->deployment.proposal = proposal;
    places->deployment.resolved = &places->resolved;
    places->deployment.draft = comparison->draft;
    places->deployment.overrides = comparison->overrides;
    return home_region_check_scope(comparison->set, comparison->scope, places->items, error) &&
           deployment_plan(&places->deployment, error);
}

void wanted_places_clear(WantedPlaces *places)
{
    g_clear_pointer(&places->deployment.planned, g_ptr_array_unref);
    g_clear_pointer(&places->resolved.parts, g_ptr_array_unref);
    g_clear_pointer(&places->resolved.selection, selection_free);
    g_clear_pointer(&places->items, g_ptr_array_unref);
    g_clear_pointer(&places->found, reconciliation_free);
}

/* A plain deployment refuses overrides that cannot be read, and those of a variable that loses its
   value in the set. */
static bool must_restate_overrides(const Comparison *comparison)
{
    if (!comparison->overrides || json_array_size(comparison->wanted->targets) == 0)
        return false;
    FOR_EACH (const Instance, instance, comparison->resolved->instances) {
        if (instance->damage)
            return true;
        FOR_EACH (const char, name, comparison->draft->dropped)
            if (json_field(instance->overrides, name))
                return true;
    }
    return false;
}

/* An instance that a deployment has passed over for an exemption needs no further one. */
static bool is_left_to_catch_up(const Comparison *comparison, const Selected *item)
{
    if (!item->instance->catch_up_id || draft_is_new(comparison->draft))
        return false;
    Guards guards = guards_read(comparison->set->policy, NULL, NULL);
    return restriction_excuses(call_ledger(comparison->call), comparison->set, &guards, item->place,
                               true);
}

/* The values are checked as the deployment will check them. */
bool manifest_add_deployments(const Comparison *comparison, bool upstream_changes, bool takes_over,
                              GError **error)
{
    Proposal proposal = {comparison->call, comparison->set,
                         .operation = &(Operation){.kind = KIND_DEPLOY, .subject = KIND_DEPLOY}};
    bool restates = must_restate_overrides(comparison);
    g_auto(WantedPlaces) places = {0};
    if (!wanted_places_plan(&places, comparison, &proposal, error) ||
        !deployment_check_values(&places.deployment, error))
        return false;
    const GPtrArray *planned_items = places.deployment.planned;
    g_autofree char *override_changes = manifest_override_changes(comparison, places.items);
    Needs needs = {places.items, .override_changes = override_changes};
    FOR_EACH (const Planned, planned, planned_items) {
        needs.active += planned->item->instance != NULL;
        needs.stale += planned->item->instance &&
                       (takes_over || !is_left_to_catch_up(comparison, planned->item)) &&
                       (upstream_changes || !is_current(comparison, planned));
    }
    /* A deployment would skip the instances whose home instance is still to be made. */
    bool creates_first = lacks_a_home(comparison->set, places.items);
    /* The earlier revision was not written for those places, or for the new overrides. */
    if ((creates_first && draft_is_new(comparison->draft)) || *override_changes || restates)
        return add_whole_step(comparison, &needs, error);
    if (creates_first)
        add_creations(comparison, planned_items);
    if (!add_deploy_step(comparison, &needs, error))
        return false;
    if (!creates_first)
        add_creations(comparison, planned_items);
    return true;
}

void manifest_steps_to_remove(Call *call, const StackSet *set, const char *hint, json_t *steps)
{
    size_t first = json_array_size(steps);
    g_autoptr(ResolvedTargets) resolved = resolved_targets_unselected(call, set);
    manifest_add_deletions(call, set, resolved, NULL, steps);
    for (size_t i = first; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        json_object_set_new(step, "description",
                            json_sprintf("%s%s", json_text(step, "description"), hint));
    }
    manifest_add_step(steps, set->name, "DELETE", "", NULL, "delete the set");
}
