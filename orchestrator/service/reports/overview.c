#include "service/reports/overview.h"

#include "service/views/fleet_views.h"
#include "store/sqlite/damage.h"
#include "support/list.h"

json_t *overview_of_sets(Call *call, const SetRef *ref, GError **error)
{
    store_begin_read(call->store);
    g_autoptr(GPtrArray) sets = call_find_sets(call, ref, error);
    if (!sets)
        return NULL;
    json_t *views = json_array();
    OVERLOOK_DAMAGE(call->store);
    FOR_EACH (const StackSet, set, sets)
        json_array_append_new(views, view_set_health(call, set));
    return json_pack("{so}", "sets", views);
}

json_t *overview_heat_map(Call *call, const HeatMapRequest *request, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    return set ? view_heat_map(call, set, request->layout, request->cause) : NULL;
}
