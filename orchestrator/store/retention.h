/* Forgets a set's history, as far as nothing present rests on it. */
#pragma once

#include "model/retention.h"
#include "store/store.h"

/* Row ids are used again, so the caller must hold the set's lock: no other request may have read
   its inputs or revisions. Auto-deploy's deletions since `cap_start` stay, for its cap. */
void retention_apply(Store *store, Id set_id, const Retention *retention, gint64 cap_start);
