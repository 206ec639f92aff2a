/* Deletes the parts of a set's history that nothing needs any more. */
#pragma once

#include "model/retention.h"
#include "store/store.h"

/* Row ids are reused, so the caller must hold the set's lock: no other request may have read the
   set's inputs or revisions. Auto-deploy's deletions since `cap_start` are kept, for
   max_destroy. */
void retention_apply(Store *store, Id set_id, const Retention *retention, gint64 cap_start);
