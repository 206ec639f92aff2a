/* Reading the audit log, and logging the requests that fail. */
#pragma once

#include "service/call.h"

typedef struct {
    ListOptions list;
    const char *account_id;
    const char *principal;
    const char *action; /* a pattern */
    const char *resource;
    const char *result;
    const char *since;
    const char *until;
    const char *operation_id;
} AuditRequest;

json_t *audit_service_list(Call *call, const AuditRequest *request, GError **error);
/* Logs every denial, and every failure of a request that `writes`. A write that succeeds is logged
 * as it commits. */
void audit_service_log_failure(const Home *home, AuditEntry *entry, ErrorKind kind,
                               const char *error_code, bool writes);
