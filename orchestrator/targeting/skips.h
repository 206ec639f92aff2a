/* Which accounts get no job. Pure. */
#pragma once

#include "model/records.h"

/* Returns CAUSE_SUSPENDED, CAUSE_MISSING or, if `account` is NULL, CAUSE_DEPARTED. Returns NULL for
   an active account. */
const char *account_skip_cause(const Account *account);
