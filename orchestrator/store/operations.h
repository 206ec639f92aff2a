/* Operations, and their counts per region. */
#pragma once

#include "store/store.h"

/* Stores it as queued, with `regions` in deployment order, and fills in its id. */
void operations_insert(Store *store, Operation *operation, const GPtrArray *regions);
/* Changes the record and its row. The move must be legal. */
void operations_move(Store *store, Operation *operation, OperationStatus status,
                     const char *message);
void operations_set_engine(Store *store, Id operation_id, const char *engine_id);

Operation *operations_get(Store *store, const char *uuid);
/* Those of the set whose id starts with `prefix`; at most two. */
GPtrArray *operations_match(Store *store, Id set_id, const char *prefix);
/* Newest first. */
GPtrArray *operations_list(Store *store, Id set_id, ListFilter filter, Page page);
/* Oldest first. */
GPtrArray *operations_unfinished(Store *store, Id set_id);
/* The oldest unfinished earlier operation that shares an instance with this one, or NULL. */
Operation *operations_blocker(Store *store, const Operation *operation);

/* A RegionTally for each region, in deployment order. */
GPtrArray *operations_tallies(Store *store, Id operation_id);
