#include "workers/executors/nomad/cluster.h"

#include "support/clock.h"
#include "support/list.h"
#include "support/lock.h"
#include "workers/executors/nomad/api.h"
#include "workers/executors/nomad/diagnosis.h"
#include "workers/executors/nomad/job_spec.h"

#include <string.h>

enum {
    MAX_CALLS = 8,
    LONGEST_PAUSE_SECONDS = 30,
    EXIT_SECONDS = 2, /* time for a worker to exit by itself after delivering its result */
    NOT_FOUND = 404
};

typedef enum {
    NEXT_DISPATCH,
    NEXT_ALLOCATIONS,
    NEXT_EVALUATIONS,
    NEXT_ERRORS,
    NEXT_PURGE, /* purging frees the idempotency token for another dispatch */
} Next;

typedef struct {
    Cluster *cluster;
    char *attempt_id;
    json_t *request;
    char *child; /* the dispatched job's id */
    json_t *dead_allocation;
    char *obstacle;
    Next next;
    gint64 due;
    int looks;      /* polls since the dispatch */
    int failures;   /* workers that failed before claiming the attempt */
    bool idle;      /* at the last poll, the job had no allocation and no open evaluation */
    bool inherited; /* the job may be an earlier process's, whose settings could block it */
    bool busy;      /* a call is under way */
    bool taken;
    bool forgotten;
    bool purges; /* purge the Nomad job once the attempt is forgotten */
} Placement;

struct Cluster {
    EventLoop *loop;
    const NomadSettings *settings;
    json_t *spec;

    GMutex lock;      /* guards what follows, and the placements */
    GQueue queue;     /* oldest first */
    GHashTable *live; /* attempt id -> Placement, until it is forgotten */
    int calls;
    bool registered;
    bool registering;
    char *trouble; /* an error that affects the whole cluster, or NULL */
    gint64 paused_until;
};

static void placement_free(Placement *placement)
{
    g_free(placement->attempt_id);
    g_free(placement->child);
    g_free(placement->obstacle);
    json_decref(placement->request);
    json_decref(placement->dead_allocation);
    g_free(placement);
}

Cluster *cluster_new(EventLoop *loop, const NomadSettings *settings, int stop_grace)
{
    Cluster *cluster = g_new(Cluster, 1);
    *cluster = (Cluster){loop, settings, job_spec_new(settings, stop_grace), .live = index_new()};
    g_mutex_init(&cluster->lock);
    return cluster;
}

void cluster_free(Cluster *cluster)
{
    g_hash_table_unref(cluster->live);
    g_queue_clear_full(&cluster->queue, (GDestroyNotify)placement_free);
    json_decref(cluster->spec);
    g_free(cluster->trouble);
    g_mutex_clear(&cluster->lock);
    g_free(cluster);
}

static gint64 after_doubling_pause(int count)
{
    return deadline_in(MIN(1 << MIN(count, 8), LONGEST_PAUSE_SECONDS));
}

static void advance(void *cluster)
{
    cluster_advance(cluster);
}

/* After any error the registered job may be gone from Nomad, so it is looked up again. */
static void note_trouble(Cluster *cluster, const char *trouble)
{
    string_replace(&cluster->trouble, trouble);
    cluster->registered = cluster->registering = false;
    cluster->paused_until = deadline_in(1);
}

static void on_registered(const NomadReply *reply, void *data)
{
    Cluster *cluster = data;
    LOCK_BLOCK(&cluster->lock);
    cluster->registered = true;
    cluster->registering = false;
    if (reply->trouble)
        note_trouble(cluster, reply->trouble);
    event_loop_post(cluster->loop, 0, advance, cluster);
}

static void on_looked_up(const NomadReply *reply, void *data)
{
    Cluster *cluster = data;
    NomadCall call = {"POST", "job", cluster->settings->job, .body = cluster->spec};
    if (reply->status == NOT_FOUND || job_spec_supersedes(cluster->spec, reply->json))
        nomad_send(cluster->loop, cluster->settings, &call, on_registered, cluster);
    else
        on_registered(reply, cluster);
}

