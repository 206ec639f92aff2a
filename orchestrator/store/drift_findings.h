/* What happened at a place after a drift check's task found drift there. Each function returns an
   operation's uuid, or NULL. */
#pragma once

#include "store/store.h"

/* Finds the first deployment whose job ended with that status. */
char *drift_findings_next_job(Store *store, Id set_id, const Task *finding, TaskStatus status);
/* Finds the first check that found nothing, if no deployment had succeeded before it. */
char *drift_findings_next_clean_check(Store *store, Id set_id, const Task *finding);
