#include "service/access/trimming.h"

#include "service/access/confinement.h"
#include "service/access/masking.h"
#include "store/confined.h"
#include "store/operations.h"
#include "support/list.h"
#include "targeting/rules.h"

#define PARTIAL_NOTICE "It also has instances outside your OUs, which are not shown."

/* Whose view it is. `set_name` may be NULL. */
typedef struct {
    const Limits *limits;
    const char *set_name;
    const Org *org; /* if set, a condition on tags shows only if an own account meets it */
} Viewer;

typedef bool (*Shows)(const Viewer *viewer, const json_t *item);

/* Views share parts with records, so a part is replaced and never changed. */
static void keep(const Viewer *viewer, json_t *view, const char *key, Shows shows)
{
    json_t *kept = json_field(view, key) ? json_array() : NULL;
    JSON_EACH (item, json_field(view, key))
        if (shows(viewer, item))
            json_array_append(kept, item);
    json_object_set_new(view, key, kept);
}

static json_t *own_copy(json_t *view, const char *key)
{
    json_object_set_new(view, key, json_deep_copy(json_field(view, key)));
    return json_field(view, key);
}

/* These two take an id, or NULL for no condition. */
static bool shows_account(const Viewer *viewer, const json_t *id)
{
    return !id || limits_take_account(viewer->limits, viewer->set_name, json_string_value(id));
}

static bool shows_unit(const Viewer *viewer, const json_t *id)
{
    return !id || limits_touch_unit(viewer->limits, viewer->set_name, json_string_value(id));
}

static bool shows_tags(const Viewer *viewer, const json_t *when)
{
    if (!viewer->org || !json_field(when, "tags"))
        return true;
    JSON_EACH (id, limits_accounts(viewer->limits, viewer->set_name))
        if (condition_holds(when, org_account(viewer->org, json_string_value(id)),
                            json_text_or(when, "region", "")))
            return true;
    return false;
}

/* A caller who has the whole set may have written a condition that no account meets yet. */
static Viewer viewer_of_conditions(const Call *call, const StackSet *set, const json_t *view)
{
    bool hides_tags = (conditions_use_tags(json_field(view, "rules")) ||
                       conditions_use_tags(json_field(view, "waves"))) &&
                      !confinement_check_whole_set(call, set, NULL);
    return (Viewer){call->limits, set->name, hides_tags ? call->org : NULL};
}

/* For a rule or a wave. */
static bool shows_condition(const Viewer *viewer, const json_t *item)
{
    const json_t *when = json_field(item, "when");
    return shows_account(viewer, json_field(when, "account")) &&
           shows_unit(viewer, json_field(when, "ou")) && shows_tags(viewer, when);
}

static bool shows_dependency(const Viewer *viewer, const json_t *dependency)
{
    return shows_account(viewer, json_field(dependency, "stack_domain_id"));
}

static void trim_targets(const Viewer *viewer, json_t *targets)
{
    keep(viewer, targets, "domain_ids", shows_account);
    keep(viewer, targets, "organizational_unit_ids", shows_unit);
    json_object_del(targets, "domain_ids_uri");
}

static bool names_a_place(const Viewer *viewer G_GNUC_UNUSED, const json_t *rule)
{
    const json_t *targets = json_field(rule, "targets");
    return json_array_size(json_field(targets, "domain_ids")) > 0 ||
           json_array_size(json_field(targets, "organizational_unit_ids")) > 0;
}

/* A wave keeps its number and its checks, since decisions go by those. */
static void trim_waves(const Viewer *viewer, json_t *view)
{
    json_t *waves = own_copy(view, "waves");
    JSON_EACH (wave, waves)
        if (!shows_condition(viewer, wave))
            json_object_set_new(wave, "when", json_pack("{ss}", "ou", MASKED_NAME));
}

void trim_set(Call *call, const StackSet *set, json_t *view)
{
    const json_t *accounts = limits_accounts(call->limits, set->name);
    if (!accounts)
        return;
    Viewer viewer = viewer_of_conditions(call, set, view);
    json_put_int(view, "instance_count",
                 confined_count_instances(call->store, set->id, 0, accounts));
    json_t *scope = own_copy(view, "scope");
    JSON_EACH (rule, scope)
        trim_targets(&viewer, json_field(rule, "targets"));
    keep(&viewer, view, "scope", names_a_place);
    keep(&viewer, view, "organizational_unit_ids", shows_unit);
    keep(&viewer, view, "rules", shows_condition);
    keep(&viewer, view, "dependencies", shows_dependency);
    trim_waves(&viewer, view);
}

