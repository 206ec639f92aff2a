#include "service/sets/sets.h"

#include "accounts/aws/names.h"
#include "accounts/huawei/agencies.h"
#include "lifecycle/adoption.h"
#include "lifecycle/revisions.h"
#include "model/names.h"
#include "model/preferences.h"
#include "model/settings.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/access/permissions.h"
#include "service/operations/operations.h"
#include "service/sets/draft.h"
#include "service/sets/home_regions.h"
#include "service/sets/policy.h"
#include "service/sets/rules_and_dependencies.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/set_names.h"
#include "store/sets.h"
#include "store/stacks.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/selection.h"

#define ADMINISTRATION_NAME "administration_agency_name"
#define ADMINISTRATION_URN "administration_agency_urn"
#define MANAGED_NAME "managed_agency_name"

static bool check_agencies(const StackSet *set, GError **error)
{
    if (set->permission_model == SERVICE_MANAGED)
        return json_object_size(set->agencies) == 0 ||
               fail(error, ERR_INVALID,
                    "a SERVICE_MANAGED set takes no agencies; drop them, or make it SELF_MANAGED");
    return (json_field(set->agencies, MANAGED_NAME) && json_object_size(set->agencies) == 2) ||
           fail(error, ERR_INVALID,
                "a SELF_MANAGED set needs " MANAGED_NAME ", and exactly one of " ADMINISTRATION_NAME
                " and " ADMINISTRATION_URN);
}

static bool check_first_hop(const Call *call, const StackSet *set, GError **error)
{
    const char *agency = stack_set_target(set, (Place){0}).administration_agency;
    SourceKind source = call->home->config->cloud.credentials.kind;
    if (agency && source == SOURCE_AWS)
        return aws_role_name_in(agency, set->owner_id, error);
    /* For another cloud, the credentials command checks the agency's name. */
    bool is_huawei =
        source == SOURCE_HUAWEI ||
        (agency && source == SOURCE_COMMAND && g_regex_match_simple("^(urn:)?iam::", agency, 0, 0));
    return !agency || !is_huawei || agency_name_in(agency, set->owner_id, error);
}

static bool check_executor_exists(const Call *call, const StackSet *set, GError **error)
{
    if (call_executor(call, set))
        return true;
    g_autoptr(GPtrArray) names = strings_new();
    FOR_EACH (const Executor, executor, call->home->executors)
        strings_add(names, executor->name);
    g_autofree char *all = strings_join(names, ", ");
    return fail(error, ERR_INVALID, "unknown executor '%s'; the executors are %s", set->executor,
                all);
}

/* Changes only the settings that `settings` holds. */
static bool apply_settings(const Call *call, StackSet *set, const json_t *settings, GError **error)
{
    const json_t *preferences = json_field(settings, "default_operation_preferences");
    /* The administration agency has a name or a URN, so either replaces the other. */
    if (json_field(settings, ADMINISTRATION_NAME) || json_field(settings, ADMINISTRATION_URN)) {
        json_object_del(set->agencies, ADMINISTRATION_NAME);
        json_object_del(set->agencies, ADMINISTRATION_URN);
    }
    settings_apply(set, settings);
    string_replace(&set->stack_description,
                   json_text_or(settings, "initial_stack_description", set->stack_description));
    g_autoptr(json_t) earlier = set->preferences;
    set->preferences = preferences_merge(earlier, preferences);
    return preferences_check(preferences, error) && check_agencies(set, error) &&
           check_first_hop(call, set, error) && check_executor_exists(call, set, error) &&
           engine_check_usable(call, set, set_engine(set), error) &&
           set_policy_apply(call, set, json_field(settings, "waves"),
                            json_field(settings, "auto_deploy"), error) &&
           home_region_check_settings(set, error);
}

static PermissionModel model_in(const SetDefinition *definition)
{
    return enum_from_name(PERMISSION_MODEL_NAMES, definition->permission_model, SELF_MANAGED);
}

bool set_service_check_creator(const Call *call, const SetDefinition *definition, GError **error)
{
    if (model_in(definition) == SERVICE_MANAGED)
        return identity_require_service(call->org, &call->caller, error);
    if (call_is_delegated(call))
        return fail(error, ERR_INVALID,
                    "DELEGATED_ADMIN applies only to SERVICE_MANAGED sets; call as SELF");
    return call_check_may_own(call, error);
}

