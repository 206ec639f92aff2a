#include "server/connections.h"

#include "api/log.h"
#include "support/bounds.h"
#include "support/lock.h"

#include <sys/socket.h>

enum {
    ADDRESS_SHARE = 4,
    SLOTLESS_SECONDS = 5,
    /* The HTTP library closes silent connections at the timeout itself, which needs no log line. */
    TIMEOUT_MARGIN_SECONDS = 2,
    /* A shorter lag is the network's, and costs no transfer its slot. */
    USUAL_LAG_MICROSECONDS = 250000,
};

typedef enum {
    AWAITING_REQUEST,
    TRANSFERRING,
    HANDLING,
    CLOSED,
} Activity;

struct Connection {
    Connections *owner;
    GList link;
    int fd;
    char *address;
    bool has_slot;
    Activity activity;
    bool was_displaced;
    gint64 slotless_since;
    gint64 due; /* the client lags from this time on */
};

struct Connections {
    int limit;
    int timeout;
    GThread *timer;
    GMutex lock; /* guards the rest, and every connection */
    GCond stop;
    bool stopping;
    GQueue all; /* oldest first */
};

static void cut_off(Connection *connection, const char *reason)
{
    connection->activity = CLOSED;
    connection->has_slot = false;
    log_event("connection_closed",
              json_pack("{ss ss}", "source", connection->address, "reason", reason));
    shutdown(connection->fd, SHUT_RDWR);
}

/* Returns whichever of the two should give up its slot first. `chosen` may be NULL. */
static Connection *choose_laggard(Connection *chosen, Connection *other, gint64 now)
{
    bool lags = other->activity == AWAITING_REQUEST ||
                (other->activity == TRANSFERRING && now - other->due >= USUAL_LAG_MICROSECONDS);
    return lags && (!chosen || other->due < chosen->due) ? other : chosen;
}

/* One that awaits a request stays open, since its client may be sending it just now. */
static void displace(Connection *connection, gint64 now)
{
    connection->has_slot = false;
    connection->was_displaced = true;
    connection->slotless_since = now;
    if (connection->activity == TRANSFERRING)
        cut_off(connection, "displaced");
}

static bool take_slot(Connection *connection, bool may_displace)
{
    if (connection->has_slot || connection->activity == CLOSED)
        return connection->has_slot;
    const Connections *connections = connection->owner;
    gint64 now = g_get_monotonic_time();
    int taken = 0;
    int taken_by_address = 0;
    Connection *laggard = NULL;
    Connection *laggard_of_address = NULL;
    for (GList *link = connections->all.head; link; link = link->next) {
        Connection *other = link->data;
        if (!other->has_slot)
            continue;
        taken++;
        laggard = choose_laggard(laggard, other, now);
        if (!g_str_equal(other->address, connection->address))
            continue;
        taken_by_address++;
        laggard_of_address = choose_laggard(laggard_of_address, other, now);
    }
    bool has_its_share = taken_by_address >= MAX(connections->limit / ADDRESS_SHARE, 1);
    if (has_its_share || taken >= connections->limit) {
        Connection *victim = has_its_share ? laggard_of_address : laggard;
        if (!victim || !may_displace)
            return false;
        displace(victim, now);
    }
    connection->has_slot = true;
    return true;
}

static void limit_slotless(Connections *connections)
{
    int count = 0;
    Connection *oldest = NULL;
    for (GList *link = connections->all.head; link; link = link->next) {
        Connection *connection = link->data;
        if (connection->has_slot || connection->activity == CLOSED)
            continue;
        count++;
        if (connection->activity != HANDLING &&
            (!oldest || connection->slotless_since < oldest->slotless_since))
            oldest = connection;
    }
    if (oldest && count > MAX_SLOTLESS_CONNECTIONS)
        cut_off(oldest, "too_many");
}

static void check_deadline(Connection *connection, gint64 now)
{
    if (connection->activity == HANDLING || connection->activity == CLOSED)
        return;
    gint64 allowed = (gint64)(connection->owner->timeout + TIMEOUT_MARGIN_SECONDS) * G_USEC_PER_SEC;
    if (now - connection->due > allowed)
        cut_off(connection, "too_slow");
    else if (!take_slot(connection, false) &&
             now - connection->slotless_since > (gint64)SLOTLESS_SECONDS * G_USEC_PER_SEC)
        cut_off(connection, connection->was_displaced ? "displaced" : "too_many");
}

static void *watch_deadlines(void *data)
{
    Connections *connections = data;
    LOCK_BLOCK(&connections->lock);
    while (!connections->stopping) {
        gint64 now = g_get_monotonic_time();
        for (GList *link = connections->all.head; link; link = link->next)
            check_deadline(link->data, now);
        g_cond_wait_until(&connections->stop, &connections->lock, now + G_USEC_PER_SEC);
    }
    return NULL;
}

Connections *connections_new(int limit, int timeout)
{
    Connections *connections = g_new(Connections, 1);
    *connections = (Connections){.limit = limit, .timeout = timeout};
    g_mutex_init(&connections->lock);
    g_cond_init(&connections->stop);
    connections->timer = g_thread_new("connections", watch_deadlines, connections);
    return connections;
}

void connections_free(Connections *connections)
{
    g_mutex_lock(&connections->lock);
    connections->stopping = true;
    g_cond_signal(&connections->stop);
    g_mutex_unlock(&connections->lock);
    g_thread_join(connections->timer);
    g_cond_clear(&connections->stop);
    g_mutex_clear(&connections->lock);
    g_free(connections);
}

Connection *connections_add(Connections *connections, int fd, const char *address)
{
    gint64 now = g_get_monotonic_time();
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){connections,       {.data = connection},  fd,
                               g_strdup(address), .slotless_since = now, .due = now};
    LOCK_BLOCK(&connections->lock);
    g_queue_push_tail_link(&connections->all, &connection->link);
    if (!take_slot(connection, false))
        limit_slotless(connections);
    return connection;
}

void connection_remove(Connection *connection)
{
    LOCK_BLOCK(&connection->owner->lock);
    g_queue_unlink(&connection->owner->all, &connection->link);
    g_free(connection->address);
    g_free(connection);
}

static gint64 time_for(size_t bytes)
{
    return (gint64)(bytes * G_USEC_PER_SEC / MIN_TRANSFER_BYTES_A_SECOND);
}

static bool begin(Connection *connection, Activity activity, size_t bytes)
{
    LOCK_BLOCK(&connection->owner->lock);
    if (connection->activity == CLOSED)
        return false;
    connection->activity = activity;
    connection->due = g_get_monotonic_time() + time_for(bytes);
    return true;
}

void connection_await_request(Connection *connection)
{
    begin(connection, AWAITING_REQUEST, 0);
}

bool connection_admit(Connection *connection)
{
    begin(connection, TRANSFERRING, 0);
    LOCK_BLOCK(&connection->owner->lock);
    connection->slotless_since = g_get_monotonic_time();
    return take_slot(connection, true);
}

void connection_note_received(Connection *connection, size_t bytes)
{
    LOCK_BLOCK(&connection->owner->lock);
    connection->due += time_for(bytes);
}

bool connection_begin_handling(Connection *connection)
{
    return begin(connection, HANDLING, 0);
}

void connection_begin_answer(Connection *connection, size_t bytes)
{
    begin(connection, TRANSFERRING, bytes);
}
