#include "server/http.h"

#include "api/log.h"
#include "server/authentication.h"
#include "server/connections.h"
#include "server/gateway.h"
#include "service/reports/metrics.h"
#include "service/views/answers.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/text.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <sys/eventfd.h>

#define DOWNLOADS "/stackfan/v1/downloads/"

typedef struct addrinfo Addresses;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, freeaddrinfo)

struct Http {
    Gateway gateway;
    struct MHD_Daemon *daemon;
    Connections *connections;
    char *url;
    char *certificate;
    char *key;
    gint busy; /* atomic */
};

typedef struct {
    char *path; /* as on the wire, which the signature covers */
    const char *query;
    json_t *headers; /* NULL until the headers have arrived */
    GString *body;
    size_t received;
    size_t limit;
    bool counted;
    bool has_asked_for_slot;
    bool has_slot;
} Incoming;

static Connection *tracked(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void *begin_request(void *unused G_GNUC_UNUSED, const char *uri,
                           struct MHD_Connection *connection)
{
    connection_await_request(tracked(connection));
    Incoming *incoming = g_new(Incoming, 1);
    *incoming = (Incoming){.path = g_strdup(uri), .body = g_string_new(NULL)};
    char *mark = strchrnul(incoming->path, '?');
    incoming->query = *mark ? mark + 1 : mark;
    *mark = '\0';
    return incoming;
}

static void end_request(void *data, struct MHD_Connection *connection, void **context,
                        enum MHD_RequestTerminationCode reason)
{
    Http *http = data;
    if (reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        connection_await_request(tracked(connection));
    Incoming *incoming = g_steal_pointer(context);
    if (!incoming)
        return;
    g_atomic_int_add(&http->busy, -(int)incoming->counted);
    g_free(incoming->path);
    json_decref(incoming->headers);
    g_string_free(incoming->body, TRUE);
    g_free(incoming);
}

static enum MHD_Result add_header(void *headers, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                  const char *name, const char *value)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    json_put_text(headers, lower, value);
    return MHD_YES;
}

static char *address_of(struct MHD_Connection *connection)
{
    char host[NI_MAXHOST] = "";
    const struct sockaddr *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    getnameinfo(
        peer, peer->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
        host, sizeof host, NULL, 0, NI_NUMERICHOST);
    return g_strdup(g_str_has_prefix(host, "::ffff:") ? host + strlen("::ffff:") : host);
}

/* The library closes the socket only after it has reported the end. */
static void on_connection(void *data, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    const Http *http = data;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_clear_pointer(context, connection_remove);
        return;
    }
    g_autofree char *address = address_of(connection);
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *context = connections_add(http->connections, fd, address);
}

static struct MHD_Response *encode(const json_t *answer, size_t *length)
{
    json_t *body = json_field(answer, "body");
    g_autoptr(json_t) headers = json_incref(json_field(body, ANSWER_HEADERS));
    json_object_del(body, ANSWER_HEADERS);
    gint64 status = json_int(answer, "status");
    bool is_json = !json_field(body, ANSWER_CONTENT) && status != MHD_HTTP_NO_CONTENT &&
                   status != MHD_HTTP_TEMPORARY_REDIRECT;
    gsize size = 0;
    g_autofree char *data =
        is_json ? json_encode(body, JSON_COMPACT)
                : (char *)g_base64_decode(json_text_or(body, ANSWER_CONTENT, ""), &size);
    *length = is_json ? strlen(data) : size;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(*length, data, MHD_RESPMEM_MUST_COPY);
    if (is_json)
        MHD_add_response_header(response, "Content-Type", "application/json");
    JSON_EACH_FIELD (name, value, headers)
        MHD_add_response_header(response, name, json_string_value(value));
    if (!json_field(headers, "Content-Security-Policy"))
        MHD_add_response_header(response, "Content-Security-Policy",
                                "default-src 'none'; frame-ancestors 'none'");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    return response;
}

static bool check_size(const Incoming *incoming, GError **error)
{
    if (incoming->received <= incoming->limit)
        return true;
    if (incoming->limit == MAX_ANONYMOUS_BODY_BYTES)
        return fail(error, ERR_UNAUTHENTICATED,
                    "a body over %zu bytes needs a valid access key or token", incoming->limit);
    return fail(error, ERR_BODY_TOO_BIG,
                "the body is larger than the limit of %zu MiB (server.max_body_mib)",
                incoming->limit / MIB(1));
}

