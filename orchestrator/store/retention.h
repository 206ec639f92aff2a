/* Forgets a set's history, as far as nothing present rests on it. */
#pragma once

#include "store/store.h"

/* How many of the newest to keep; 0 keeps all. */
typedef struct {
    int operations; /* of each mode */
    int logs;       /* operations of each mode that keep their jobs' logs */
    int states;     /* of each stack */
    int revisions;  /* and as many earlier inputs of each stack */
    int plans;      /* seconds for which a preview can be approved */
} Retention;

/* Row ids are used again, so the caller must hold the set's lock: no other request may have read
   its inputs or revisions. Auto-deploy's deletions since `cap_start` stay, for its cap. */
void retention_apply(Store *store, Id set_id, const Retention *retention, gint64 cap_start);
