#include "service/views/fleet_views.h"

#include "service/operations/preview_standing.h"
#include "service/reports/instance_grid.h"
#include "service/sets/promotions.h"
#include "service/views/actions.h"
#include "service/views/views.h"
#include "store/instances.h"
#include "store/operations.h"
#include "support/list.h"

enum {
    SHOWN_CAUSES = 5,
    RECENT_PREVIEWS = 10
};

/* The gravest state first, and then the most cells. Each argument is a list of cells. */
static int compare_problems(gconstpointer left, gconstpointer right)
{
    const GPtrArray *a = *(GPtrArray *const *)left;
    const GPtrArray *b = *(GPtrArray *const *)right;
    int order = (int)((const Cell *)a->pdata[0])->state - (int)((const Cell *)b->pdata[0])->state;
    return order ? order : (int)b->len - (int)a->len;
}

/* The cells that need attention: a list for each state, and for each cause of failure. */
static GPtrArray *find_problems(const InstanceGrid *grid)
{
    GPtrArray *problems = list_new(g_ptr_array_unref);
    g_autoptr(GHashTable) by_cause = index_new();
    FOR_EACH (Cell, cell, grid->cells) {
        if (cell->state > CELL_BEHIND)
            continue;
        const char *cause = cell->state == CELL_FAILED && cell->entry->cause
                                ? cell->entry->cause
                                : CELL_STATE_NAMES[cell->state];
        GPtrArray *cells = g_hash_table_lookup(by_cause, cause);
        if (!cells) {
            cells = g_ptr_array_new();
            g_hash_table_insert(by_cause, (char *)cause, cells);
            g_ptr_array_add(problems, cells);
        }
        g_ptr_array_add(cells, cell);
    }
    g_ptr_array_sort(problems, compare_problems);
    return problems;
}

/* Counts each distinct `key`, and lists the `label` of the first few. */
static void note_name(json_t *names, GHashTable *seen, const char *key, const char *label)
{
    enum {
        SHOWN_NAMES = 5
    };
    if (!key || !g_hash_table_add(seen, (char *)key))
        return;
    json_put_int(names, "count", g_hash_table_size(seen));
    if (g_hash_table_size(seen) <= SHOWN_NAMES)
        json_array_append_new(json_field(names, "first"), json_string(label));
}

static json_t *no_names(void)
{
    return json_pack("{si s[]}", "count", 0, "first");
}

static json_t *view_problem(Call *call, const StackSet *set, const GPtrArray *cells)
{
    const Cell *first = cells->pdata[0];
    json_t *view = json_pack("{ss si ss ss so so so}", "state", CELL_STATE_NAMES[first->state],
                             "count", (int)cells->len, "stack_domain_id", first->place.account_id,
                             "region", first->place.region, "accounts", no_names(), "ou_paths",
                             no_names(), "regions", no_names());
    g_autoptr(GHashTable) accounts = index_new();
    g_autoptr(GHashTable) units = index_new();
    g_autoptr(GHashTable) regions = index_new();
    FOR_EACH (const Cell, cell, cells) {
        note_name(json_field(view, "accounts"), accounts, cell->place.account_id,
                  cell->account_name);
        note_name(json_field(view, "ou_paths"), units, cell->ou_path, cell->ou_path);
        note_name(json_field(view, "regions"), regions, cell->place.region, cell->place.region);
    }
    g_autoptr(Instance) instance =
        first->entry ? instances_find(call->store, set->id, first->place) : NULL;
    if (instance && instance->status != INSTANCE_COMPLETE) {
        json_put_text(view, "reason", instance->status_message);
        json_put_text(view, "stack_set_operation_id", instance->latest_operation_uuid);
    }
    return view;
}

static void put_instance_states(json_t *view, Call *call, const StackSet *set)
{
    g_autoptr(InstanceGrid) grid = instance_grid_new(call, set);
    int tally[CELL_STATE_COUNT] = {0};
    int never_checked = 0;
    gint64 last_check = 0;
    FOR_EACH (const Cell, cell, grid->cells) {
        tally[cell->state]++;
        if (cell->entry && cell->state != CELL_INACTIVE) {
            never_checked += cell->entry->good_revision && !cell->entry->drift_check_time;
            last_check = MAX(last_check, cell->entry->drift_check_time);
        }
    }
    json_t *counts = json_object();
    for (CellState state = 0; state < CELL_STATE_COUNT; state++)
        json_put_int(counts, CELL_STATE_NAMES[state], tally[state]);
    json_t *shown = json_array();
    g_autoptr(GPtrArray) problems = find_problems(grid);
    FOR_EACH (const GPtrArray, cells, problems)
        if (cells_index < SHOWN_CAUSES || ((const Cell *)cells->pdata[0])->state != CELL_FAILED)
            json_array_append_new(shown, view_problem(call, set, cells));
    json_object_update_new(view, json_pack("{so si so}", "counts", counts, "never_checked",
                                           never_checked, "problems", shown));
    view_put_time(view, "drift_check_time", last_check);
}

json_t *view_operation_briefly(Call *call, const StackSet *set, const Operation *operation)
{
    json_t *view = view_operation(call, set, operation);
    json_object_del(view, "deployment_targets");
    return view;
}

static GPtrArray *newest(Call *call, const StackSet *set, OperationMode mode, int limit)
{
    return operations_list(call->store, set->id, (ListFilter){.mode = OPERATION_MODE_NAMES[mode]},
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
    if (call_check_action(call, "rf:stackSet:listInstances", NULL)) {
        put_instance_states(view, call, set);
        json_object_set_new(view, "promotion_hold", promotion_service_hold(call, set));
        json_object_set_new(view, "actions", view_set_actions(call, set));
    }
    if (call_check_action(call, "rf:stackSet:listOperations", NULL))
        put_operations(view, call, set);
    return view;
}
