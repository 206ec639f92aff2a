/* A grant, or the view of a key or user, in words. */
#pragma once

#include "support/json.h"

/* Its roles, and then the patterns that it allows. */
char *grant_allowed_text(const json_t *grant);
/* Such as "sets app-*; OUs /dev". Empty if it has no limits. */
char *grant_limits_text(const json_t *grant);
