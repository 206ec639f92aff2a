/* How each account stands, across the sets that the caller may see. It checks nothing: it reports
   what the last deployments and drift checks recorded. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    const char *marker; /* only accounts whose ids sort after it are reported */
    int limit;          /* of accounts; 0 for all */
} ReportRequest;

/* Returns the schema's Report. Only its last page has the sets and their holds. */
json_t *compliance_report(Call *call, const ReportRequest *request, GError **error);
/* Returns the schema's AccountReport. */
json_t *compliance_account(Call *call, const char *account_id, GError **error);
