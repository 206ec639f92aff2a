#include "workers/executors/nomad/api.h"

#include "support/bounds.h"
#include "support/text.h"

enum {
    TIMEOUT_SECONDS = 30,
    FORBIDDEN = 403
};

typedef struct {
    const NomadSettings *settings;
    void (*done)(const NomadReply *reply, void *data);
    void *data;
    GError *unsent;
} Exchange;

/* The token is read for each call, so that it can be rotated. Returns "" if none is configured. */
static char *read_token(const NomadSettings *settings, GError **error)
{
    if (!settings->token_env && !settings->token_file)
        return g_strdup("");
    g_autofree char *token = settings->token_env
                                 ? g_strdup(g_getenv(settings->token_env))
                                 : text_read_file(settings->token_file, KIB(16), error);
    if (*error)
        return NULL;
    if (!token || !g_regex_match_simple("^[!-~]+$", g_strstrip(token), 0, 0))
        return fail_null(error, ERR_INVALID, "%s does not hold a token",
                         settings->token_env ? settings->token_env : settings->token_file);
    return g_steal_pointer(&token);
}

static char *describe_trouble(const NomadSettings *settings, const HttpReply *reply, char *text)
{
    if (reply->failure)
        return g_strdup_printf("Nomad cannot be reached at %s: %s.", settings->address,
                               reply->failure->message);
    if (reply->status == FORBIDDEN)
        return g_strdup("Nomad denies the request. Its ACL token, from nomad.token_file or "
                        "nomad.token_env, needs submit-job, dispatch-job and read-job.");
    if (reply->status / 100 == 2)
        return NULL;
    text_truncate(g_strstrip(g_strdelimit(text, "\n\t", ' ')), MAX_LABEL_BYTES);
    return g_strdup_printf("Nomad answers %ld: %s", reply->status, text);
}

static void on_reply(const HttpReply *reply, void *data)
{
    g_autofree Exchange *exchange = data;
    gsize size = 0;
    const char *bytes = g_bytes_get_data(reply->body, &size);
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    g_autoptr(json_t) json = json_decode(text, 0, "", NULL);
    g_autofree char *trouble = describe_trouble(exchange->settings, reply, text);
    exchange->done(&(NomadReply){reply->failure ? 0 : reply->status, text, json, trouble},
                   exchange->data);
}

static void on_unsent(void *data)
{
    g_autofree Exchange *exchange = data;
    g_autoptr(GError) error = exchange->unsent;
    g_autofree char *trouble = g_strdup_printf("Nomad's ACL token is missing: %s.", error->message);
    exchange->done(&(NomadReply){.text = "", .trouble = trouble}, exchange->data);
}

void nomad_send(EventLoop *loop, const NomadSettings *settings, const NomadCall *call,
                void (*done)(const NomadReply *reply, void *data), void *data)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){settings, done, data, NULL};
    g_autofree char *token = read_token(settings, &exchange->unsent);
    if (!token) {
        event_loop_post(loop, 0, on_unsent, exchange);
        return;
    }
    g_autoptr(json_t) headers = json_pack("{ss ss*}", "Content-Type", "application/json",
                                          "X-Nomad-Token", *token ? token : NULL);
    g_autoptr(json_t) parameters = call->query ? json_copy((json_t *)call->query) : json_object();
    json_put_text(parameters, "namespace", settings->namespace);
    json_put_text(parameters, "region", settings->region);
    g_autofree char *query = http_encode_query(parameters);
    g_autofree char *name = g_uri_escape_string(call->name, NULL, FALSE);
    g_autofree char *url =
        g_strdup_printf("%s/v1/%s/%s%s%s?%s", settings->address, call->kind, name,
                        call->rest ? "/" : "", call->rest ? call->rest : "", query);
    g_autofree char *body = call->body ? json_encode(call->body, JSON_COMPACT) : NULL;
    HttpCall http = {call->method,
                     url,
                     headers,
                     body,
                     settings->ca_file,
                     MAX_CLOUD_REPLY_BYTES,
                     TIMEOUT_SECONDS,
                     .proxy = "",
                     .certificate_file = settings->certificate_file,
                     .key_file = settings->key_file};
    event_loop_send(loop, &http, on_reply, exchange);
}
