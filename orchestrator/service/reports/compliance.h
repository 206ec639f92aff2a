/* How each account stands, across the sets that the caller may see. It checks nothing: it reports
   what the last deployments and drift checks recorded. */
#pragma once

#include "service/call.h"

/* Returns the schema's Report. */
json_t *compliance_report(Call *call, const SetRef *ref, GError **error);
/* Returns the schema's AccountReport. */
json_t *compliance_account(Call *call, const char *account_id, GError **error);
