/* Deletes the parts of a set's history that nothing needs any more. */
#pragma once

#include "model/retention.h"
#include "store/store.h"

/* Row ids are reused, so the caller must hold the set's lock: no other request may have read the
   set's inputs or revisions. Auto-deploy's deletions since `cap_start` are kept, for max_destroy.
 */

/* Trims a small set, in the caller's transaction. Returns false if the set is large. */
bool retention_apply_if_small(Store *store, Id set_id, const Retention *retention,
                              gint64 cap_start);
/* Trims a large set, in transactions of its own. That reads every instance, so it does so only when
   the operations since the last time have been many, or have had many tasks. */
void retention_apply_in_pages(Store *store, Id set_id, const Retention *retention,
                              gint64 cap_start);
