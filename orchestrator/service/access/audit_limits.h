/* Which of the audit log's entries a limited caller sees, and how much of each. */
#pragma once

#include "service/call.h"

/* A SieveTest. An entry shows if it is the caller's own, or is about one of its sets and not only
   about accounts that it lacks. */
bool audit_limits_show(Call *call, const StackSet *unused, const void *entry);
void audit_limits_trim(Call *call, const AuditEntry *entry, json_t *view);
