#include "service/views/fleet_views.h"

#include "service/access/sieve.h"
#include "service/operations/operations.h"
#include "service/operations/preview_standing.h"
#include "service/sets/promotions.h"
#include "service/views/actions.h"
#include "service/views/problems.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "support/list.h"

enum {
    RECENT_PREVIEWS = 10
};

static void put_instance_states(json_t *view, Call *call, const StackSet *set)
{
    g_autoptr(SetCounts) counts = set_counts_borrow(call, set);
    const Totals *totals = &counts->totals;
    json_object_update_new(
        view, json_pack("{so so si si so}", "counts", view_state_counts(totals->live_states),
                        "fact_counts", view_state_counts(totals->facts.states), "attention_count",
                        totals->troubled, "never_checked", totals->facts.never_checked, "problems",
                        view_problems(counts)));
    view_put_time(view, "drift_check_time", totals->facts.newest_check);
    view_put_time(view, "oldest_drift_check_time", totals->facts.oldest_check);
}

json_t *view_operation_briefly(Call *call, const StackSet *set, const Operation *operation)
{
    json_t *view = view_operation(call, set, operation);
    json_object_del(view, "deployment_targets");
    return view;
}

static GPtrArray *newest(Call *call, const StackSet *set, OperationMode mode, int limit)
{
    return operation_service_page(call, set, (ListFilter){.mode = OPERATION_MODE_NAMES[mode]},
                                  (Page){.limit = limit});
}

static void put_operations(json_t *view, Call *call, const StackSet *set)
{
    g_autoptr(GPtrArray) unfinished = operations_unfinished(call->store, set->id, (ListFilter){0});
    g_autoptr(GPtrArray) rollouts = newest(call, set, OPERATION_RUNS, 1);
    g_autoptr(GPtrArray) previews = newest(call, set, OPERATION_PREVIEWS, RECENT_PREVIEWS);
    const Operation *latest = rollouts->len ? rollouts->pdata[0] : NULL;
    json_t *open = json_array();
    FOR_EACH (const Operation, operation, unfinished)
        if (sieve_shows_operation(call, set, operation))
            json_array_append_new(open, view_operation_briefly(call, set, operation));
    FOR_EACH (const Operation, preview, previews)
        if (preview_awaits_approval(call, set, preview))
            json_array_append_new(open, view_operation_briefly(call, set, preview));
    json_object_set_new(view, "open_operations", open);
    if (latest)
        json_object_set_new(view, "latest_operation", view_operation_briefly(call, set, latest));
}

json_t *view_set_health(Call *call, const StackSet *set)
{
    json_t *view = json_pack("{so}", "stack_set", view_set(set));
    /* The caller's further permissions may differ from set to set. */
    Subject subject = call->subject;
    call->subject.set_name = set->name;
    if (call_check_action(call, "rf:stackSet:listInstances", NULL)) {
        put_instance_states(view, call, set);
        json_object_set_new(view, "promotion_hold", promotion_service_hold(call, set));
        json_object_set_new(view, "actions", view_set_actions(call, set));
    }
    if (call_check_action(call, "rf:stackSet:listOperations", NULL))
        put_operations(view, call, set);
    call->subject = subject;
    return view;
}