static void look_again(Placement *placement)
{
    placement->next = NEXT_ALLOCATIONS;
    placement->due = after_doubling_pause(placement->looks++);
}

static void read_allocations(Placement *placement, const json_t *allocations)
{
    if (json_array_size(allocations) == 0) {
        placement->next = NEXT_EVALUATIONS;
    } else if (diagnosis_is_pending(allocations)) {
        /* A worker's failure remains the reported obstacle until another worker calls. */
        if (!placement->failures)
            string_replace(&placement->obstacle, NULL);
        look_again(placement);
    } else {
        json_decref(placement->dead_allocation);
        placement->dead_allocation = json_incref(json_array_get(allocations, 0));
        placement->next = NEXT_ERRORS;
    }
}

static void read_evaluations(Placement *placement, const json_t *evaluations)
{
    static const char *const open[] = {"pending", "blocked", NULL};
    g_autofree char *obstacle = diagnosis_of_placement(evaluations);
    if (obstacle)
        string_replace(&placement->obstacle, obstacle);
    bool is_open = false;
    JSON_EACH (evaluation, evaluations)
        is_open |= g_strv_contains(open, json_text_or(evaluation, "Status", ""));
    look_again(placement);
    /* With no open evaluation, the job was just placed or was stopped. The next poll tells. */
    if (!is_open && placement->idle)
        placement->next = NEXT_PURGE;
    placement->idle = !is_open;
    if (obstacle && placement->inherited) {
        placement->next = NEXT_PURGE;
        placement->due = 0;
    }
}

static void read_reply(Placement *placement, const NomadReply *reply)
{
    switch (placement->next) {
    case NEXT_DISPATCH:
        string_replace(&placement->child, json_text_or(reply->json, "DispatchedJobID", "?"));
        placement->looks = 0;
        placement->idle = false;
        look_again(placement);
        break;
    case NEXT_ALLOCATIONS:
        read_allocations(placement, reply->json);
        break;
    case NEXT_EVALUATIONS:
        read_evaluations(placement, reply->json);
        break;
    case NEXT_ERRORS:
        g_free(placement->obstacle);
        placement->obstacle =
            diagnosis_of_allocation(placement->dead_allocation, reply->trouble ? "" : reply->text);
        placement->next = NEXT_PURGE;
        break;
    case NEXT_PURGE:
        string_replace(&placement->child, NULL);
        placement->inherited = false;
        placement->next = NEXT_DISPATCH;
        placement->due = after_doubling_pause(placement->failures++);
        break;
    }
}

static void on_reply(const NomadReply *reply, void *data)
{
    Placement *placement = data;
    Cluster *cluster = placement->cluster;
    LOCK_BLOCK(&cluster->lock);
    cluster->calls--;
    placement->busy = false;
    /* These calls may fail: logs are optional, and Nomad collects unpurged jobs in time. */
    bool optional =
        placement->next == NEXT_ERRORS ||
        (placement->next == NEXT_PURGE && (placement->forgotten || reply->status == NOT_FOUND));
    if (reply->trouble && !optional)
        note_trouble(cluster, reply->trouble);
    else
        read_reply(placement, reply);
    if (!reply->trouble)
        string_replace(&cluster->trouble, NULL);
    event_loop_post(cluster->loop, 0, advance, cluster);
}