StackSet *set_service_describe(const Call *call, const SetDefinition *definition, GError **error)
{
    g_autoptr(StackSet) set = g_new(StackSet, 1);
    *set = (StackSet){
        .uuid = g_uuid_string_random(),
        .owner_id = g_strdup(call->caller.owner_id),
        .name = g_strdup(definition->name),
        .permission_model = model_in(definition),
        .member_owned = !g_str_equal(call->caller.owner_id, call->org->management_id),
    };
    settings_reset(set);
    if (!set_service_check_creator(call, definition, error) ||
        !name_check(set->name, "set", error) ||
        !confinement_check_set_name(call, set->name, error) ||
        !apply_settings(call, set, definition->settings, error))
        return NULL;
    /* The resources that it is to take up may be named after an earlier name. */
    g_autofree char *inherited = set_names_inherited(call->store, set);
    if (g_strcmp0(inherited, set->name) != 0)
        set->first_name = g_steal_pointer(&inherited);
    return g_steal_pointer(&set);
}

json_t *set_service_create(Call *call, const SetDefinition *definition, GError **error)
{
    g_autoptr(StackSet) set = set_service_describe(call, definition, error);
    if (!set || !set_policy_authorize(call, set, NULL, true, error))
        return NULL;
    if (!call_lock_set(call, set->name, error))
        return NULL;
    g_autoptr(StackSet) twin = sets_find(call->store, set->owner_id, set->name);
    if (twin)
        return fail_null(
            error, ERR_NAME_TAKEN,
            "a stack set named '%s' already exists; 'stackfan deploy' changes its template "
            "and variables",
            set->name);
    g_autoptr(Draft) draft = draft_revise(call, set, &definition->changes, error);
    if (!draft ||
        !draft_check_own_values(call, set, draft, definition->changes.vars_patch, false, error))
        return NULL;
    audit_fields(call, NULL, audit_settings_of(set));
    audit_revision(call, set, draft);
    store_begin_write(call->store);
    sets_insert(call->store, set);
    set_names_inherit_stacks(call->store, set);
    draft_save(call, set, draft, call->receipt.entry->provenance);
    revision_make_latest(call_ledger(call), set, draft->revision->number);
    g_autoptr(json_t) answer = json_pack("{ss}", "stack_set_id", set->uuid);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

static StackSet *find_idle_set(Call *call, const SetRef *ref, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, ref, error);
    return set && operation_check_idle(call, set, ERR_BUSY, error) ? g_steal_pointer(&set) : NULL;
}

Scope *set_service_scope_for(Call *call, const StackSet *set, const json_t *all_targets,
                             GError **error)
{
    g_autoptr(Scope) scope = scope_from_json(NULL);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Fleet fleet = {call->org, set->permission_model, scope, .instances = none};
    JSON_EACH (targets, all_targets) {
        if (!confinement_check_targets(call, set->name, targets, error))
            return NULL;
        JSON_EACH (id, json_field(targets, "domain_ids"))
            if (!call_check_reach(call, set, json_string_value(id), error))
                return NULL;
        g_autoptr(Selection) selection = selection_resolve(&fleet, ACTION_CREATE, targets, error);
        if (!selection && json_text(targets, "origin"))
            g_prefix_error(error, "%s: ", json_text(targets, "origin"));
        if (!selection)
            return NULL;
        scope_include(scope, selection->targets);
    }
    return g_steal_pointer(&scope);
}

static bool has_setting(const json_t *settings)
{
    JSON_EACH_FIELD (key, value, settings)
        if (!g_str_equal(key, "stack_set_name") && !g_str_equal(key, "stack_set_id") &&
            !g_str_equal(key, "call_identity") && !g_str_equal(key, "Client-Request-Id"))
            return true;
    return false;
}

/* Executors that run tofu share one kind of state. Between others, a deletion under noop could
   forget real resources, or noop's results pass for real. */
static bool reads_earlier_states(const Call *call, const StackSet *set, const char *earlier)
{
    return g_str_equal(earlier, set->executor) ||
           (call_executor(call, set)->runs_tofu &&
            executor_find(call->home->executors, earlier)->runs_tofu);
}

bool set_service_check_executor(Call *call, const StackSet *set, const char *earlier,
                                GError **error)
{
    if (reads_earlier_states(call, set, earlier))
        return true;
    if (instances_count(call->store, set->id) > 0)
        return fail(error, ERR_BUSY,
                    "except between tofu and nomad, the executor can change only while the set has "
                    "no instances; delete them first");
    return !g_str_equal(setting_text(set->policy, "on_removal"), "retain") ||
           !stacks_any_left_behind(call->store, set->id) ||
           fail(error, ERR_BUSY,
                "the set has retained states that the %s executor cannot take up, so their "
                "resources would be created twice; keep the %s executor, or first change "
                "on_removal to destroy, which destroys nothing that is retained already",
                set->executor, earlier);
}

