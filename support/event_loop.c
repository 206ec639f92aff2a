#include "support/event_loop.h"

#include "support/http_transfer.h"
#include "support/lock.h"

enum {
    LONGEST_SLEEP_MILLISECONDS = 60000,
    KEPT_CONNECTIONS = 1024
};

typedef struct {
    gint64 due;
    guint64 order;
    void (*run)(void *data);
    void *data;
} Timer;

typedef struct {
    void (*done)(const HttpReply *reply, void *data);
    void *data;
} Exchange;

struct EventLoop {
    CURLM *multi;
    GHashTable *transfers;
    int expected;

    GMutex lock; /* guards what follows */
    GThread *thread;
    GSequence *timers;
    guint64 posted;
    bool stopping;
};

EventLoop *event_loop_new(void)
{
    EventLoop *loop = g_new0(EventLoop, 1);
    loop->transfers = g_hash_table_new(NULL, NULL);
    loop->timers = g_sequence_new(g_free);
    g_mutex_init(&loop->lock);
    return loop;
}

bool event_loop_is_stopping(EventLoop *loop)
{
    LOCK_BLOCK(&loop->lock);
    return loop->stopping;
}

void event_loop_expect(EventLoop *loop, int change)
{
    loop->expected += change;
}

/* Returns the milliseconds until the next timer, or -1 if none. Moves a due timer into *due. */
static int next_timer(EventLoop *loop, gint64 now, Timer *due)
{
    LOCK_BLOCK(&loop->lock);
    if (g_sequence_is_empty(loop->timers))
        return -1;
    GSequenceIter *first = g_sequence_get_begin_iter(loop->timers);
    const Timer *timer = g_sequence_get(first);
    /* CLAMP evaluates its argument more than once, so the clock is read before it. */
    gint64 left = (timer->due - g_get_monotonic_time() + 999) / 1000;
    if (!loop->stopping && timer->due > now)
        return (int)CLAMP(left, 1, LONGEST_SLEEP_MILLISECONDS);
    *due = *timer;
    g_sequence_remove(first);
    return 0;
}

static void complete(EventLoop *loop, CURL *transfer, CURLcode code)
{
    g_autofree Exchange *exchange = http_transfer_owner(transfer);
    g_hash_table_remove(loop->transfers, transfer);
    curl_multi_remove_handle(loop->multi, transfer);
    g_autoptr(HttpReply) reply = http_transfer_finish(transfer, code);
    exchange->done(reply, exchange->data);
}

static void advance_transfers(EventLoop *loop, bool stopping)
{
    if (stopping) {
        g_autoptr(GList) transfers = g_hash_table_get_keys(loop->transfers);
        for (GList *item = transfers; item; item = item->next)
            complete(loop, item->data, CURLE_ABORTED_BY_CALLBACK);
        return;
    }
    int count = 0;
    curl_multi_perform(loop->multi, &count);
    for (CURLMsg *message = NULL; (message = curl_multi_info_read(loop->multi, &count));)
        complete(loop, message->easy_handle, message->data.result);
}

static void *run_loop(void *data)
{
    EventLoop *loop = data;
    for (;;) {
        bool stopping = event_loop_is_stopping(loop);
        advance_transfers(loop, stopping);
        gint64 now = g_get_monotonic_time();
        Timer timer = {0};
        int pause = 0;
        while ((pause = next_timer(loop, now, &timer)) == 0)
            timer.run(timer.data);
        if (stopping && g_hash_table_size(loop->transfers) > 0)
            continue;
        if (stopping && loop->expected == 0)
            return NULL;
        curl_multi_poll(loop->multi, NULL, 0, pause < 0 ? LONGEST_SLEEP_MILLISECONDS : pause, NULL);
    }
}

static int compare_timers(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    const Timer *a = left;
    const Timer *b = right;
    return a->due < b->due || (a->due == b->due && a->order < b->order) ? -1 : 1;
}

void event_loop_post(EventLoop *loop, int delay_milliseconds, void (*run)(void *data), void *data)
{
    LOCK_BLOCK(&loop->lock);
    Timer timer = {g_get_monotonic_time() + (gint64)delay_milliseconds * 1000, loop->posted++, run,
                   data};
    g_sequence_insert_sorted(loop->timers, g_memdup2(&timer, sizeof timer), compare_timers, NULL);
    if (!loop->multi) {
        loop->multi = curl_multi_init();
        curl_multi_setopt(loop->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
        loop->thread = g_thread_new("sf-cloud", run_loop, loop);
    } else if (loop->thread != g_thread_self()) {
        curl_multi_wakeup(loop->multi);
    }
}

void event_loop_send(EventLoop *loop, const HttpCall *call,
                     void (*done)(const HttpReply *reply, void *data), void *data)
{
    CURL *transfer = http_transfer_new(call, g_memdup2(&(Exchange){done, data}, sizeof(Exchange)));
    g_hash_table_add(loop->transfers, transfer);
    curl_multi_add_handle(loop->multi, transfer);
}

void event_loop_stop(EventLoop *loop)
{
    g_mutex_lock(&loop->lock);
    loop->stopping = true;
    GThread *thread = loop->thread;
    g_mutex_unlock(&loop->lock);
    if (thread) {
        curl_multi_wakeup(loop->multi);
        g_thread_join(thread);
    }
}

void event_loop_free(EventLoop *loop)
{
    curl_multi_cleanup(loop->multi);
    g_hash_table_unref(loop->transfers);
    g_sequence_free(loop->timers);
    g_mutex_clear(&loop->lock);
    g_free(loop);
}
