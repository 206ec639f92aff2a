#include "service/reports/instance_grid.h"

#include "service/reports/compliance.h"
#include "support/list.h"
#include "targeting/scope.h"
#include "targeting/selection.h"
#include "targeting/skips.h"

const char *const CELL_STATE_NAMES[] = {"failed",  "drifted", "not_deployed", "behind", "running",
                                        "waiting", "current", "inactive",     NULL};

static CellState state_of(const StackSet *set, const CensusEntry *entry, const Account *account)
{
    if (entry->status == INSTANCE_RUNNING)
        return CELL_RUNNING;
    if (account_skip_cause(account))
        return CELL_INACTIVE;
    if (entry->status == INSTANCE_WAITING && set->busy)
        return CELL_WAITING;
    Instance instance = {.status = entry->status,
                         .stack = {.good_inputs_id = entry->good_inputs_id,
                                   .good_revision = entry->good_revision,
                                   .drifted = entry->drifted}};
    return enum_from_name(CELL_STATE_NAMES, compliance_state(set, &instance), CELL_FAILED);
}

typedef struct {
    InstanceGrid *grid;
    GHashTable *occupants; /* region: the set of account ids that have an instance there */
    bool sees_units;
} GridBuilder;

static void add_cell(const GridBuilder *builder, Cell cell, const Account *account)
{
    cell.account_name = account ? account->name : cell.entry->account_name;
    cell.ou_path = account && builder->sees_units ? account->unit->path : NULL;
    g_ptr_array_add(builder->grid->cells, g_memdup2(&cell, sizeof cell));
}

static void note_occupant(const GridBuilder *builder, const CensusEntry *entry)
{
    GHashTable *accounts = g_hash_table_lookup(builder->occupants, entry->region);
    if (!accounts) {
        accounts = index_new();
        g_hash_table_insert(builder->occupants, entry->region, accounts);
        strings_add_once(builder->grid->regions, entry->region);
    }
    g_hash_table_add(accounts, entry->account_id);
}

static void add_vacancies(const GridBuilder *builder, const Scope *scope, const Account *account)
{
    FOR_EACH (const char, region, builder->grid->regions) {
        GHashTable *accounts = g_hash_table_lookup(builder->occupants, region);
        if (!(accounts && g_hash_table_contains(accounts, account->id)) &&
            scope_covers(scope, account, region))
            add_cell(builder, (Cell){{account->id, region}, .state = CELL_NOT_DEPLOYED}, account);
    }
}

InstanceGrid *instance_grid_new(Call *call, const StackSet *set)
{
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(GHashTable) occupants =
        g_hash_table_new_full(string_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    InstanceGrid *grid = g_new(InstanceGrid, 1);
    *grid =
        (InstanceGrid){list_new(g_free), scope_regions(scope), census_read(call->store, set->id)};
    GridBuilder builder = {grid, occupants,
                           identity_require_management(call->org, &call->caller, "", NULL)};
    FOR_EACH (const CensusEntry, entry, grid->entries) {
        const Account *account = org_account(call->org, entry->account_id);
        note_occupant(&builder, entry);
        add_cell(&builder,
                 (Cell){PLACE_OF(entry), .entry = entry, .state = state_of(set, entry, account)},
                 account);
    }
    FOR_EACH (const Account, account, call->org->accounts)
        if (!account_skip_cause(account) && scope_reaches(scope, account) &&
            selection_check_account(call->org, set->permission_model, account->id, NULL))
            add_vacancies(&builder, scope, account);
    return grid;
}

void instance_grid_free(InstanceGrid *grid)
{
    g_ptr_array_unref(grid->cells);
    g_ptr_array_unref(grid->regions);
    g_ptr_array_unref(grid->entries);
    g_free(grid);
}
