#include "service/reports/compliance.h"

#include "service/operations/resolved_targets.h"
#include "service/sets/promotions.h"
#include "service/views/views.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "targeting/reconciliation.h"

/* From the best to the worst. */
typedef enum {
    STATE_CURRENT,
    STATE_BEHIND,
    STATE_NOT_DEPLOYED,
    STATE_DRIFTED,
    STATE_FAILED,
} State;
static const char *const STATE_NAMES[] = {"current", "behind", "not_deployed",
                                          "drifted", "failed", NULL};

static State state_of(const StackSet *set, const Instance *instance)
{
    if (instance && (set->damage || instance->damage || instance->status == INSTANCE_FAILED ||
                     instance->status == INSTANCE_INOPERABLE))
        return STATE_FAILED;
    if (!instance || !instance->stack.good_inputs_id)
        return STATE_NOT_DEPLOYED;
    if (instance->stack.drifted)
        return STATE_DRIFTED;
    return instance->stack.good_revision == set->latest_revision &&
                   instance->status != INSTANCE_CANCELLED
               ? STATE_CURRENT
               : STATE_BEHIND;
}

const char *compliance_state(const StackSet *set, const Instance *instance)
{
    return STATE_NAMES[state_of(set, instance)];
}

static json_t *new_row(const Selected *item)
{
    const Account *account = item->account;
    json_t *counts = json_object();
    for (const char *const *name = STATE_NAMES; *name; name++)
        json_put_int(counts, *name, 0);
    json_put_int(counts, "never_checked", 0);
    return json_pack("{ss ss ss* ss sb so s[]}", "stack_domain_id", item->place.account_id,
                     "account_name", selected_account_name(item), "ou_path",
                     account ? account->unit->path : NULL, "account_status",
                     account ? account_status(account) : "departed", "compliant", true, "counts",
                     counts, "instances");
}

static void count(json_t *row, const char *name)
{
    json_put_int(json_field(row, "counts"), name, json_int(json_field(row, "counts"), name) + 1);
}

static void add(json_t *rows, const StackSet *set, const Selected *item)
{
    if (!json_field(rows, item->place.account_id))
        json_object_set_new(rows, item->place.account_id, new_row(item));
    json_t *row = json_field(rows, item->place.account_id);
    State state = state_of(set, item->instance);
    const Stack *stack = item->instance ? &item->instance->stack : &(Stack){0};
    json_t *entry = json_pack("{ss ss ss}", "stack_set_name", set->name, "region",
                              item->place.region, "state", STATE_NAMES[state]);
    if (stack->good_revision)
        json_put_int(entry, "revision", stack->good_revision);
    if (stack->drift_check_time)
        view_put_time(entry, "drift_check_time", stack->drift_check_time);
    else if (stack->good_revision)
        count(row, "never_checked");
    json_array_append_new(json_field(row, "instances"), entry);
    count(row, STATE_NAMES[state]);
    if (state != STATE_CURRENT)
        json_object_set_new(row, "compliant", json_false());
}

/* An account that the scope covers counts even if it has no instance yet. */
static void add_set(json_t *rows, Call *call, const StackSet *set)
{
    g_autoptr(ResolvedTargets) resolved = resolved_targets_unselected(call, set);
    Fleet fleet = resolved_targets_fleet(resolved, call, set);
    g_autoptr(Reconciliation) found = reconciliation_find(&fleet);
    FOR_EACH (const Instance, instance, resolved->instances)
        add(rows, set,
            &(Selected){PLACE_OF(instance), org_account(call->org, instance->account_id),
                        .instance = instance});
    FOR_EACH (const Selected, item, found->arrivals)
        if (!item->instance)
            add(rows, set, item);
}

json_t *compliance_report(Call *call, const SetRef *ref, GError **error)
{
    store_begin_read(call->store);
    g_autoptr(GPtrArray) sets = call_find_sets(call, ref, error);
    if (!sets)
        return NULL;
    g_autoptr(json_t) rows = json_object();
    g_autoptr(json_t) holds = json_array();
    FOR_EACH (const StackSet, set, sets) {
        OVERLOOK_DAMAGE(call->store);
        add_set(rows, call, set);
        json_t *hold = promotion_service_hold(call, set);
        json_put_text(hold, "stack_set_name", set->name);
        json_array_append_new(holds, hold);
    }
    g_autoptr(GPtrArray) ids = strings_new();
    JSON_EACH_FIELD (id, row, rows)
        strings_add(ids, id);
    strings_sort(ids);
    json_t *accounts = json_array();
    FOR_EACH (const char, id, ids) {
        /* The organization's shape is not a member's to see. */
        if (!identity_require_management(call->org, &call->caller, "", NULL))
            json_object_del(json_field(rows, id), "ou_path");
        json_array_append(accounts, json_field(rows, id));
    }
    return json_pack("{so sO*}", "accounts", accounts, "promotion_holds",
                     json_array_size(holds) ? holds : NULL);
}
