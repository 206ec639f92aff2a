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
    Survey *survey;
    GHashTable *occupants; /* region: the set of account ids that have an instance there */
    bool sees_units;
} Surveyor;

static void add_cell(const Surveyor *surveyor, Cell cell, const Account *account)
{
    cell.account_name = account ? account->name : cell.entry->account_name;
    cell.ou_path = account && surveyor->sees_units ? account->unit->path : NULL;
    g_ptr_array_add(surveyor->survey->cells, g_memdup2(&cell, sizeof cell));
}

static void note_occupant(const Surveyor *surveyor, const CensusEntry *entry)
{
    GHashTable *accounts = g_hash_table_lookup(surveyor->occupants, entry->region);
    if (!accounts) {
        accounts = index_new();
        g_hash_table_insert(surveyor->occupants, entry->region, accounts);
        strings_add_once(surveyor->survey->regions, entry->region);
    }
    g_hash_table_add(accounts, entry->account_id);
}

static void add_vacancies(const Surveyor *surveyor, const Scope *scope, const Account *account)
{
    FOR_EACH (const char, region, surveyor->survey->regions) {
        GHashTable *accounts = g_hash_table_lookup(surveyor->occupants, region);
        if (!(accounts && g_hash_table_contains(accounts, account->id)) &&
            scope_covers(scope, account, region))
            add_cell(surveyor, (Cell){{account->id, region}, .state = CELL_NOT_DEPLOYED}, account);
    }
}

Survey *survey_take(Call *call, const StackSet *set)
{
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(GHashTable) occupants =
        g_hash_table_new_full(string_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){list_new(g_free), scope_regions(scope), census_read(call->store, set->id)};
    Surveyor surveyor = {survey, occupants,
                         identity_require_management(call->org, &call->caller, "", NULL)};
    FOR_EACH (const CensusEntry, entry, survey->entries) {
        const Account *account = org_account(call->org, entry->account_id);
        note_occupant(&surveyor, entry);
        add_cell(&surveyor,
                 (Cell){PLACE_OF(entry), .entry = entry, .state = state_of(set, entry, account)},
                 account);
    }
    FOR_EACH (const Account, account, call->org->accounts)
        if (!account_skip_cause(account) && scope_reaches(scope, account) &&
            selection_check_account(call->org, set->permission_model, account->id, NULL))
            add_vacancies(&surveyor, scope, account);
    return survey;
}

void survey_free(Survey *survey)
{
    g_ptr_array_unref(survey->cells);
    g_ptr_array_unref(survey->regions);
    g_ptr_array_unref(survey->entries);
    g_free(survey);
}
