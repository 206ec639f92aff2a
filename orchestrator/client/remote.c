#include "client/remote.h"

#include "accounts/signing.h"
#include "support/bounds.h"
#include "support/http_client.h"

#include <string.h>

enum {
    ANSWER_TIMEOUT_SECONDS = 35 * 60,
    MAX_REPEATS = 120
};

struct Remote {
    char *endpoint;
    const char *access_key;
    const char *secret_key;
    bool has_answered;
};

Remote *remote_new(const char *endpoint, GError **error)
{
    g_autoptr(HttpUrl) url = http_url_parse(endpoint);
    if (!url || !g_str_equal(url->path, "/") || strpbrk(endpoint, "?#"))
        return fail_null(
            error, ERR_INVALID,
            "the endpoint must be a URL with no path, such as https://stackfan.example.com:7440");
    Remote remote = {NULL, g_getenv("STACKFAN_ACCESS_KEY"), g_getenv("STACKFAN_SECRET_KEY"), false};
    if (!remote.access_key || !remote.secret_key ||
        !g_regex_match_simple("^\\w+$", remote.access_key, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail_null(error, ERR_INVALID,
                         "an endpoint needs STACKFAN_ACCESS_KEY and STACKFAN_SECRET_KEY; 'stackfan "
                         "key create' on the server makes a pair");
    remote.endpoint = g_strndup(endpoint, strlen(endpoint) - g_str_has_suffix(endpoint, "/"));
    return g_memdup2(&remote, sizeof remote);
}

void remote_free(Remote *remote)
{
    g_free(remote->endpoint);
    g_free(remote);
}

static HttpReply *send_signed(const Remote *remote, const json_t *request, GError **error)
{
    g_autofree char *query = http_encode_query(json_field(request, "query"));
    g_autofree char *body =
        json_field(request, "body") ? json_encode(json_field(request, "body"), JSON_COMPACT) : NULL;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, SIGNING_DATE_FORMAT);
    g_autoptr(json_t) headers =
        json_pack("{ss ss ss}", "host", strstr(remote->endpoint, "//") + 2, "content-type",
                  "application/json", SIGNING_DATE_HEADER, date);
    json_object_update(headers, json_field(request, "headers"));
    WireRequest wire = {
        json_text(request, "method"), json_text(request, "path"), query, headers, body,
        body ? strlen(body) : 0};
    g_autofree char *authorization = signing_sign(&wire, remote->access_key, remote->secret_key);
    json_put_text(headers, "authorization", authorization);
    /* The server then masks every secret, even those that this key sent through RFS's routes. */
    json_put_text(headers, "user-agent", "stackfan/" STACKFAN_VERSION);
    g_autofree char *url = g_strconcat(remote->endpoint, wire.path, *query ? "?" : "", query, NULL);
    HttpCall call = {wire.method,
                     url,
                     headers,
                     body,
                     .ca_file = g_getenv("STACKFAN_CA_FILE"),
                     .max_bytes = MAX_MESSAGE_BYTES,
                     .timeout_seconds = ANSWER_TIMEOUT_SECONDS};
    return http_call(&call, error);
}

static json_t *decode(const Remote *remote, const HttpReply *reply, GError **error)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(reply->body, &size);
    g_autoptr(json_t) body = size ? json_parse(data, size, JSON_ALLOW_NUL) : json_object();
    if (!json_is_object(body) || (reply->status >= 300 && !json_text(body, "error_code")))
        return fail_null(error, ERR_INTERNAL,
                         "%s answered %ld, and not as Stackfan does; check the endpoint",
                         remote->endpoint, reply->status);
    return json_pack("{si sO}", "status", (int)reply->status, "body", body);
}

json_t *remote_exchange(Remote *remote, const json_t *request, GError **error)
{
    for (int retries = 0;; retries++) {
        g_autoptr(GError) problem = NULL;
        g_autoptr(HttpReply) reply = send_signed(remote, request, &problem);
        remote->has_answered |= reply != NULL;
        if (reply && (reply->status != 429 || retries == MAX_REPEATS))
            return decode(remote, reply, error);
        if (!reply && (!remote->has_answered || retries == MAX_REPEATS))
            return fail_null(error, ERR_INTERNAL, "cannot reach %s: %s", remote->endpoint,
                             problem->message);
        g_usleep(G_USEC_PER_SEC);
    }
}
