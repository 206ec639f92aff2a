/* The regions in which an account may have a project. */
#pragma once

#include "store/store.h"

/* Records the region. Only an account's newest MAX_PROJECT_REGIONS are kept. */
void projects_note(Store *store, Place place);
/* Returns the regions in which the account has a stack or a stored template, sorted. */
GPtrArray *projects_in_use(Store *store, const char *account_id);
GPtrArray *projects_noted(Store *store, const char *account_id);
