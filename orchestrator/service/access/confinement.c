#include "service/access/confinement.h"

#include "model/policy.h"
#include "model/targets.h"
#include "store/confined.h"
#include "support/list.h"
#include "targeting/selection.h"

/* `problem` completes "the caller is limited to these, and". */
G_GNUC_PRINTF(3, 4) static bool refuse(const Call *call, GError **error, const char *problem, ...)
{
    if (!error)
        return false;
    va_list arguments;
    va_start(arguments, problem);
    g_autofree char *text = g_strdup_vprintf(problem, arguments);
    va_end(arguments);
    g_autofree char *limits = limits_describe(call->limits);
    return fail(error, ERR_DENIED, "the %s %s is limited to %s, and %s",
                PRINCIPAL_KIND_NAMES[call->principal->kind], call->principal->name, limits, text);
}

bool confinement_check_set_name(const Call *call, const char *set_name, GError **error)
{
    return limits_take_set(call->limits, set_name) ||
           refuse(call, error, "'%s' is not one of those sets", set_name);
}

bool confinement_check_account(const Call *call, const char *set_name, const char *account_id,
                               GError **error)
{
    return call->resumes_own_work || limits_take_account(call->limits, set_name, account_id) ||
           refuse(call, error, "the request reaches an account outside that");
}

bool confinement_admit(Call *call, const char *declared, Subject subject, GError **error)
{
    subject.is_whole_set = g_strcmp0(declared, "whole-set") == 0;
    call->subject = subject;
    if (!limits_bind(call->limits) || g_strcmp0(declared, "open") == 0)
        return true;
    if (subject.is_whole_set ? !subject.set_name : g_strcmp0(declared, "filtered") != 0)
        return refuse(call, error, "this request is only for callers with no such limit");
    if ((subject.set_name && !confinement_check_set_name(call, subject.set_name, error)) ||
        (subject.account_id &&
         !confinement_check_account(call, subject.set_name, subject.account_id, error)))
        return false;
    /* call_find_set checks this again, under the set's lock. */
    g_autoptr(StackSet) set =
        subject.is_whole_set ? call_visible_set(call, subject.set_name) : NULL;
    return !set || confinement_check_whole_set(call, set, error);
}

bool confinement_check_action(const Call *call, const char *action, GError **error)
{
    return !call->principal ||
           (policy_check(call->principal, action, error) &&
            (limits_allow_also(call->limits, action, call->subject.set_name,
                               call->subject.account_id) ||
             fail(error, ERR_DENIED,
                  "the %s %s is allowed %s, but not in all the sets and OUs that this request "
                  "may reach",
                  PRINCIPAL_KIND_NAMES[call->principal->kind], call->principal->name, action)));
}

static bool has_filter(const json_t *targets, Filter filter)
{
    return g_strcmp0(json_text(targets, "domain_id_filter_type"), FILTER_NAMES[filter]) == 0;
}

bool confinement_check_targets(const Call *call, const char *set_name, const json_t *targets,
                               GError **error)
{
    const json_t *accounts = json_field(targets, "domain_ids");
    JSON_EACH (id, accounts)
        if (!confinement_check_account(call, set_name, json_string_value(id), error))
            return false;
    /* RFS's clients name accounts as the intersection with an OU above them. */
    bool only_narrows = json_array_size(accounts) > 0 && has_filter(targets, FILTER_INTERSECTION);
    JSON_EACH (id, json_field(targets, "organizational_unit_ids"))
        if (!(only_narrows ? limits_touch_unit : limits_take_unit)(call->limits, set_name,
                                                                   json_string_value(id)))
            return refuse(call, error, "the targets have an OU that reaches outside that");
    return true;
}

/* Nothing can run in an account that has left the organization, so it stands in nobody's way. */
static bool is_out_of_reach(const Call *call, const StackSet *set, const char *account_id)
{
    return org_account(call->org, account_id) &&
           !limits_take_account(call->limits, set->name, account_id);
}

