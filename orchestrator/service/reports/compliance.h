/* How each account stands, across the sets that the caller may see. It checks nothing: it reports
   what the last deployments and drift checks recorded. */
#pragma once

#include "service/call.h"

/* {"accounts": [{"stack_domain_id", "account_name", "ou_path", "account_status", "compliant",
   "counts", "instances": [{"stack_set_name", "region", "state", "revision",
   "drift_check_time"}]}]}. */
json_t *compliance_report(Call *call, const SetRef *ref, GError **error);
/* The name of its state in the report. */
const char *compliance_state(const StackSet *set, const Instance *instance);
