#include "home/notifier.h"

#include "store/audit.h"
#include "store/outbox.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "support/http_client.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

enum {
    POLL_MICROSECONDS = 250000,
    SEND_TIMEOUT_SECONDS = 10,
    LONGEST_RETRY_SECONDS = 900,
    LETTERS_A_ROUND = 100,
    KEPT_MILLISECONDS = 7 * 24 * 3600 * 1000,
};

struct Notifier {
    Store *store;
    const GPtrArray *webhooks;
    GThread *thread;
    GAsyncQueue *stop;
};

char *webhook_secret(const Webhook *webhook, GError **error)
{
    g_autofree char *secret = webhook->secret_file
                                  ? text_read_file(webhook->secret_file, MAX_CONFIG_BYTES, error)
                                  : g_strdup(g_getenv(webhook->secret_env));
    if (webhook->secret_file && !secret)
        return NULL;
    return secret && *g_strstrip(secret)
               ? g_steal_pointer(&secret)
               : fail_null(error, ERR_INVALID, "its secret is empty: set %s",
                           webhook->secret_file ? webhook->secret_file : webhook->secret_env);
}

/* The time is signed too, so that a receiver can refuse a replay. */
static bool post(const Webhook *webhook, const char *body, GError **error)
{
    g_autofree char *secret = webhook_secret(webhook, error);
    if (!secret)
        return false;
    g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, now_ms() / 1000);
    g_autofree char *text = g_strconcat(time, ".", body, NULL);
    g_autofree char *mac = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret,
                                                     strlen(secret), text, -1);
    g_autoptr(json_t) headers =
        json_pack("{ss ss ss so}", "Content-Type", "application/json", "User-Agent",
                  "stackfan/" STACKFAN_VERSION, "X-Stackfan-Timestamp", time,
                  "X-Stackfan-Signature", json_sprintf("sha256=%s", mac));
    HttpCall call = {"POST",
                     webhook->url,
                     headers,
                     body,
                     webhook->ca_file,
                     MIB(1),
                     .timeout_seconds = SEND_TIMEOUT_SECONDS};
    g_autoptr(HttpReply) reply = http_call(&call, error);
    return reply && (reply->status / 100 == 2 ||
                     fail(error, ERR_UNAVAILABLE, "it answered %ld", reply->status));
}

/* Drops a damaged notification, which would otherwise be refused for a week and block the rest. */
static bool drop_damaged(Store *store, const OutboxEntry *entry, char *damage)
{
    store_begin_write(store);
    outbox_remove(store, entry->id);
    audit_append(store, &(AuditEntry){.principal = "stackfan",
                                      .action = "stackfan:webhook:send",
                                      .resource = "outbox",
                                      .source = "notifier",
                                      .result = "failed",
                                      .note = damage});
    return store_commit(store, NULL);
}

/* Sends the webhook's oldest notification. Returns whether to go on to the next. */
static bool send_first(Store *store, const Webhook *webhook)
{
    DamageCatch catch = damage_catch(store);
    g_autoptr(OutboxEntry) entry = outbox_first(store, webhook->url);
    g_autofree char *damage = damage_caught(&catch);
    if (damage)
        return drop_damaged(store, entry, damage);
    gint64 wait = entry ? entry->next_time - now_ms() : 0;
    /* A longer wait means that the clock was set back. */
    if (!entry || (wait > 0 && wait <= (gint64)LONGEST_RETRY_SECONDS * 1000))
        return false;
    g_autoptr(GError) error = NULL;
    bool sent = post(webhook, entry->body, &error);
    store_begin_write(store);
    if (sent) {
        outbox_remove(store, entry->id);
    } else {
        int seconds = 1 << MIN(entry->attempts, 10);
        entry->attempts++;
        entry->next_time = now_ms() + (gint64)MIN(seconds, LONGEST_RETRY_SECONDS) * 1000;
        string_replace(&entry->last_error, error->message);
        outbox_postpone(store, entry);
    }
    outbox_remove_before(store, now_ms() - KEPT_MILLISECONDS);
    return store_commit(store, NULL) && sent;
}

static gpointer run(gpointer data)
{
    Notifier *notifier = data;
    for (bool last = false; !last;) {
        last = g_async_queue_timeout_pop(notifier->stop, POLL_MICROSECONDS) != NULL;
        store_forget_failure(notifier->store);
        FOR_EACH (const Webhook, webhook, notifier->webhooks)
            for (int i = 0; i < LETTERS_A_ROUND && send_first(notifier->store, webhook); i++)
                continue;
    }
    return NULL;
}

Notifier *notifier_start(Store *store, const GPtrArray *webhooks)
{
    Notifier *notifier = g_new(Notifier, 1);
    *notifier = (Notifier){store, webhooks, .stop = g_async_queue_new()};
    notifier->thread = g_thread_new("sf-notifier", run, notifier);
    return notifier;
}

void notifier_stop(Notifier *notifier)
{
    g_async_queue_push(notifier->stop, notifier);
    g_thread_join(notifier->thread);
    g_async_queue_unref(notifier->stop);
    store_close(notifier->store);
    g_free(notifier);
}