/* Takes `account_ids`. */
static bool has_accounts(const Call *call, const StackSet *set, GPtrArray *account_ids)
{
    g_autoptr(GPtrArray) ids = account_ids;
    FOR_EACH (const char, id, ids)
        if (is_out_of_reach(call, set, id))
            return false;
    return true;
}

/* For stored targets, whose OUs and accounts may be gone. */
static bool has_targets(const Call *call, const StackSet *set, const json_t *targets)
{
    const json_t *units = json_field(targets, "organizational_unit_ids");
    bool has_units = true;
    JSON_EACH (id, units)
        has_units &= !org_unit(call->org, json_string_value(id)) ||
                     limits_take_unit(call->limits, set->name, json_string_value(id));
    if (has_filter(targets, FILTER_DIFFERENCE))
        return has_units;
    bool has_ids = has_accounts(call, set, json_to_strings(json_field(targets, "domain_ids")));
    return has_filter(targets, FILTER_INTERSECTION) && json_array_size(units) > 0
               ? has_units || has_ids
               : has_units && has_ids;
}

static bool is_confined(const Call *call, const StackSet *set)
{
    return limits_units(call->limits, set->name) != NULL;
}

bool confinement_check_whole_set(const Call *call, const StackSet *set, GError **error)
{
    if (!is_confined(call, set))
        return true;
    bool has_all = !set->damage && limits_take_set(call->limits, set->name);
    JSON_EACH (rule, set->scope)
        has_all &=
            !json_flag(rule, "include") || has_targets(call, set, json_field(rule, "targets"));
    return (has_all && has_accounts(call, set, confined_accounts_of_set(call->store, set->id))) ||
           refuse(
               call, error,
               "the set '%s' reaches further. Its template, values, rules, waves and settings are "
               "shared, so only a caller who has all of its accounts may change them",
               set->name);
}

bool confinement_narrow(const Call *call, const StackSet *set, GPtrArray *selected)
{
    if (!is_confined(call, set))
        return false;
    guint kept = 0;
    FOR_EACH (Selected, item, selected) {
        if (!limits_take_account(call->limits, set->name, item->place.account_id))
            continue;
        selected->pdata[item_index] = selected->pdata[kept];
        selected->pdata[kept++] = item;
    }
    bool has_dropped = kept < selected->len;
    g_ptr_array_set_size(selected, (int)kept);
    return has_dropped;
}

static bool is_uncleared(const StackSet *set, const Operation *operation)
{
    return operation->revision > set->cleared_revision;
}

/* Waves of the request's own would go round stages that guard all of the set. */
static bool changes_whole_set(const StackSet *set, const Operation *operation)
{
    return operation->proposed_revision || revision_number_is_private(operation->revision) ||
           operation->kind == KIND_LOOSEN ||
           (operation->own_waves && (is_uncleared(set, operation) ||
                                     json_array_size(json_field(set->policy, "waves")) > 0));
}

bool confinement_check_proposal(const Call *call, const StackSet *set, const Operation *operation,
                                GError **error)
{
    if (!is_confined(call, set) || (call->resumes_own_work && !operation->proposed_revision))
        return true;
    g_autoptr(json_t) all =
        operation_changes_scope(operation) ? operation_all_targets(operation) : NULL;
    JSON_EACH (targets, all)
        if (!has_targets(call, set, targets))
            return refuse(call, error, "the operation's targets reach outside that");
    return !changes_whole_set(set, operation) || confinement_check_whole_set(call, set, error);
}

/* Finished plans are at stake until they are applied. So is all that a rollout has done, once only
   its last checks are left. */
static GPtrArray *accounts_at_stake(const Call *call, const Operation *operation)
{
    g_autoptr(GPtrArray) left = confined_accounts_of_tasks(call->store, operation->id, true);
    return left->len > 0 && !operation_only_reads(operation)
               ? g_steal_pointer(&left)
               : confined_accounts_of_tasks(call->store, operation->id, false);
}

