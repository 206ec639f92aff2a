/* The lifecycle's Ledger, on the store, the organization and the executors. Each ledger_*.c file
   fills in one part of it. */
#pragma once

#include "engine/settings.h"
#include "lifecycle/ledger.h"
#include "template/template.h"

enum {
    LEDGER_PAGE_SIZE = 1000
};

typedef struct RestrictionIndex RestrictionIndex;

typedef struct StoreLedger {
    Ledger base;
    Store *store;
    const EngineSettings *settings;
    Org *org;              /* borrowed; NULL if it has never been read */
    const char *engine_id; /* NULL outside the engine, and so are the effects */
    GPtrArray *effects;
    bool wants_directory;

    /* What is slow to read again for each task: */
    GHashTable *revisions;          /* by row id */
    GHashTable *operations;         /* their targets and waves, by uuid */
    GHashTable *scopes;             /* by set */
    guint64 transaction;            /* counts them */
    RestrictionIndex *restrictions; /* NULL until they are first needed */
    char *restrictions_version;
    bool restrictions_are_fresh; /* they have been compared with the store in this transaction */
} StoreLedger;

/* Borrows all three. */
StoreLedger *store_ledger_new(Store *store, const EngineSettings *settings, Org *org);
void store_ledger_free(StoreLedger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreLedger, store_ledger_free)

/* For each new transaction, since others may have written meanwhile. */
void store_ledger_begin(StoreLedger *ledger, Org *org);
/* Drops what it has read. Row ids are used again, so do this whenever an operation comes or goes.
 */
void store_ledger_forget(StoreLedger *ledger);

/* For the ledger's own files, and for jobs.h. */

typedef struct {
    Id id;
    Revision *revision;
    Template *template;
} LoadedRevision;

/* Borrowed. NULL if it cannot be loaded. */
const LoadedRevision *store_ledger_revision(StoreLedger *ledger, Id revision_id, GError **error);

/* Returns the restrictions as they are in this transaction. Borrowed until the next. */
const RestrictionIndex *store_ledger_restrictions(StoreLedger *ledger);

#define STORE_OF(self) (((StoreLedger *)(self))->store)

void ledger_bind_records(Ledger *ledger);
void ledger_bind_organization(StoreLedger *ledger);
void ledger_bind_inputs(StoreLedger *ledger);
void ledger_bind_results(Ledger *ledger);
void ledger_bind_changes(Ledger *ledger);
void ledger_bind_effects(Ledger *ledger);
void ledger_bind_reviews(Ledger *ledger);
void ledger_bind_restrictions(Ledger *ledger);