static void send_next(Placement *placement)
{
    Cluster *cluster = placement->cluster;
    g_autoptr(json_t) query = NULL;
    NomadCall call = {"GET", "job", .name = placement->child};
    if (placement->next == NEXT_DISPATCH) {
        query = json_pack("{ss}", "idempotency_token", placement->attempt_id);
        call = (NomadCall){"POST", "job", cluster->settings->job, "dispatch",
                           .body = placement->request};
    } else if (placement->next == NEXT_ERRORS) {
        query = json_pack("{ss ss ss ss ss}", "task", WORKER_TASK, "type", "stderr", "plain",
                          "true", "origin", "end", "offset", "2000");
        call.kind = "client/fs/logs";
        call.name = json_text_or(placement->dead_allocation, "ID", "?");
    } else if (placement->next == NEXT_PURGE) {
        query = json_pack("{ss}", "purge", "true");
        call.method = "DELETE";
    } else {
        call.rest = placement->next == NEXT_ALLOCATIONS ? "allocations" : "evaluations";
    }
    call.query = query;
    placement->busy = true;
    cluster->calls++;
    nomad_send(cluster->loop, cluster->settings, &call, on_reply, placement);
}

static void start_call(Placement *placement)
{
    Cluster *cluster = placement->cluster;
    if (placement->forgotten)
        placement->next = NEXT_PURGE;
    if (placement->next != NEXT_DISPATCH || cluster->registered) {
        send_next(placement);
    } else if (!cluster->registering) {
        cluster->registering = true;
        NomadCall call = {"GET", "job", .name = cluster->settings->job};
        nomad_send(cluster->loop, cluster->settings, &call, on_looked_up, cluster);
    }
}

void cluster_advance(Cluster *cluster)
{
    LOCK_BLOCK(&cluster->lock);
    gint64 now = g_get_monotonic_time();
    if (now < cluster->paused_until || event_loop_is_stopping(cluster->loop))
        return;
    for (GList *link = cluster->queue.head, *following = NULL; link && cluster->calls < MAX_CALLS;
         link = following) {
        following = link->next;
        Placement *placement = link->data;
        if (placement->busy)
            continue;
        if (placement->forgotten && (!placement->child || !placement->purges)) {
            g_queue_delete_link(&cluster->queue, link);
            placement_free(placement);
        } else if (placement->due <= now && (placement->forgotten || !placement->taken)) {
            start_call(placement);
        }
    }
}

void cluster_place(Cluster *cluster, const char *attempt_id, const json_t *ticket, bool inherited)
{
    g_autofree char *text = json_encode(ticket, JSON_COMPACT);
    g_autofree char *payload = g_base64_encode((const guchar *)text, strlen(text));
    Placement *placement = g_new(Placement, 1);
    *placement = (Placement){
        cluster, g_strdup(attempt_id), .inherited = inherited,
        .request = json_pack("{ss s{ss}}", "Payload", payload, "Meta", "attempt", attempt_id)};
    LOCK_BLOCK(&cluster->lock);
    g_queue_push_tail(&cluster->queue, placement);
    g_hash_table_insert(cluster->live, placement->attempt_id, placement);
    event_loop_post(cluster->loop, 0, advance, cluster);
}

void cluster_stop_watching(Cluster *cluster, const char *attempt_id)
{
    LOCK_BLOCK(&cluster->lock);
    Placement *placement = g_hash_table_lookup(cluster->live, attempt_id);
    if (placement)
        placement->taken = true;
}

void cluster_forget(Cluster *cluster, const char *attempt_id, bool purge)
{
    LOCK_BLOCK(&cluster->lock);
    Placement *placement = g_hash_table_lookup(cluster->live, attempt_id);
    if (!placement)
        return;
    g_hash_table_remove(cluster->live, attempt_id);
    placement->forgotten = true;
    placement->purges = purge;
    placement->due = deadline_in(placement->taken ? EXIT_SECONDS : 0);
}

char *cluster_obstacle(Cluster *cluster, const char *attempt_id)
{
    LOCK_BLOCK(&cluster->lock);
    const Placement *placement = g_hash_table_lookup(cluster->live, attempt_id);
    if (!placement || placement->taken)
        return NULL;
    return g_strdup(cluster->trouble ? cluster->trouble : placement->obstacle);
}
