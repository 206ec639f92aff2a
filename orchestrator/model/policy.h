/* What a key or user may do. Patterns take * for any run of characters, in any letter case. */
#pragma once

#include "model/records.h"

bool policy_pattern_matches(const char *pattern, const char *action);
/* A deny wins over any allow, and the default is to deny. */
bool policy_check(const Credential *credential, const char *action, GError **error);

/* "key:ACCESS_KEY" or "user:NAME". */
char *credential_label(const Credential *credential);
