#include "service/reports/compliance.h"

#include "service/reports/instance_grid.h"
#include "service/sets/promotions.h"
#include "service/views/views.h"
#include "store/changes.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/revisions.h"
#include "store/sqlite/damage.h"

#include <string.h>

enum {
    /* A page has fewer accounts than its limit, if they could have more places than these allow. */
    PAGE_PLACES = 2000,
    PAGE_PLACES_FOR_A_SET = 40, /* more, since each page loads each set's template again */
};

static json_t *new_row(const Call *call, const char *account_id, const char *name)
{
    const Account *account = org_account(call->org, account_id);
    json_t *counts = view_state_counts((int[STATE_COUNT]){0});
    json_object_del(counts, INSTANCE_STATE_NAMES[STATE_RUNNING]);
    json_object_del(counts, INSTANCE_STATE_NAMES[STATE_WAITING]);
    json_put_int(counts, "never_checked", 0);
    return json_pack("{ss ss ss* ss sb so s[]}", "stack_domain_id", account_id, "account_name",
                     name, "ou_path",
                     account && instance_grid_shows_units(call) ? account->unit->path : NULL,
                     "account_status", account ? account_status(account) : CAUSE_DEPARTED,
                     "compliant", false, "counts", counts, "instances");
}

static void count(json_t *row, const char *name)
{
    json_put_int(json_field(row, "counts"), name, json_int(json_field(row, "counts"), name) + 1);
}

/* Adds those who approved the operation's plans, or opened a gate before that wave. Returns whether
   the operation has any decision. */
static bool add_approvers(GPtrArray *approvers, Store *store, const Operation *operation, int wave)
{
    g_autoptr(GPtrArray) verdicts = verdicts_of(store, operation ? operation->id : 0);
    FOR_EACH (const Verdict, verdict, verdicts)
        if (verdict->approved && verdict->wave <= wave)
            strings_add_once(approvers, verdict->person);
    return verdicts->len > 0;
}

/* Says who asked for an operation and who let it reach that wave, which counts from 0, if the
   caller may read operations. */
static json_t *view_deployment(Call *call, const Operation *operation, int wave)
{
    json_t *view = json_pack("{ss ss so*}", "stack_set_operation_id", operation->uuid, "kind",
                             operation_label(operation), "time", view_time(operation->create_time));
    if (!call_check_action(call, "rf:stackSet:showOperation", NULL))
        return view;
    g_autoptr(GPtrArray) approvers = strings_new();
    g_autoptr(Operation) preview =
        operation->preview ? operations_get(call->store, operation->preview) : NULL;
    add_approvers(approvers, call->store, preview, wave);
    /* An operation from format 5 records only its last approver. */
    if (!add_approvers(approvers, call->store, operation, wave) && operation->approver &&
        (operation->preview || wave > 0))
        strings_add_once(approvers, operation->approver);
    json_put_text(view, "requester", operation->requester);
    json_object_set_new(view, "approvers", json_from_strings(approvers));
    return view;
}

/* `deployments` holds the views made so far, by operation and wave. */
static void put_instance(json_t *entry, FactReader *reader, const Instance *instance,
                         json_t *deployments)
{
    if (instance->stack.good_revision)
        json_put_int(entry, "revision", instance->stack.good_revision);
    view_put_time(entry, "drift_check_time", instance->stack.drift_check_time);
    json_object_set_new(entry, "overrides", view_override_names(instance));
    const Operation *operation = fact_reader_operation(
        reader, instance->stack.good_inputs_id ? instance->deployed_operation_id : 0);
    if (!operation)
        return;
    g_autoptr(Task) task =
        operation->waves ? fact_reader_task(reader, instance, operation->id) : NULL;
    int wave = task ? MAX(task->wave, 0) : 0;
    g_autofree char *key = g_strdup_printf("%s %d", operation->uuid, wave);
    if (!json_field(deployments, key))
        json_object_set_new(deployments, key, view_deployment(reader->call, operation, wave));
    json_object_set(entry, "deployment", json_field(deployments, key));
}

