#include "service/reports/metrics.h"

#include "engine/engine.h"
#include "engine/notifications.h"
#include "home/replica/replica.h"
#include "service/reports/set_counts.h"
#include "service/views/answers.h"
#include "store/outbox.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "store/statistics.h"
#include "support/clock.h"
#include "support/list.h"
#include "support/lock.h"

#include <stdatomic.h>

enum {
    STATUS_LIMIT = 600,
    SLOW_COUNT_MICROSECONDS = 250000,
    REUSE_FACTOR = 20,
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

/* 0 if there is no such time. */
static int seconds_since(gint64 time)
{
    gint64 seconds = time ? (now_ms() - time) / 1000 : 0;
    return (int)CLAMP(seconds, 0, G_MAXINT);
}

/* It ignores notifications for a webhook that is no longer configured. */
static int longest_notification_wait(const Home *home, Store *store)
{
    int longest = 0;
    FOR_EACH (const Webhook, webhook, home->config->webhooks) {
        g_autoptr(OutboxEntry) entry = outbox_first(store, webhook->url);
        int wait = entry ? seconds_since(entry->create_time) : 0;
        longest = MAX(longest, wait);
    }
    return longest;
}

/* What deploy/prometheus/alerts.yml watches, besides the instances' statuses. */
static void add_troubles(GString *text, const Home *home, Store *store)
{
    add_gauge(text, "database_failing", "1 while the database cannot be written.",
              home->engine && !engine_check(home->engine, NULL));
    add_gauge(text, "disk_low", "1 while too little of the disk is free for a job to start.",
              !disk_check(&home->config->disk, NULL));
    if (home->replica)
        add_gauge(text, "replica_lag_seconds",
                  "How long ago the continuous copy was last known to be up to date.",
                  replica_lag_seconds(home->replica));

    add_gauge(text, "operations_awaiting_approval",
              "Operations that wait for approval or at a gate.",
              statistics_operations_awaiting_approval(store));
    add_gauge(text, "schedules_failing", "Schedules whose last run could not start, or failed.",
              statistics_failing_schedules(store));
    add_gauge(text, "schedule_delay_seconds", "How long the most overdue schedule has been due.",
              seconds_since(statistics_next_schedule_time(store)));
    add_gauge(text, "notification_delay_seconds",
              "How long the oldest undelivered notification has waited.",
              longest_notification_wait(home, store));
    const DirectorySettings *directory = &home->config->cloud.directory;
    int overdue = seconds_since(statistics_organization_time(store)) - directory->refresh;
    add_gauge(text, "directory_delay_seconds",
              "How long a reading of the directory has been due. Always 0 for a file.",
              directory->kind == SOURCE_FILE ? 0 : MAX(overdue, 0));
}

static FactCounts count_facts(Call *call)
{
    FactCounts counts = {0};
    store_begin_read(call->store);
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(GPtrArray) sets = sets_all(call->store);
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(SetCounts) of_set = set_counts_borrow(call, set);
        fact_counts_merge(&counts, &of_set->totals.facts);
    }
    return counts;
}

/* Anyone may ask, and counting may read every instance. So a slow count is used again for a while,
   which keeps counting to a small share of one core. */
static FactCounts recent_facts(Call *call)
{
    static GMutex lock;
    static FactCounts counts;
    static gint64 good_until;
    LOCK_BLOCK(&lock);
    gint64 start = g_get_monotonic_time();
    if (start < good_until)
        return counts;
    counts = count_facts(call);
    gint64 took = g_get_monotonic_time() - start;
    good_until = took > SLOW_COUNT_MICROSECONDS ? start + took * REUSE_FACTOR : 0;
    return counts;
}

static void add_facts(GString *text, Call *call)
{
    FactCounts counts = recent_facts(call);
    describe(text, "instance_facts", "gauge",
             "Instances of sets that have a state. One can have several.");
    for (InstanceState state = 0; state < STATE_COUNT; state++)
        g_string_append_printf(text, "stackfan_instance_facts{fact=\"%s\"} %d\n",
                               INSTANCE_STATE_NAMES[state], counts.states[state]);
    add_gauge(text, "instances_drifted", "Instances whose last drift check found drift.",
              counts.states[STATE_DRIFTED]);
    add_gauge(text, "instances_never_checked", "Deployed instances that have had no drift check.",
              counts.never_checked);
    add_gauge(text, "drift_check_age_seconds",
              "The age of the oldest of the instances' last successful drift checks.",
              seconds_since(counts.oldest_check));
}

static char *metrics_text(Call *call)
{
    const Home *home = call->home;
    Store *store = call->store;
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
    add_troubles(text, home, store);
    add_facts(text, call);
    return g_string_free(text, FALSE);
}

json_t *metrics_show(Call *call, GError **error G_GNUC_UNUSED)
{
    g_autofree char *text = metrics_text(call);
    return answer_content(text, strlen(text), "text/plain; version=0.0.4");
}
