/* Prometheus metrics. They name no set, account or caller, and so need no login. */
#pragma once

#include "home/home.h"

/* Thread-safe. */
void metrics_count_request(int status, gint64 microseconds);
char *metrics_text(const Home *home, Store *store);