static void add_set(json_t *rows, Call *call, const StackSet *set, const GPtrArray *account_ids)
{
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(InstanceGrid) grid = instance_grid_new(call, set, account_ids);
    g_autoptr(json_t) deployments = json_object();
    FOR_EACH (const Cell, cell, grid->cells) {
        if (!limits_take_account(call->limits, set->name, cell->place.account_id))
            continue;
        if (!json_field(rows, cell->place.account_id))
            json_object_set_new(rows, cell->place.account_id,
                                new_row(call, cell->place.account_id, cell->account_name));
        json_t *row = json_field(rows, cell->place.account_id);
        json_t *entries = json_field(row, "instances");
        const char *state = INSTANCE_STATE_NAMES[facts_state(&cell->facts)];
        json_t *entry = json_pack(
            "{ss ss ss so}", "stack_set_name", set->name, "region", cell->place.region, "state",
            state, "facts", view_facts(&grid->reader, cell->place, cell->instance, &cell->facts));
        if (cell->instance)
            put_instance(entry, &grid->reader, cell->instance, deployments);
        json_array_append_new(entries, entry);
        count(row, state);
        if (facts_await_a_check(&cell->facts))
            count(row, "never_checked");
        gint64 current = json_int(json_field(row, "counts"), INSTANCE_STATE_NAMES[STATE_CURRENT]);
        json_object_set_new(row, "compliant",
                            json_boolean(current == (gint64)json_array_size(entries)));
    }
}

/* Returns {set: {revision: null}}, for the revisions that the accounts' instances have. */
static json_t *revisions_of(const json_t *accounts)
{
    json_t *by_set = json_object();
    JSON_EACH (account, accounts)
        JSON_EACH (entry, json_field(account, "instances")) {
            const char *name = json_text(entry, "stack_set_name");
            char number[24];
            g_snprintf(number, sizeof number, "%" G_GINT64_FORMAT, json_int(entry, "revision"));
            if (!json_field(by_set, name))
                json_object_set_new(by_set, name, json_object());
            json_object_set_new(json_field(by_set, name), number, json_null());
        }
    return by_set;
}

/* Each revision is read and sent once for a page, however many instances have it. */
static void put_provenance(json_t *answer, Call *call, const GPtrArray *sets,
                           const json_t *accounts)
{
    g_autoptr(json_t) wanted = revisions_of(accounts);
    g_autoptr(json_t) by_set = json_object();
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(json_t) found = json_object();
        JSON_EACH_FIELD (number, unused, json_field(wanted, set->name))
            json_object_set_new(
                found, number,
                revisions_provenance(call->store, set->id, (int)g_ascii_strtoll(number, NULL, 10)));
        if (json_object_size(found))
            json_object_set(by_set, set->name, found);
    }
    if (json_object_size(by_set))
        json_object_set(answer, "revision_provenance", by_set);
}

static int accounts_in_a_page(Call *call, const GPtrArray *sets, int limit)
{
    guint width = 0;
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(Scope) scope = scope_from_json(set->scope);
        g_autoptr(GPtrArray) regions = scope_regions(scope);
        g_autoptr(GPtrArray) others = instances_other_regions(call->store, set->id, regions);
        width += regions->len + others->len;
    }
    int fitting = (int)((PAGE_PLACES + PAGE_PLACES_FOR_A_SET * sets->len) / MAX(width, 1));
    return CLAMP(fitting, 1, limit);
}

/* Keeps `ids` sorted, distinct and no longer than `limit`. */
static void offer_account(GPtrArray *ids, const char *id, guint limit)
{
    guint low = 0;
    for (guint high = ids->len; low < high;) {
        guint middle = (low + high) / 2;
        int order = strcmp(ids->pdata[middle], id);
        if (order == 0)
            return;
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    if (low < limit)
        g_ptr_array_insert(ids, (int)low, g_strdup(id));
    g_ptr_array_set_size(ids, (int)MIN(ids->len, limit));
}

/* Returns the first ids past `marker` of the organization's accounts, and of those with instances.
 */
static GPtrArray *next_accounts(Call *call, const GPtrArray *sets, const char *marker, int limit)
{
    GPtrArray *ids = strings_new();
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(GPtrArray) own = instances_accounts_after(call->store, set->id, marker, limit);
        FOR_EACH (const char, id, own)
            offer_account(ids, id, (guint)limit);
    }
    FOR_EACH (const Account, account, call->org->accounts)
        if (strcmp(account->id, marker) > 0)
            offer_account(ids, account->id, (guint)limit);
    return ids;
}

