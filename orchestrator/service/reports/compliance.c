#include "service/reports/compliance.h"

#include "service/reports/instance_grid.h"
#include "service/sets/promotions.h"
#include "service/views/views.h"
#include "store/changes.h"
#include "store/operations.h"
#include "store/sqlite/damage.h"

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

static void add_set(json_t *rows, Call *call, const StackSet *set, const char *account_id)
{
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(InstanceGrid) grid = instance_grid_whole(call, set, account_id);
    g_autoptr(json_t) deployments = json_object();
    FOR_EACH (const Cell, cell, grid->cells) {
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

json_t *compliance_report(Call *call, const SetRef *ref, GError **error)
{
    store_begin_read(call->store);
    g_autoptr(GPtrArray) sets = call_find_sets(call, ref, error);
    if (!sets)
        return NULL;
    g_autoptr(json_t) rows = json_object();
    g_autoptr(json_t) holds = json_array();
    g_autoptr(json_t) views = json_array();
    FOR_EACH (const StackSet, set, sets) {
        OVERLOOK_DAMAGE(call->store);
        add_set(rows, call, set, NULL);
        json_t *hold = promotion_service_hold(call, set);
        json_put_text(hold, "stack_set_name", set->name);
        json_array_append_new(holds, hold);
        json_array_append_new(views,
                              json_pack("{ss ss* si}", "stack_set_name", set->name, "executor",
                                        set->executor, "latest_revision", set->latest_revision));
    }
    g_autoptr(GPtrArray) ids = strings_new();
    JSON_EACH_FIELD (id, row, rows)
        strings_add(ids, id);
    strings_sort(ids);
    json_t *accounts = json_array();
    FOR_EACH (const char, id, ids)
        json_array_append(accounts, json_field(rows, id));
    return json_pack("{so sO* sO*}", "accounts", accounts, "promotion_holds",
                     json_array_size(holds) ? holds : NULL, "sets",
                     json_array_size(views) ? views : NULL);
}

json_t *compliance_account(Call *call, const char *account_id, GError **error)
{
    if (!org_check_id(account_id, "account", error))
        return NULL;
    store_begin_read(call->store);
    g_autoptr(GPtrArray) sets = call_find_sets(call, &(SetRef){0}, error);
    g_autoptr(json_t) rows = json_object();
    FOR_EACH (const StackSet, set, sets)
        add_set(rows, call, set, account_id);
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
    return row;
}
