#include "service/doctor/agency_check.h"

#include "model/grouping.h"
#include "model/settings.h"
#include "service/doctor/key_survey.h"
#include "store/instances.h"
#include "support/checklist.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/selection.h"
#include "targeting/skips.h"

/* Stands in when no region is known: only the agency is then checked. */
#define NO_REGION "_"

typedef struct {
    const StackSet *set;
    const GPtrArray *items;
    json_t *checks;
    GPtrArray *digests; /* of each item's deploying keys; NULL where there are none */
    KeyUse use;
    json_t *by_cause;
    int reached;
} Tally;

static json_t *instance_accounts(const Fleet *fleet)
{
    json_t *ids = json_array();
    FOR_EACH (const Instance, instance, fleet->instances)
        if (org_account(fleet->org, instance->account_id))
            json_array_append_new(ids, json_string(instance->account_id));
    return ids;
}

static Selection *select_targets(const Fleet *fleet, const json_t *request, GError **error)
{
    bool names_accounts =
        json_field(request, "domain_ids") || json_field(request, "organizational_unit_ids");
    bool is_deployed = fleet->instances->len > 0;
    if (!names_accounts && !json_field(request, "regions") && is_deployed)
        return selection_resolve(fleet, ACTION_DEPLOY, NULL, error);
    g_autoptr(json_t) whole = request ? json_copy((json_t *)request) : json_object();
    g_autoptr(GPtrArray) regions = scope_regions(fleet->scope);
    if (regions->len == 0)
        strings_add(regions, NO_REGION);
    if (!json_field(whole, "regions"))
        json_object_set_new(whole, "regions", json_from_strings(regions));
    if (!names_accounts && is_deployed)
        json_object_update_new(whole, json_pack("{so sb}", "domain_ids", instance_accounts(fleet),
                                                "in_any_unit", true));
    else if (!names_accounts && fleet->permission_model == SERVICE_MANAGED)
        json_object_set_new(whole, "organizational_unit_ids", json_pack("[s]", "/"));
    return selection_resolve(fleet, ACTION_CREATE, whole, error);
}

static const char *region_of(const Selected *item)
{
    return g_str_equal(item->place.region, NO_REGION) ? NULL : item->place.region;
}

static const char *check_name(const Tally *tally)
{
    return tally->use == KEYS_TO_DEPLOY ? "agency" : "plan agency";
}

static void add_failure(Tally *tally, guint index, const GError *problem)
{
    const Selected *item = tally->items->pdata[index];
    Task task = {.account_id = item->account->id,
                 .region = (char *)item->place.region,
                 /* An account that refuses a member owes it no name. */
                 .account_name =
                     tally->set->member_owned ? item->account->id : item->account->name};
    g_autofree char *cause = failure_group_of(&task, problem->message);
    if (!json_field(tally->by_cause, cause)) {
        bool lacks_region = error_kind(problem) == ERR_NO_REGION;
        bool is_skipped =
            lacks_region && setting_is_on(tally->set->policy, "skip_disabled_regions");
        json_t *check =
            checklist_add(tally->checks, lacks_region ? "region" : check_name(tally),
                          is_skipped ? CHECK_WARNING : CHECK_FAILED, "%s", problem->message);
        json_object_set_new(tally->by_cause, cause, json_array());
        json_object_set(check, "targets", json_field(tally->by_cause, cause));
    }
    json_array_append_new(json_field(tally->by_cause, cause),
                          json_pack("{ss ss ss*}", "stack_domain_id", task.account_id,
                                    "account_name", task.account_name, "region", region_of(item)));
}

static char *digest_of(const Credentials *keys)
{
    g_autofree char *text = json_encode(keys->env, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static bool note(guint index, const Credentials *keys, const GError *problem, void *data)
{
    Tally *tally = data;
    bool plans = tally->use != KEYS_TO_DEPLOY;
    g_autofree char *digest = keys ? digest_of(keys) : NULL;
    g_autoptr(GError) same = NULL;
    if (plans && digest && g_strcmp0(digest, tally->digests->pdata[index]) == 0)
        error_set(&same, ERR_INVALID,
                  "the credentials command prints the deploying keys for credentials.plan_agency "
                  "too; it must go by STACKFAN_AGENCY");
    if (!plans)
        tally->digests->pdata[index] = g_steal_pointer(&digest);
    if (!problem && !same)
        tally->reached++;
    /* The deploying agency's survey has reported a missing region. */
    else if (same || !plans || error_kind(problem) != ERR_NO_REGION)
        add_failure(tally, index, same ? same : problem);
    return true;
}

static void try_agency(const Call *call, const GArray *places, Tally tally)
{
    g_autoptr(json_t) by_cause = json_object();
    tally.by_cause = by_cause;
    key_survey(call, tally.set, tally.use, places, 0, note, &tally);
    KeyRequest target = stack_set_target(tally.set, (Place){0});
    target.use = tally.use;
    if (tally.reached > 0)
        checklist_add(tally.checks, check_name(&tally), CHECK_OK,
                      "'%s' gives keys for %d of %u target%s",
                      cloud_complete_request(call->home->cloud, &target).agency, tally.reached,
                      places->len, text_plural(places->len));
}

static void try_each(const Call *call, const StackSet *set, const GPtrArray *items, json_t *checks)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    FOR_EACH (const Selected, item, items) {
        Place place = {item->place.account_id, text_or(region_of(item), "")};
        g_array_append_val(places, place);
    }
    g_autoptr(GPtrArray) digests = strings_new();
    g_ptr_array_set_size(digests, (int)items->len);
    try_agency(call, places, (Tally){set, items, checks, digests, .use = KEYS_TO_DEPLOY});
    if (call->home->config->cloud.credentials.plan_agency)
        try_agency(call, places, (Tally){set, items, checks, digests, .use = KEYS_TO_PLAN});
    if (items->len == 0)
        checklist_add(checks, "agency", CHECK_WARNING, "there is no active account to check");
}

bool agency_check(Call *call, const StackSet *set, const json_t *request, json_t *checks,
                  GError **error)
{
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(GPtrArray) instances = instances_all(call->store, set->id);
    store_end(call->store);
    if (!call->home->cloud->keys) {
        checklist_add(checks, "agency", CHECK_WARNING,
                      "config.yaml has no 'credentials', so jobs get no keys for their accounts");
        return true;
    }
    if (set->permission_model == SELF_MANAGED && instances->len == 0 &&
        json_object_size(request) == 0) {
        checklist_add(checks, "agency", CHECK_WARNING,
                      "the set has no instances; name the accounts to check with --account");
        return true;
    }
    JSON_EACH (id, json_field(request, "domain_ids"))
        if (!call_check_reach(call, set, json_string_value(id), error))
            return false;
    Fleet fleet = {call->org, set->permission_model, scope, .instances = instances};
    g_autoptr(Selection) selection = select_targets(&fleet, request, error);
    if (!selection)
        return false;
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    FOR_EACH (Selected, item, selection->selected) {
        if (account_skip_cause(item->account))
            continue;
        if (!call_check_reach(call, set, item->place.account_id, error))
            return false;
        g_ptr_array_add(active, item);
    }
    try_each(call, set, active, checks);
    return true;
}