static void add_accounts(json_t *accounts, Call *call, const GPtrArray *sets, const GPtrArray *ids)
{
    g_autoptr(json_t) rows = json_object();
    FOR_EACH (const StackSet, set, sets)
        add_set(rows, call, set, ids);
    FOR_EACH (const char, id, ids)
        if (json_field(rows, id))
            json_array_append(accounts, json_field(rows, id));
}

/* Returns whether the list was longer. */
static bool cut_to(json_t *list, int size)
{
    bool was_longer = (int)json_array_size(list) > size;
    while ((int)json_array_size(list) > size)
        json_array_remove(list, json_array_size(list) - 1);
    return was_longer;
}

/* Adds the accounts past `marker` until it has `limit`, or a page's worth of places. Returns
   whether more may follow. The next marker is the last account added, so it tells the caller of no
   other. */
static bool add_page(json_t *accounts, Call *call, const GPtrArray *sets, const char *marker,
                     int limit)
{
    int size = accounts_in_a_page(call, sets, limit ? limit : PAGE_PLACES);
    for (g_autofree char *after = g_strdup(marker);;) {
        g_autoptr(GPtrArray) ids = next_accounts(call, sets, after, size);
        add_accounts(accounts, call, sets, ids);
        bool is_last = (int)ids->len < size;
        if (limit && (int)json_array_size(accounts) >= size)
            return cut_to(accounts, size) || !is_last;
        if (is_last)
            return false;
        string_replace(&after, ids->pdata[ids->len - 1]);
    }
}

static void put_sets(json_t *report, Call *call, const GPtrArray *sets)
{
    g_autoptr(json_t) holds = json_array();
    g_autoptr(json_t) views = json_array();
    FOR_EACH (const StackSet, set, sets) {
        OVERLOOK_DAMAGE(call->store);
        json_t *hold = promotion_service_hold(call, set);
        json_put_text(hold, "stack_set_name", set->name);
        json_array_append_new(holds, hold);
        json_array_append_new(views,
                              json_pack("{ss ss* si}", "stack_set_name", set->name, "executor",
                                        set->executor, "latest_revision", set->latest_revision));
    }
    json_object_update_new(report, json_pack("{sO* sO*}", "promotion_holds",
                                             json_array_size(holds) ? holds : NULL, "sets",
                                             json_array_size(views) ? views : NULL));
}

json_t *compliance_report(Call *call, const ReportRequest *request, GError **error)
{
    store_begin_read(call->store);
    g_autoptr(GPtrArray) sets = call_find_sets(call, &request->set, error);
    if (!sets)
        return NULL;
    json_t *accounts = json_array();
    json_t *report = json_pack("{so}", "accounts", accounts);
    bool has_more =
        add_page(accounts, call, sets, request->marker ? request->marker : "", request->limit);
    size_t count = json_array_size(accounts);
    if (!has_more)
        put_sets(report, call, sets);
    put_provenance(report, call, sets, accounts);
    if (request->limit)
        json_object_set_new(
            report, "page_info",
            json_pack("{si ss*}", "current_count", (int)count, "next_marker",
                      has_more ? json_text(json_array_get(accounts, count - 1), "stack_domain_id")
                               : NULL));
    return report;
}

json_t *compliance_account(Call *call, const char *account_id, GError **error)
{
    if (!org_check_id(account_id, "account", error))
        return NULL;
    store_begin_read(call->store);
    g_autoptr(GPtrArray) sets = call_find_sets(call, &(SetRef){0}, error);
    g_autoptr(json_t) rows = json_object();
    g_autoptr(GPtrArray) ids = strings_new();
    strings_add(ids, account_id);
    FOR_EACH (const StackSet, set, sets)
        add_set(rows, call, set, ids);
    /* A member learns of an account only through its own sets. */
    const Account *account =
        instance_grid_shows_units(call) ? org_account(call->org, account_id) : NULL;
    json_t *row = json_incref(json_field(rows, account_id));
    if (!row && !account)
        return fail_null(error, ERR_NOT_FOUND,
                         "there is no account with the id '%s' that you can see; 'stackfan report' "
                         "lists the ids",
                         account_id);
    row = row ? row : new_row(call, account_id, account->name);
    if (account)
        json_object_set_new(row, "tags", json_deep_copy(account->tags));
    g_autoptr(json_t) alone = json_pack("[O]", row);
    put_provenance(row, call, sets, alone);
    return row;
}
