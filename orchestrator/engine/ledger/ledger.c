#include "engine/ledger/ledger.h"

#include "store/sqlite/damage.h"
#include "targeting/restrictions.h"

static char *damage(Ledger *self)
{
    return store_take_damage(STORE_OF(self));
}

StoreLedger *store_ledger_new(Store *store, const EngineSettings *settings, Org *org)
{
    StoreLedger *ledger = g_new(StoreLedger, 1);
    *ledger = (StoreLedger){{LEDGER_PAGE_SIZE, .damage = damage}, store, settings, .org = org};
    ledger_bind_records(&ledger->base);
    ledger_bind_organization(ledger);
    ledger_bind_inputs(ledger);
    ledger_bind_results(&ledger->base);
    ledger_bind_changes(&ledger->base);
    ledger_bind_reviews(&ledger->base);
    ledger_bind_restrictions(&ledger->base);
    ledger_bind_effects(&ledger->base);
    return ledger;
}

void store_ledger_free(StoreLedger *ledger)
{
    g_hash_table_unref(ledger->revisions);
    g_hash_table_unref(ledger->operations);
    g_hash_table_unref(ledger->scopes);
    g_clear_pointer(&ledger->restrictions, restriction_index_free);
    g_free(ledger->restrictions_version);
    g_free(ledger);
}

void store_ledger_begin(StoreLedger *ledger, Org *org)
{
    ledger->org = org;
    ledger->transaction++;
    ledger->restrictions_are_fresh = false;
}
