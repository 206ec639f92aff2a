#include "workers/schema_cache/front/relay.h"

#include "support/bounds.h"
#include "support/list.h"
#include "workers/schema_cache/front/grpc.h"
#include "workers/schema_cache/front/schema_reply.h"

typedef struct {
    Method method;
    Http2Stream *tofu;
    Http2Stream *provider;
    bool responding; /* tofu has been sent the response's headers */
} Call;

struct Relay {
    Http2 *tofu;
    Http2 *provider;
    const Schemas *schemas;
    ProviderUse *use;
    GPtrArray *calls; /* those that the provider has yet to finish */
};

static void call_free(Call *call)
{
    http2_stream_release(call->tofu);
    http2_stream_release(call->provider);
    g_free(call);
}

Relay *relay_new(Http2 *tofu, Http2 *provider, const Schemas *schemas, ProviderUse *use)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){tofu, provider, schemas, use, list_new(call_free)};
    return relay;
}

/* A process that is left in the middle of a call is not handed on. */
static void note_unfinished_calls(Relay *relay)
{
    FOR_EACH (const Call, call, relay->calls)
        if (call->method != METHOD_PLUMBING)
            relay->use->used = true;
}

void relay_free(Relay *relay)
{
    note_unfinished_calls(relay);
    g_ptr_array_unref(relay->calls);
    g_free(relay);
}

/* Returns false if `reply` is NULL or malformed. */
static bool answer_with_schema(const Relay *relay, Http2Stream *stream, Method method,
                               GBytes *reply)
{
    GHashTable *names = relay->schemas->names;
    if (!reply)
        return false;
    g_autoptr(GBytes) cut = names ? schema_reply_cut(method, reply, names) : g_bytes_ref(reply);
    if (cut)
        grpc_answer(stream, cut);
    return cut != NULL;
}

static bool answer_shutdown(Relay *relay, Http2Stream *stream)
{
    note_unfinished_calls(relay);
    relay->use->shut_down = true;
    if (relay->use->used)
        return false;
    g_autoptr(GBytes) empty = g_bytes_new(NULL, 0);
    grpc_answer(stream, empty);
    return true;
}

static bool answer_alone(Relay *relay, Http2Stream *stream, Method method)
{
    switch (method) {
    case METHOD_SCHEMA:
        return answer_with_schema(relay, stream, method, relay->schemas->schema);
    case METHOD_IDENTITIES:
        return answer_with_schema(relay, stream, method, relay->schemas->identities);
    case METHOD_SHUTDOWN:
        return answer_shutdown(relay, stream);
    default:
        return false;
    }
}

/* Takes ownership of `stream`. */
static void begin_call(Relay *relay, Http2Stream *stream)
{
    Method method = plugin_method(http2_header(stream->received.headers, ":path"));
    if (answer_alone(relay, stream, method)) {
        http2_stream_release(stream);
        return;
    }
    relay->use->needed |= method != METHOD_PLUMBING;
    relay->use->used |= method == METHOD_OTHER;
    Call *call = g_new(Call, 1);
    *call = (Call){method, stream, http2_request(relay->provider, stream->received.headers), false};
    g_ptr_array_add(relay->calls, call);
}

static void pass_body(Http2Stream *from, Http2Stream *to)
{
    Http2Message *message = &from->received;
    http2_send(to, message->body->data, message->body->len);
    g_byte_array_set_size(message->body, 0);
    if (message->ended)
        http2_end(to, message->trailers);
}

static void pass_response(const Relay *relay, Call *call)
{
    const Http2Message *response = &call->provider->received;
    if (!response->headers)
        return;
    if ((call->method == METHOD_SCHEMA || call->method == METHOD_IDENTITIES) && !call->responding) {
        if (!response->ended && response->body->len <= MAX_SCHEMA_BYTES)
            return;
        g_autoptr(GBytes) reply = grpc_reply(response);
        if (answer_with_schema(relay, call->tofu, call->method, reply))
            return;
    }
    /* gRPC sends an error that has no reply as one block of headers, which must stay one. */
    if (!call->responding)
        http2_respond(call->tofu, response->headers,
                      response->ended && !response->trailers && response->body->len == 0);
    call->responding = true;
    pass_body(call->provider, call->tofu);
}

/* Returns whether the call goes on. */
static bool advance_call(Relay *relay, Call *call)
{
    pass_body(call->tofu, call->provider);
    pass_response(relay, call);
    bool answered = call->provider->received.ended;
    if (!answered && !call->provider->closed && !call->tofu->closed)
        return true;
    if (!answered) {
        http2_reset(call->tofu, call->provider->reset_code);
        relay->use->used |= call->method != METHOD_PLUMBING;
    }
    http2_reset(call->provider, HTTP2_CANCEL);
    return false;
}

void relay_advance(Relay *relay)
{
    for (Http2Stream *stream = NULL; (stream = http2_accept(relay->tofu));)
        begin_call(relay, stream);
    for (guint i = 0; i < relay->calls->len;)
        if (advance_call(relay, relay->calls->pdata[i]))
            i++;
        else
            g_ptr_array_remove_index(relay->calls, i);
}

void relay_fail(Relay *relay, const char *reason)
{
    FOR_EACH (const Call, call, relay->calls)
        grpc_fail(call->tofu, reason);
}