static enum MHD_Result respond(Http *http, struct MHD_Connection *connection, const char *method,
                               Incoming *incoming)
{
    if (!incoming->has_asked_for_slot)
        incoming->has_slot = connection_admit(tracked(connection));
    if (!connection_begin_handling(tracked(connection)))
        return MHD_NO;
    gint64 start = g_get_monotonic_time();
    incoming->counted = true;
    g_atomic_int_inc(&http->busy);
    g_autofree char *address = address_of(connection);
    WireRequest wire = {method,
                        incoming->path,
                        incoming->query,
                        incoming->headers,
                        incoming->body->str,
                        incoming->body->len};
    g_autoptr(GError) oversize = NULL;
    check_size(incoming, &oversize);
    g_autoptr(json_t) answer = incoming->has_slot || g_str_equal(incoming->path, "/healthz")
                                   ? gateway_answer(&http->gateway, &wire, address, oversize)
                                   : gateway_refuse_connection();
    int status = (int)json_int(answer, "status");
    g_autofree char *request_id = g_uuid_string_random();
    size_t length = 0;
    struct MHD_Response *response = encode(answer, &length);
    if (!incoming->has_slot)
        MHD_add_response_header(response, "Connection", "close");
    connection_begin_answer(tracked(connection), length);
    MHD_add_response_header(response, "X-Request-Id", request_id);
    enum MHD_Result queued = MHD_queue_response(connection, (unsigned)status, response);
    MHD_destroy_response(response);

    gint64 elapsed = g_get_monotonic_time() - start;
    metrics_count_request(status, elapsed);
    json_t *fields = json_pack(
        "{ss si sI ss ss* ss* ss*}", "request_id", request_id, "status", status, "milliseconds",
        (json_int_t)elapsed / 1000, "source", address, "principal", json_text(answer, "principal"),
        "client_request_id", json_text(incoming->headers, "client-request-id"), "error_code",
        json_text(json_field(answer, "body"), "error_code"));
    json_put_text(fields, "method", method);
    json_put_text(fields, "path",
                  g_str_has_prefix(incoming->path, DOWNLOADS) ? DOWNLOADS TEXT_MASK
                                                              : incoming->path);
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        json_put_text(fields, "error", json_text(json_field(answer, "body"), "error_msg"));
    log_event("request", fields);
    return queued;
}

/* Reads the headers. Returns false if the declared body is too large even to read and drop. */
static bool admit(const Http *http, struct MHD_Connection *connection, Incoming *incoming)
{
    const Home *home = http->gateway.home;
    incoming->headers = json_object();
    MHD_get_connection_values(connection, MHD_HEADER_KIND, add_header, incoming->headers);
    guint64 declared =
        g_ascii_strtoull(json_text_or(incoming->headers, "content-length", "0"), NULL, 10);
    bool may_be_large =
        declared > MAX_ANONYMOUS_BODY_BYTES || json_field(incoming->headers, "transfer-encoding");
    incoming->has_slot = may_be_large && connection_admit(tracked(connection));
    bool is_upload = incoming->has_slot && authentication_is_plausible(home, incoming->headers);
    incoming->limit = is_upload ? MIB(home->config->server.max_body_mib) : MAX_ANONYMOUS_BODY_BYTES;
    /* Anyone can send a small body slowly, so that needs a slot only once it is whole. */
    incoming->has_asked_for_slot = is_upload || (may_be_large && !incoming->has_slot);
    if (!incoming->has_asked_for_slot)
        connection_await_request(tracked(connection));
    /* A client that is still sending would miss the refusal, so a moderate excess is read and
     * dropped. */
    if (declared <= 2 * MIB(home->config->server.max_body_mib))
        return true;
    incoming->received = declared;
    return false;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection,
                                  const char *url G_GNUC_UNUSED, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *upload,
                                  size_t *size, void **context)
{
    Http *http = data;
    Incoming *incoming = *context;
    if (!incoming->headers)
        return admit(http, connection, incoming) ? MHD_YES
                                                 : respond(http, connection, method, incoming);
    if (*size == 0)
        return respond(http, connection, method, incoming);
    incoming->received += *size;
    if (incoming->received <= incoming->limit) {
        g_string_append_len(incoming->body, upload, (gssize)*size);
        connection_note_received(tracked(connection), *size);
    }
    *size = 0;
    return incoming->received <= 2 * MIB(http->gateway.home->config->server.max_body_mib) ? MHD_YES
                                                                                          : MHD_NO;
}

