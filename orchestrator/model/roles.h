/* The ready-made roles. A grant stores only their names, so an action that is added to a role
   reaches the keys and users that have it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The patterns of a role's actions, which end with NULL; or NULL for an unknown role. */
const char *const *role_patterns(const char *role);
/* False for an unknown role. */
bool role_allows(const char *role, const char *action);
bool role_check_name(const char *role, GError **error);
