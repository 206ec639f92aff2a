#include "workers/executors/nomad/worker/link.h"

#include "support/http_client.h"
#include "workers/executors/nomad/protocol.h"
#include "workers/job_wire.h"

#include <poll.h>

enum {
    SLOW_CALL_SECONDS = 600,
    FIRST_PAUSE_MILLISECONDS = 100,
    LONGEST_PAUSE_MILLISECONDS = 5000,
    TOO_MANY_REQUESTS = 429
};

json_t *link_call(const json_t *link, const char *verb, const json_t *body, int timeout_seconds,
                  GError **error)
{
    const char *server = json_text(link, "url");
    g_autofree char *url = g_strconcat(server, WORKER_ROUTES, verb, NULL);
    g_autofree char *payload = body ? json_encode(body, JSON_COMPACT) : g_strdup("");
    g_autoptr(json_t) headers =
        json_pack("{ss ss ss}", "Content-Type", "application/json", WORKER_TOKEN_HEADER,
                  json_text(link, "token"), WORKER_KEY_HEADER, json_text(link, "key"));
    /* The environment's proxy is meant for the cloud, so calls to the server do not use it. */
    HttpCall call = {"POST",
                     url,
                     headers,
                     payload,
                     json_text(link, "ca_file"),
                     MAX_JOB_WIRE_BYTES,
                     timeout_seconds,
                     .proxy = ""};
    g_autoptr(GError) problem = NULL;
    g_autoptr(HttpReply) reply = http_call(&call, &problem);
    if (!reply)
        return fail_null(error, ERR_UNAVAILABLE, "cannot reach the server at %s: %s", server,
                         problem->message);
    gsize size = 0;
    const char *data = g_bytes_get_data(reply->body, &size);
    g_autofree char *text = g_strndup(size ? data : "", size);
    g_autoptr(json_t) answer = job_wire_decode(text, "", NULL);
    if (reply->status / 100 == 2 && json_is_object(answer))
        return g_steal_pointer(&answer);
    /* Only an error from Stackfan itself is final. One from a proxy is retried. */
    const char *message = json_text(answer, "error_code") ? json_text(answer, "error_msg") : NULL;
    bool final = message && reply->status / 100 == 4 && reply->status != TOO_MANY_REQUESTS;
    return fail_null(error, final ? ERR_DENIED : ERR_UNAVAILABLE, "%s answers %ld: %s", server,
                     reply->status, message ? message : "that is not Stackfan");
}

json_t *link_call_with_retries(const json_t *link, const char *verb, const json_t *body,
                               RetryLimit retry_limit, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)retry_limit.seconds * G_USEC_PER_SEC;
    for (int pause = FIRST_PAUSE_MILLISECONDS;;
         pause = MIN(2 * pause, LONGEST_PAUSE_MILLISECONDS)) {
        g_autoptr(GError) problem = NULL;
        json_t *answer = link_call(link, verb, body, SLOW_CALL_SECONDS, &problem);
        if (answer)
            return answer;
        /* The wait is random, so that a server that comes back does not get every worker at once.
         */
        struct pollfd watched = {retry_limit.cancel_fd, POLLIN, 0};
        if (error_kind(problem) != ERR_UNAVAILABLE || g_get_monotonic_time() >= deadline ||
            poll(&watched, 1, g_random_int_range(pause / 2, pause)) > 0) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
    }
}