/* Returns the listening socket, and sets *host to the host part of `listen_on`. */
static int open_listener(const char *listen_on, char **host, GError **error)
{
    const char *colon = strrchr(listen_on, ':');
    *host = g_strndup(listen_on, colon ? (gsize)(colon - listen_on) : 0);
    g_autofree char *name = g_strstrip(g_strdelimit(g_strdup(*host), "[]", ' '));
    g_autoptr(Addresses) found = NULL;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    if (!colon || !*name ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, NULL, NULL) ||
        getaddrinfo(name, colon + 1, &hints, &found) != 0) {
        error_set(error, ERR_INVALID,
                  "cannot listen on '%s'; give HOST:PORT, such as 127.0.0.1:7440", listen_on);
        return -1;
    }
    const int on = 1;
    g_auto(Fd) fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return g_steal_fd(&fd);
    error_set(error, ERR_INVALID, "cannot listen on %s: %s; choose another with --listen",
              listen_on, g_strerror(errno));
    return -1;
}

static bool load_tls(Http *http, const ServerSettings *settings, GError **error)
{
    if (!settings->tls_certificate != !settings->tls_key)
        return fail(error, ERR_INVALID,
                    "TLS needs both server.tls_certificate and server.tls_key in config.yaml");
    return !settings->tls_key ||
           ((http->certificate =
                 text_read_file(settings->tls_certificate, MAX_CONFIG_BYTES, error)) &&
            (http->key = text_read_file(settings->tls_key, MAX_CONFIG_BYTES, error)));
}

static bool start_daemon(Http *http, const char *listen_on, GError **error)
{
    const ServerSettings *settings = &http->gateway.home->config->server;
    g_autofree char *host = NULL;
    int fd = load_tls(http, settings, error) ? open_listener(listen_on, &host, error) : -1;
    if (fd < 0)
        return false;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        /* The library refuses in silence, so its limit leaves room for those that are closing. */
        {MHD_OPTION_CONNECTION_LIMIT, settings->max_connections + 2 * MAX_SLOTLESS_CONNECTIONS,
         NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, settings->idle_timeout, NULL},
        {http->key ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, http->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, http->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD |
                     MHD_USE_POLL | MHD_USE_ITC | (http->key ? MHD_USE_TLS : 0);
    http->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, http, MHD_OPTION_ARRAY, options,
        MHD_OPTION_URI_LOG_CALLBACK, begin_request, NULL, MHD_OPTION_NOTIFY_COMPLETED, end_request,
        http, MHD_OPTION_NOTIFY_CONNECTION, on_connection, http, MHD_OPTION_END);
    if (!http->daemon)
        return http->key ? fail(error, ERR_INVALID,
                                "%s and %s are not a PEM certificate and its unencrypted key",
                                settings->tls_certificate, settings->tls_key)
                         : fail(error, ERR_INTERNAL, "cannot start the HTTP server");
    http->url = g_strdup_printf("%s://%s:%u", http->key ? "https" : "http", host,
                                MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return true;
}

Http *http_start(Home *home, const char *listen, GError **error)
{
    int rate = home->config->server.rate_limit;
    Http *http = g_new0(Http, 1);
    http->gateway = (Gateway){home, rate_limiter_new(rate, 2 * rate), eventfd(0, EFD_CLOEXEC)};
    http->connections =
        connections_new(home->config->server.max_connections, home->config->server.idle_timeout);
    if (start_daemon(http, listen, error))
        return http;
    http_stop(http);
    return NULL;
}

const char *http_url(const Http *http)
{
    return http->url;
}

bool http_is_busy(Http *http)
{
    return g_atomic_int_get(&http->busy) > 0;
}

void http_stop(Http *http)
{
    eventfd_write(http->gateway.closing_fd, 1);
    g_clear_pointer(&http->daemon, MHD_stop_daemon);
    connections_free(http->connections);
    fd_close(&http->gateway.closing_fd);
    rate_limiter_free(http->gateway.limiter);
    g_free(http->url);
    g_free(http->certificate);
    g_free(http->key);
    g_free(http);
}