bool trimming_is_partial(Call *call, const StackSet *set, const Operation *operation)
{
    g_autoptr(GPtrArray) ids = limits_units(call->limits, set->name)
                                   ? confined_accounts_of_tasks(call->store, operation->id, false)
                                   : strings_new();
    FOR_EACH (const char, id, ids)
        if (!limits_take_account(call->limits, set->name, id))
            return true;
    return false;
}

/* Replaces each figure that `counts` has. `found` has some of the statuses. */
static void recount(json_t *counts, const json_t *found)
{
    gint64 total = 0;
    JSON_EACH_FIELD (status, number, found)
        total += json_integer_value(number);
    JSON_EACH_FIELD (status, number, counts)
        json_integer_set(number, g_str_equal(status, "total") ? total : json_int(found, status));
}

static bool has_tasks(const Viewer *viewer G_GNUC_UNUSED, const json_t *region)
{
    return json_int(json_field(region, "counts"), "total") > 0;
}

static void trim_counts(Call *call, const Operation *operation, const json_t *accounts,
                        json_t *view)
{
    g_autoptr(json_t) by_region = confined_task_counts(call->store, operation->id, accounts);
    g_autoptr(json_t) sum = json_object();
    JSON_EACH (region, json_field(view, "regions")) {
        const json_t *found = json_field(by_region, json_text(region, "region"));
        recount(json_field(region, "counts"), found);
        JSON_EACH_FIELD (status, number, found)
            json_put_int(sum, status, json_int(sum, status) + json_integer_value(number));
    }
    recount(json_field(view, "counts"), sum);
    keep(NULL, view, "regions", has_tasks);
    if (json_field(view, "changing_count"))
        json_put_int(view, "changing_count",
                     confined_count_changing(call->store, operation->id, accounts));
    g_autoptr(Operation) preview = json_field(view, "unreviewed_count")
                                       ? operations_get(call->store, operation->preview)
                                       : NULL;
    if (preview)
        json_put_int(view, "unreviewed_count",
                     confined_count_deviating(call->store, preview->id, accounts));
}

/* They count instances, and quote the failures and checks of any of them. */
static void drop_messages(json_t *view)
{
    json_object_del(view, "outcome");
    json_object_del(view, "catch_up_count");
    json_object_del(view, "version_changes");
    json_put_text(view, "status_message", PARTIAL_NOTICE);
    json_object_set_new(view, "notices", json_pack("[s]", PARTIAL_NOTICE));
    if (json_field(view, "lapse"))
        json_put_text(view, "lapse", "Its plans have lapsed.");
}

static void mask_messages(Call *call, const StackSet *set, json_t *view)
{
    masking_apply_to(call, set->name, view, "status_message");
    masking_apply_to(call, set->name, view, "outcome");
    masking_apply_to(call, set->name, view, "lapse");
    masking_apply_to(call, set->name, view, "waiting_for_executor");
    json_t *notices = own_copy(view, "notices");
    JSON_EACH (notice, notices) {
        g_autofree char *masked = masking_apply(call, set->name, json_string_value(notice), NULL);
        json_string_set(notice, masked);
    }
}

void trim_operation(Call *call, const StackSet *set, const Operation *operation, json_t *view)
{
    if (!limits_bind(call->limits))
        return;
    json_t *blocker = json_field(view, "waiting_for");
    if (blocker && !limits_take_set(call->limits, json_text(blocker, "stack_set_name")))
        json_put_text(blocker, "stack_set_name", MASKED_NAME);
    mask_messages(call, set, view);
    const json_t *accounts = limits_accounts(call->limits, set->name);
    if (!accounts)
        return;
    Viewer viewer = viewer_of_conditions(call, set, view);
    trim_targets(&viewer, own_copy(view, "deployment_targets"));
    trim_waves(&viewer, view);
    if (!trimming_is_partial(call, set, operation))
        return;
    json_object_set_new(view, "partial", json_true());
    trim_counts(call, operation, accounts, view);
    drop_messages(view);
}

void trim_restriction(const Call *call, const StackSet *set, json_t *view)
{
    Viewer viewer = {call->limits, .set_name = set ? set->name : NULL};
    if (limits_units(viewer.limits, viewer.set_name))
        trim_targets(&viewer, own_copy(view, "deployment_targets"));
}

static bool shows_listed_account(const Viewer *viewer, const json_t *account)
{
    return shows_account(viewer, json_field(account, "id"));
}

static bool shows_listed_unit(const Viewer *viewer, const json_t *unit)
{
    return shows_unit(viewer, json_field(unit, "id"));
}

void trim_organization(const Call *call, json_t *view)
{
    if (!limits_units(call->limits, NULL))
        return;
    Viewer viewer = {.limits = call->limits};
    keep(&viewer, view, "accounts", shows_listed_account);
    keep(&viewer, view, "units", shows_listed_unit);
    keep(&viewer, view, "delegated_admins", shows_account);
}