bool confinement_check_remainder(const Call *call, const StackSet *set, const Operation *operation,
                                 GError **error)
{
    if (!is_confined(call, set))
        return true;
    bool has_ended = phase_is_finished(operation->phase);
    if (!has_accounts(call, set, accounts_at_stake(call, operation)))
        return refuse(call, error, "operation %.8s has work outside that", operation->uuid);
    return (operation->accepted && !has_ended) ||
           confinement_check_proposal(call, set, operation, error);
}

/* Returns the last wave that runs before the next gate. A gate holds nothing back if the change has
   passed it already, and may be passed over if its wave has no work. */
static int last_released_wave(const Call *call, const Operation *operation)
{
    g_autoptr(json_t) waves = operation_waves(operation);
    gint64 passed = confined_passed_waves(call->store, operation->change_id);
    for (int i = operation->wave + 1; i < (int)json_array_size(waves); i++) {
        g_autoptr(GPtrArray) work = confined_accounts_in_waves(call->store, operation->id, i, i);
        if (json_flag(json_array_get(waves, (size_t)i), "gate") && !(passed >> i & 1) && work->len)
            return i;
    }
    return G_MAXINT;
}

static GPtrArray *released_accounts(const Call *call, const Operation *operation)
{
    int first = operation->wave + 1;
    int last = last_released_wave(call, operation);
    GPtrArray *released = confined_accounts_in_waves(call->store, operation->id, first, last);
    if (released->len > 0)
        return released;
    /* With nothing after it, the gate is a verdict on what has been done. */
    g_ptr_array_unref(released);
    return confined_accounts_of_tasks(call->store, operation->id, false);
}

bool confinement_check_decision(const Call *call, const StackSet *set, const Operation *operation,
                                GError **error)
{
    if (!is_confined(call, set))
        return true;
    if (operation->phase != PHASE_AT_GATE)
        return confinement_check_remainder(call, set, operation, error);
    /* The gate stays open for the change, so later operations pass it too. */
    int revision = is_uncleared(set, operation) ? operation->revision : 0;
    return (has_accounts(call, set, released_accounts(call, operation)) &&
            has_accounts(call, set,
                         confined_accounts_left_out(call->store, operation, revision))) ||
           refuse(call, error, "this gate holds back instances outside that");
}

/* Whether `limits` have the other set wherever the dependency would read it. */
static bool has_upstream(const Call *call, const StackSet *set, const Limits *limits,
                         const json_t *dependency)
{
    const char *name = json_text(dependency, "set");
    const char *account_id = json_text(dependency, "stack_domain_id");
    if (!limits_take_set(limits, name))
        return false;
    if (account_id)
        return limits_take_account(limits, name, account_id);
    const json_t *own = limits_units(call->limits, set->name);
    JSON_EACH (unit, own)
        if (!limits_take_unit(limits, name, json_string_value(unit)))
            return false;
    return own || !limits_units(limits, name);
}

bool confinement_check_dependency(const Call *call, const StackSet *set, const json_t *dependency,
                                  GError **error)
{
    if (!limits_bind(call->limits))
        return true;
    g_autoptr(Limits) reading = limits_new(call->principal, call->org, "rf:stackSet:listOutputs");
    bool may_view = has_upstream(call, set, reading, dependency);
    bool may_act = has_upstream(call, set, call->limits, dependency);
    /* A template gets sensitive outputs unmasked, so the right to view them is not enough. A review
       needs no permission to read outputs, within its own limits. */
    bool is_allowed = json_object_size(json_field(dependency, "outputs")) > 0
                          ? may_act && (may_view || call->makes_review)
                          : may_act || may_view;
    return is_allowed ||
           refuse(call, error,
                  "the dependency on '%s' reads from outside that; someone who has both sets must "
                  "add it",
                  json_text(dependency, "set"));
}

Limits *confinement_assume(Call *call, const char *action)
{
    Limits *earlier = call->limits;
    bool has_action = call->principal && policy_check(call->principal, action, NULL);
    call->limits =
        limits_new(call->principal, call->org, has_action ? action : limits_action(earlier));
    return earlier;
}

void confinement_return(Call *call, Limits *earlier)
{
    limits_free(call->limits);
    call->limits = earlier;
}