/* Any later revision must go through a deployment, with its approval and waves. */
static Draft *draft_for_update(Call *call, const StackSet *set, const SetUpdate *update,
                               GError **error)
{
    if (!update->template_files && !update->vars_patch && !update->wiring_patch)
        return draft_latest(call, set, error);
    if (!call_check_action(call, "rf:stackSet:deploy", error))
        return NULL;
    g_autoptr(GPtrArray) rollouts =
        operations_list(call->store, set->id, ONLY_ROLLOUTS, (Page){.limit = 1});
    if (rollouts->len > 0)
        return fail_null(error, ERR_BUSY,
                         "the set '%s' has had a rollout, so only 'stackfan deploy' or 'stackfan "
                         "apply' can change its template and values",
                         set->name);
    RevisionChanges changes = {.template_files = update->template_files,
                               .vars_patch = update->vars_patch,
                               .wiring_patch = update->wiring_patch};
    g_autoptr(Draft) draft = draft_revise(call, set, &changes, error);
    return draft && (!draft_is_new(draft) ||
                     draft_check_own_values(call, set, draft, update->vars_patch, false, error))
               ? g_steal_pointer(&draft)
               : NULL;
}

bool set_service_update(Call *call, const SetUpdate *update, GError **error)
{
    g_autoptr(StackSet) set = find_idle_set(call, &update->set, error);
    if (!set)
        return false;
    if (!has_setting(update->settings))
        return fail(error, ERR_NO_CHANGE,
                    "nothing to update; 'stackfan set update --help' lists the settings");
    g_autoptr(json_t) before = audit_settings_of(set);
    g_autoptr(json_t) earlier_policy = json_deep_copy(set->policy);
    g_autofree char *earlier_executor = g_strdup(set->executor);
    if (update->replace_settings)
        settings_reset(set);
    g_autoptr(Draft) draft = apply_settings(call, set, update->settings, error)
                                 ? draft_for_update(call, set, update, error)
                                 : NULL;
    if (!draft || !set_service_check_executor(call, set, earlier_executor, error) ||
        !home_region_check_change(call, set, setting_home_region(earlier_policy), error) ||
        !set_policy_authorize(call, set, earlier_policy,
                              json_field(update->settings, "auto_deploy") != NULL, error) ||
        !draft_check_runnable(call, set, draft, error))
        return false;
    /* Auto-deploy acts on the scope. */
    const json_t *targets = update->scope_targets;
    g_autoptr(Scope) scope = targets && auto_deploy_check_allowed(call, error)
                                 ? set_service_scope_for(call, set, targets, error)
                                 : NULL;
    g_autoptr(json_t) rules = scope ? scope_to_json(scope) : NULL;
    if (targets && !scope)
        return false;
    json_t *after = audit_settings_of(set);
    if (rules)
        json_object_set(after, "scope", rules);
    audit_fields(call, g_steal_pointer(&before), after);
    if (draft_is_new(draft))
        audit_revision(call, set, draft);
    /* A drift check may have started its repair meanwhile. */
    store_begin_write(call->store);
    if (!operation_check_idle(call, set, ERR_BUSY, error))
        return false;
    sets_update(call->store, set);
    if (!reads_earlier_states(call, set, earlier_executor))
        stacks_give_up_left_behind(call->store, set->id);
    if (draft_is_new(draft)) {
        draft_save(call, set, draft, call->receipt.entry->provenance);
        adoption_revise(call_ledger(call), set, draft->revision->number);
    }
    if (rules)
        sets_save_scope(call->store, set->id, rules);
    return call_commit(call, NULL, error);
}

bool set_service_delete(Call *call, const SetRef *ref, GError **error)
{
    g_autoptr(StackSet) set = find_idle_set(call, ref, error);
    if (!set)
        return false;
    int count = instances_count(call->store, set->id);
    if (count > 0)
        return fail(error, ERR_BUSY,
                    "the set '%s' still has %d instance%s; 'stackfan instances delete' comes first",
                    set->name, count, text_plural(count));
    store_begin_write(call->store);
    g_autoptr(GPtrArray) reading = operations_unfinished(call->store, set->id, (ListFilter){0});
    if (reading->len > 0)
        return operation_fail_in_the_way(call, set, reading->pdata[0], ERR_BUSY, error);
    if (!dependencies_check_no_dependents(call, set, error))
        return false;
    audit_fields(call, audit_settings_of(set), NULL);
    sets_delete(call->store, set->id);
    return call_commit(call, NULL, error);
}
