/* A connection to the home's database. Each thread has its own.

   The first failure sticks: later calls on the connection do nothing and find nothing, and
   store_commit or store_check reports it. So callers check once, before they act on what they
   read or wrote. Lookups return NULL or an empty list when there is no such row. */
#pragma once

#include "model/page.h"
#include "model/records.h"
#include "support/vault.h"

typedef struct Store Store;

/* Opens the database, and creates or migrates it. A database from a newer version, or sealed with
   another key, is refused untouched. Borrows `vault`. */
Store *store_open(const char *path, const Vault *vault, GError **error);
/* Like store_open, but creates and migrates nothing. For a process that does not hold the home.
   Without a vault, no key is checked, and nothing sealed may be read. */
Store *store_open_as_it_is(const char *path, const Vault *vault, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Keeps closed connections, with their schema and statements, for reuse. The pool must outlive
   them. */
typedef struct StorePool StorePool;
StorePool *store_pool_new(const char *path, const Vault *vault);
void store_pool_free(StorePool *pool);
Store *store_pool_take(StorePool *pool, GError **error);

const Vault *store_vault(const Store *store);

/* Raises the page cache from 2 MB to 8 MB, for a connection that works through whole fleets. */
void store_widen_cache(Store *store);

/* Makes the following reads share one snapshot, until store_end. Does nothing during a write. */
void store_begin_read(Store *store);
/* Waits for this process's other writers. Follow it with store_commit or store_end. */
void store_begin_write(Store *store);
bool store_commit(Store *store, GError **error);
/* Long work is done in pages of about this many records, so that other writers wait little. */
enum {
    STORE_PAGE_RECORDS = 100
};
/* Counts a page. Returns whether it is time to give way: a writer waits, or the commit is large. */
bool store_end_page(Store *store);
/* Commits, lets the waiting writers through, and begins to write again. A failure sticks. */
void store_give_way(Store *store);
bool store_has_waiting_writer(void);
/* Ends any transaction, undoing its writes. */
void store_end(Store *store);
/* Clears the failure, for a long-lived connection whose rounds of work are independent. */
void store_forget_failure(Store *store);
bool store_check(const Store *store, GError **error);
