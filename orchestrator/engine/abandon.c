#include "engine/abandon.h"

#include "engine/ledger/ledger.h"
#include "lifecycle/lifecycle.h"
#include "store/operations.h"
#include "store/sets.h"

Abandoned abandon_unfinished(Store *store)
{
    Abandoned abandoned = {0};
    g_autoptr(GPtrArray) no_webhooks = g_ptr_array_new();
    EngineSettings settings = {.webhooks = no_webhooks};
    g_autoptr(StoreLedger) ledger = store_ledger_new(store, &settings, NULL);
    g_autoptr(GPtrArray) sets = sets_with_unfinished_operations(store);
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(GPtrArray) operations = operations_unfinished(store, set->id, (ListFilter){0});
        FOR_EACH (const Operation, operation, operations) {
            abandoned.operations++;
            abandoned.instances_in_doubt += lifecycle_abandon(&ledger->base, operation->uuid);
        }
    }
    sets_mark_restored(store, 0, true);
    return abandoned;
}
