#include "service/reports/instance_grid.h"

#include "store/instances.h"
#include "support/list.h"
#include "targeting/selection.h"
#include "targeting/skips.h"

typedef struct {
    InstanceGrid *grid;
    GHashTable *occupants; /* region: the set of account ids that have an instance there */
} GridBuilder;

static void add_cell(const GridBuilder *builder, Cell cell, const Account *account)
{
    cell.account_name = account ? account->name : cell.instance->account_name;
    cell.facts = fact_reader_read(&builder->grid->reader, cell.place, cell.instance);
    g_ptr_array_add(builder->grid->cells, g_memdup2(&cell, sizeof cell));
}

static void note_occupant(const GridBuilder *builder, const Instance *instance)
{
    GHashTable *accounts = g_hash_table_lookup(builder->occupants, instance->region);
    if (!accounts) {
        accounts = index_new();
        g_hash_table_insert(builder->occupants, instance->region, accounts);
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

bool instance_grid_expects(const FactReader *reader, const Account *account)
{
    return !account_skip_cause(account) && scope_reaches(reader->scope, account) &&
           selection_check_account(reader->call->org, reader->set->permission_model, account->id,
                                   NULL);
}

InstanceGrid *instance_grid_new(Call *call, const StackSet *set, const GPtrArray *account_ids)
{
    GPtrArray *instances = instances_in_accounts(call->store, set->id, account_ids);
    g_autoptr(GHashTable) occupants =
        g_hash_table_new_full(string_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    FactReader reader = fact_reader_new(call, set);
    InstanceGrid *grid = g_new(InstanceGrid, 1);
    *grid =
        (InstanceGrid){list_new(g_free), scope_regions(reader.scope), instances, .reader = reader};
    GridBuilder builder = {grid, occupants};
    FOR_EACH (const Instance, instance, instances) {
        note_occupant(&builder, instance);
        add_cell(&builder, (Cell){PLACE_OF(instance), .instance = instance},
                 org_account(call->org, instance->account_id));
    }
    FOR_EACH (const char, id, account_ids) {
        const Account *account = org_account(call->org, id);
        if (account && instance_grid_expects(&reader, account))
            add_vacancies(&builder, reader.scope, account);
    }
    return grid;
}

void instance_grid_free(InstanceGrid *grid)
{
    g_ptr_array_unref(grid->cells);
    g_ptr_array_unref(grid->regions);
    g_ptr_array_unref(grid->instances);
    fact_reader_clear(&grid->reader);
    g_free(grid);
}
