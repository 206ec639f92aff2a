#include "api/metrics.h"

#include "store/statistics.h"

#include <stdatomic.h>

enum {
    STATUS_LIMIT = 600
};

static atomic_long requests[STATUS_LIMIT];
static atomic_long request_microseconds;

void metrics_count_request(int status, gint64 microseconds)
{
    requests[status]++;
    request_microseconds += microseconds;
}

static void describe(GString *text, const char *name, const char *type, const char *help)
{
    g_string_append_printf(text, "# HELP stackfan_%s %s\n# TYPE stackfan_%s %s\n", name, help, name,
                           type);
}

static void add_gauge(GString *text, const char *name, const char *help, int value)
{
    describe(text, name, "gauge", help);
    g_string_append_printf(text, "stackfan_%s %d\n", name, value);
}

char *metrics_text(Store *store)
{
    GString *text = g_string_new(NULL);
    describe(text, "http_requests_total", "counter", "HTTP requests answered.");
    for (int status = 0; status < STATUS_LIMIT; status++)
        if (requests[status])
            g_string_append_printf(text, "stackfan_http_requests_total{status=\"%d\"} %ld\n",
                                   status, (long)requests[status]);
    describe(text, "http_request_seconds_total", "counter", "Time spent answering them.");
    g_string_append_printf(text, "stackfan_http_request_seconds_total %.6f\n",
                           (double)request_microseconds / G_USEC_PER_SEC);
    add_gauge(text, "stack_sets", "Stack sets.", statistics_sets(store));
    add_gauge(text, "operations_unfinished", "Operations that are queued or running.",
              statistics_unfinished_operations(store));
    add_gauge(text, "jobs_running", "Jobs that are running.", statistics_running_tasks(store));
    int instances[INSTANCE_INOPERABLE + 1] = {0};
    statistics_instances(store, instances);
    describe(text, "instances", "gauge", "Stack instances.");
    for (InstanceStatus status = 0; INSTANCE_STATUS_NAMES[status]; status++)
        g_string_append_printf(text, "stackfan_instances{status=\"%s\"} %d\n",
                               INSTANCE_STATUS_NAMES[status], instances[status]);
    return g_string_free(text, FALSE);
}
