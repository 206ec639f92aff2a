#include "service/reports/instance_grid.h"

#include "store/census.h"
#include "store/instances.h"
#include "support/list.h"
#include "targeting/selection.h"
#include "targeting/skips.h"

typedef struct {
    InstanceGrid *grid;
    GHashTable *occupants; /* region: the set of account ids that have an instance there */
    bool sees_units;
} GridBuilder;

static void add_cell(const GridBuilder *builder, Cell cell, const Account *account)
{
    cell.account_name = account ? account->name : cell.instance->account_name;
    cell.ou_path = account && builder->sees_units ? account->unit->path : NULL;
    cell.facts = fact_reader_read(&builder->grid->reader, cell.instance);
    fact_counts_add(&builder->grid->counts, cell.instance, &cell.facts);
    g_ptr_array_add(builder->grid->cells, g_memdup2(&cell, sizeof cell));
}

static void note_occupant(const GridBuilder *builder, const Instance *instance)
{
    GHashTable *accounts = g_hash_table_lookup(builder->occupants, instance->region);
    if (!accounts) {
        accounts = index_new();
        g_hash_table_insert(builder->occupants, instance->region, accounts);
        strings_add_once(builder->grid->regions, instance->region);
    }
    g_hash_table_add(accounts, instance->account_id);
}

static void add_vacancies(const GridBuilder *builder, const Scope *scope, const Account *account)
{
    FOR_EACH (const char, region, builder->grid->regions) {
        GHashTable *accounts = g_hash_table_lookup(builder->occupants, region);
        if (!(accounts && g_hash_table_contains(accounts, account->id)) &&
            scope_covers(scope, account, region))
            add_cell(builder, (Cell){.place = {account->id, region}}, account);
    }
}

bool instance_grid_shows_units(const Call *call)
{
    return call->caller.owner_id && identity_require_management(call->org, &call->caller, "", NULL);
}

/* Takes the instances. */
static InstanceGrid *build(Call *call, const StackSet *set, GPtrArray *instances,
                           const char *account_id)
{
    g_autoptr(GHashTable) occupants =
        g_hash_table_new_full(string_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    FactReader reader = fact_reader_new(call, set);
    InstanceGrid *grid = g_new(InstanceGrid, 1);
    *grid =
        (InstanceGrid){list_new(g_free), scope_regions(reader.scope), instances, .reader = reader};
    GridBuilder builder = {grid, occupants, instance_grid_shows_units(call)};
    FOR_EACH (const Instance, instance, instances) {
        note_occupant(&builder, instance);
        add_cell(&builder, (Cell){PLACE_OF(instance), .instance = instance},
                 org_account(call->org, instance->account_id));
    }
    FOR_EACH (const Account, account, call->org->accounts)
        if ((!account_id || g_str_equal(account_id, account->id)) && !account_skip_cause(account) &&
            scope_reaches(reader.scope, account) &&
            selection_check_account(call->org, set->permission_model, account->id, NULL))
            add_vacancies(&builder, reader.scope, account);
    return grid;
}

InstanceGrid *instance_grid_new(Call *call, const StackSet *set)
{
    return build(call, set, census_read(call->store, set->id), NULL);
}

InstanceGrid *instance_grid_whole(Call *call, const StackSet *set, const char *account_id)
{
    return build(call, set,
                 instances_list(call->store, set->id, (ListFilter){.account_id = account_id},
                                (Page){.limit = G_MAXINT, .reversed = true}),
                 account_id);
}

void instance_grid_free(InstanceGrid *grid)
{
    g_ptr_array_unref(grid->cells);
    g_ptr_array_unref(grid->regions);
    g_ptr_array_unref(grid->instances);
    fact_reader_clear(&grid->reader);
    g_free(grid);
}

char *instance_grid_cause(InstanceGrid *grid, const Cell *cell, InstanceState state)
{
    const Instance *instance = cell->instance;
    if (state == STATE_DRIFTED && fact_reader_repair_failed(&grid->reader, instance))
        return g_strdup("repair_failed");
    Id operation_id = state == STATE_FAILED         ? instance->failed_operation_id
                      : state == STATE_CHECK_FAILED ? instance->stack.failed_check_id
                                                    : 0;
    g_autoptr(Task) task = fact_reader_task(&grid->reader, instance, operation_id);
    return g_strdup(task && task_public_cause(task) ? task_public_cause(task)
                                                    : INSTANCE_STATE_NAMES[state]);
}
