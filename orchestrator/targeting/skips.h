/* Which accounts get no job. Pure. */
#pragma once

#include "model/records.h"

/* CAUSE_SUSPENDED, CAUSE_MISSING or CAUSE_DEPARTED (`account` is NULL), or NULL for an active
 * account. */
const char *account_skip_cause(const Account *account);
