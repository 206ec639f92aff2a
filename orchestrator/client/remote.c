#include "client/remote.h"

#include "accounts/signing.h"
#include "api/errors.h"
#include "client/logins.h"
#include "support/bounds.h"
#include "support/clock.h"
#include "support/http_client.h"
#include "support/list.h"

#include <string.h>

enum {
    ANSWER_TIMEOUT_SECONDS = 35 * 60,
    MAX_REPEATS = 120
};

struct Remote {
    char *endpoint;
    const char *access_key;
    const char *secret_key;
    char *id_token;
    char *token; /* NULL until a request needs it */
    bool has_answered;
};

/* A CI system gives a secret that is not defined as an empty variable. */
static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

Remote *remote_new(const char *endpoint, GError **error)
{
    g_autoptr(HttpUrl) url = http_url_parse(endpoint);
    if (!url || !g_str_equal(url->path, "/") || strpbrk(endpoint, "?#"))
        return fail_null(
            error, ERR_INVALID,
            "the endpoint must be a URL with no path, such as https://stackfan.example.com:7440");
    const char *id_token = variable("STACKFAN_ID_TOKEN");
    Remote remote = {NULL, variable("STACKFAN_ACCESS_KEY"), variable("STACKFAN_SECRET_KEY"),
                     .id_token = NULL};
    if ((remote.access_key || remote.secret_key) &&
        (!remote.access_key || !remote.secret_key ||
         !g_regex_match_simple("^\\w+$", remote.access_key, G_REGEX_DOLLAR_ENDONLY, 0)))
        return fail_null(error, ERR_INVALID,
                         "an endpoint needs STACKFAN_ACCESS_KEY and STACKFAN_SECRET_KEY; 'stackfan "
                         "key create' on the server makes a pair");
    remote.id_token = id_token ? g_strstrip(g_strdup(id_token)) : NULL;
    remote.endpoint = g_strndup(endpoint, strlen(endpoint) - g_str_has_suffix(endpoint, "/"));
    return g_memdup2(&remote, sizeof remote);
}

void remote_free(Remote *remote)
{
    g_free(remote->endpoint);
    g_free(remote->id_token);
    g_free(remote->token);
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
    g_autofree char *authorization =
        remote->access_key && !remote->token
            ? signing_sign(&wire, remote->access_key, remote->secret_key)
            : NULL;
    json_put_text(headers, "x-auth-token", remote->token);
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

static json_t *exchange(Remote *remote, const json_t *request, GError **error)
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

static bool check_answer(const json_t *answer, GError **error)
{
    if (answer && json_int(answer, "status") >= 400)
        api_error_from_json(json_field(answer, "body"), error);
    return answer && json_int(answer, "status") < 400;
}

static bool use_login(Remote *remote, const json_t *login, GError **error)
{
    const char *token = json_text_or(login, "token", "");
    if (!g_regex_match_simple("^\\w+$", token, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, ERR_INTERNAL, "%s sent no token; check the endpoint", remote->endpoint);
    string_replace(&remote->token, token);
    return true;
}

/* The server takes an ID token only once, so the commands of a job share what the first one got. */
static bool sign_on_as_pipeline(Remote *remote, GError **error)
{
    g_auto(Fd) lock = logins_lock(error);
    g_autoptr(json_t) kept = lock >= 0 ? logins_read(remote->endpoint, remote->id_token) : NULL;
    if (lock < 0 || kept)
        return kept && use_login(remote, kept, error);
    g_autoptr(json_t) request =
        json_pack("{ss ss s{}}", "method", "POST", "path", SIGN_ON_PATH "/id-token", "body");
    json_put_text(json_field(request, "body"), "id_token", remote->id_token);
    g_autoptr(json_t) answer = exchange(remote, request, error);
    if (!check_answer(answer, error)) {
        g_prefix_error(error, "STACKFAN_ID_TOKEN: ");
        return false;
    }
    const json_t *login = json_field(answer, "body");
    return use_login(remote, login, error) &&
           logins_save(remote->endpoint, remote->id_token, login, error);
}

static bool find_caller(Remote *remote, GError **error)
{
    if (remote->access_key || remote->token)
        return true;
    if (remote->id_token)
        return sign_on_as_pipeline(remote, error);
    g_autoptr(json_t) login = logins_read(remote->endpoint, NULL);
    if (!login)
        return fail(error, ERR_INVALID,
                    "an endpoint needs STACKFAN_ACCESS_KEY and STACKFAN_SECRET_KEY, "
                    "STACKFAN_ID_TOKEN, or a login; run 'stackfan login --endpoint %s', or make a "
                    "pair with 'stackfan key create' on the server",
                    remote->endpoint);
    return clock_parse(json_text(login, "expire_time")) > now_ms()
               ? use_login(remote, login, error)
               : fail(error, ERR_UNAUTHENTICATED,
                      "the login has expired; run 'stackfan login --endpoint %s'",
                      remote->endpoint);
}

json_t *remote_exchange(Remote *remote, const json_t *request, GError **error)
{
    return g_str_has_prefix(json_text(request, "path"), SIGN_ON_PATH) || find_caller(remote, error)
               ? exchange(remote, request, error)
               : NULL;
}

bool remote_keep_login(Remote *remote, const json_t *login, GError **error)
{
    g_auto(Fd) lock = logins_lock(error);
    return lock >= 0 && use_login(remote, login, error) &&
           logins_save(remote->endpoint, NULL, login, error);
}

/* The file stays until the server has answered, so that the token can still be revoked later. */
bool remote_log_out(Remote *remote, char **principal, GError **error)
{
    g_autoptr(json_t) login = logins_read(remote->endpoint, remote->id_token);
    if (!login)
        return true;
    string_replace(&remote->token, json_text(login, "token"));
    g_autoptr(json_t) request =
        json_pack("{ss ss s{ss}}", "method", "DELETE", "path", "/v3/auth/tokens", "headers",
                  "x-subject-token", remote->token);
    g_autoptr(json_t) answer = exchange(remote, request, error);
    if (json_int(answer, "status") != 401 && !check_answer(answer, error))
        return false;
    logins_remove(remote->endpoint, remote->id_token);
    *principal = g_strdup(json_text_or(login, "principal", ""));
    return true;
}
