/* Prometheus metrics. They name no set, account or caller, and so need no login. */
#pragma once

#include "service/call.h"

/* Thread-safe. */
void metrics_count_request(int status, gint64 microseconds);
json_t *metrics_show(Call *call, GError **error);
