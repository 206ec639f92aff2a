#include "workers/executors/nomad/worker/lease.h"

#include "support/files.h"
#include "workers/executors/nomad/protocol.h"
#include "workers/executors/nomad/worker/link.h"

#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

enum {
    LONGEST_PAUSE_MILLISECONDS = 5000
};

struct Lease {
    LeaseTerms terms;
    GThread *thread;
    Fd closing;
    Fd called_off;
    int state;     /* atomic */
    GString *sent; /* the log as the server has it */
};

static void call_off(Lease *lease, LeaseState state)
{
    g_atomic_int_compare_and_exchange(&lease->state, LEASE_HELD, state);
    eventfd_write(lease->called_off, 1);
    lease->terms.executor->cancel(lease->terms.executor, lease->terms.attempt_id);
}

static gsize character_start(const char *text, gsize offset)
{
    while (offset > 0 && (text[offset] & 0xC0) == 0x80)
        offset--;
    return offset;
}

/* Returns the log from where it differs from what was sent, since its last line can change. */
static json_t *next_log_part(Lease *lease)
{
    const LeaseTerms *terms = &lease->terms;
    g_autofree char *own = terms->executor->live_log(terms->executor, terms->attempt_id);
    g_autofree char *log = g_strconcat(terms->heading, own, NULL);
    gsize same = 0;
    while (log[same] && log[same] == lease->sent->str[same])
        same++;
    same = character_start(log, same);
    log[character_start(log, MIN(strlen(log), same + LOG_PART_BYTES))] = '\0';
    g_string_append(g_string_truncate(lease->sent, same), log + same);
    json_t *part = json_pack("{sI}", "log_offset", (json_int_t)same);
    json_put_text(part, "log", log + same);
    return part;
}

static void renew(Lease *lease)
{
    LeaseTerms *terms = &lease->terms;
    g_autoptr(json_t) part = next_log_part(lease);
    g_autoptr(GError) error = NULL;
    gint64 asked = g_get_monotonic_time();
    g_autoptr(json_t) answer =
        link_call(terms->link, "lease", part, MAX(terms->seconds / CALLS_PER_LEASE, 1), &error);
    g_string_truncate(lease->sent, (gsize)(answer ? json_int(answer, "log_length")
                                                  : json_int(part, "log_offset")));
    if (answer)
        terms->granted = asked;
    if (json_flag(answer, "stop"))
        call_off(lease, LEASE_STOPPED);
    if (error &&
        (error_kind(error) != ERR_UNAVAILABLE ||
         g_get_monotonic_time() - terms->granted >= (gint64)terms->seconds * G_USEC_PER_SEC))
        call_off(lease, LEASE_FORFEITED);
}

/* Renewals continue while tofu stops, so that the server waits for the state. */
static void *keep(void *data)
{
    Lease *lease = data;
    const LeaseTerms *terms = &lease->terms;
    int pause = MIN(terms->seconds * 1000 / RENEWALS_PER_LEASE, LONGEST_PAUSE_MILLISECONDS);
    for (int signal_fd = terms->signal_fd;;) {
        struct pollfd watched[] = {{lease->closing, POLLIN, 0}, {signal_fd, POLLIN, 0}};
        poll(watched, G_N_ELEMENTS(watched), pause);
        if (watched[0].revents)
            return NULL;
        if (watched[1].revents) {
            signal_fd = -1;
            call_off(lease, LEASE_EVICTED);
        }
        renew(lease);
    }
}

Lease *lease_start(LeaseTerms terms)
{
    Lease *lease = g_new(Lease, 1);
    *lease = (Lease){terms, .closing = eventfd(0, EFD_CLOEXEC),
                     .called_off = eventfd(0, EFD_CLOEXEC), .sent = g_string_new(NULL)};
    lease->thread = g_thread_new("sf-lease", keep, lease);
    return lease;
}

void lease_free(Lease *lease)
{
    eventfd_write(lease->closing, 1);
    g_thread_join(lease->thread);
    fd_close(&lease->closing);
    fd_close(&lease->called_off);
    g_string_free(lease->sent, TRUE);
    g_free(lease);
}

LeaseState lease_state(Lease *lease)
{
    return g_atomic_int_get(&lease->state);
}

int lease_cancel_fd(const Lease *lease)
{
    return lease->called_off;
}
