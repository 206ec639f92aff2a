#include "api/routes/handlers.h"

#include "api/openapi.h"
#include "service/operations/operations.h"
#include "service/views/fleet_views.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "store/sqlite/damage.h"
#include "store/task_groups.h"
#include "store/tasks.h"
#include "support/list.h"

static json_t *show_caller(Call *call, const json_t *args G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED)
{
    const Account *account = org_account(call->org, call->caller.account_id);
    g_autoptr(json_t) document = openapi_load();
    g_autoptr(GPtrArray) actions = openapi_actions(document);
    json_t *allowed = json_array();
    FOR_EACH (const char, action, actions)
        if (call_check_action(call, action, NULL))
            json_array_append_new(allowed, json_string(action));
    return json_pack("{ss ss ss ss so}", "principal", call->receipt.entry->principal, "account_id",
                     account->id, "account_name", account->name, "role",
                     g_str_equal(account->id, call->org->management_id) ? "management"
                     : account->delegated_admin                         ? "delegated_admin"
                                                                        : "member",
                     "actions", allowed);
}

static json_t *show_overview(Call *call, const json_t *args, GError **error)
{
    store_begin_read(call->store);
    g_autoptr(GPtrArray) sets = call_find_sets(call, args, error);
    if (!sets)
        return NULL;
    json_t *views = json_array();
    OVERLOOK_DAMAGE(call->store);
    FOR_EACH (const StackSet, set, sets)
        json_array_append_new(views, view_set_health(call, set));
    return json_pack("{so}", "sets", views);
}

static json_t *show_heat_map(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    return set ? view_heat_map(call, set, json_text(args, "layout")) : NULL;
}

static json_t *show_breakdown(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, args, error) : NULL;
    return operation ? view_breakdown(call, operation) : NULL;
}

static json_t *view_visit(Call *call, const void *set, const void *record)
{
    const Visit *visit = record;
    g_autoptr(Task) task = tasks_get(call->store, visit->task_id);
    g_autoptr(Operation) operation = operations_get(call->store, visit->operation_uuid);
    return task && operation ? json_pack("{so so}", "task", view_task(task), "operation",
                                         view_operation_briefly(call, set, operation))
                             : NULL;
}

static json_t *list_history(Call *call, const json_t *args, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set || !listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    Place place = {listing.filter.account_id, listing.filter.region};
    return listing_view(&listing, "history",
                        task_groups_visits(call->store, set->id, place, listing.page), view_visit,
                        call, set);
}

const Handler FLEET_HANDLERS[] = {
    {"ShowCaller", show_caller, ORG_LAST},     {"ShowOverview", show_overview, ORG_KNOWN},
    {"ShowHeatMap", show_heat_map, ORG_KNOWN}, {"ShowBreakdown", show_breakdown, ORG_LAST},
    {"ListHistory", list_history, ORG_LAST},   {0},
};
