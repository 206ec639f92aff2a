#include "workers/schema_cache/front/grpc.h"

#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

/* A message follows a byte that says whether it is compressed, and four that give its size. */
enum {
    PREFIX_BYTES = 5
};

static GPtrArray *headers_of(const char *const *texts)
{
    GPtrArray *headers = strings_new();
    for (; *texts; texts++)
        strings_add(headers, *texts);
    return headers;
}

static void send_message(Http2Stream *stream, const guint8 *data, size_t size)
{
    guint8 prefix[PREFIX_BYTES] = {0};
    guint32 length = GUINT32_TO_BE((guint32)size);
    memcpy(prefix + 1, &length, sizeof length);
    http2_send(stream, prefix, sizeof prefix);
    http2_send(stream, data, size);
}

Http2Stream *grpc_call(Http2 *connection, const char *path)
{
    g_autoptr(GPtrArray) headers = headers_of(
        (const char *[]){":method", "POST", ":scheme", "http", ":path", path, ":authority",
                         "localhost", "content-type", "application/grpc", "te", "trailers", NULL});
    Http2Stream *stream = http2_request(connection, headers);
    send_message(stream, NULL, 0);
    http2_end(stream, NULL);
    return stream;
}

GBytes *grpc_reply(const Http2Message *response)
{
    const GByteArray *body = response->body;
    if (!response->ended || g_strcmp0(http2_header(response->trailers, "grpc-status"), "0") != 0 ||
        body->len < PREFIX_BYTES || body->data[0] != 0)
        return NULL;
    guint32 length = 0;
    memcpy(&length, body->data + 1, sizeof length);
    size_t size = GUINT32_FROM_BE(length);
    return size == body->len - PREFIX_BYTES && size <= MAX_SCHEMA_BYTES
               ? g_bytes_new(body->data + PREFIX_BYTES, size)
               : NULL;
}

void grpc_answer(Http2Stream *stream, GBytes *message)
{
    g_autoptr(GPtrArray) headers =
        headers_of((const char *[]){":status", "200", "content-type", "application/grpc", NULL});
    g_autoptr(GPtrArray) trailers = headers_of((const char *[]){"grpc-status", "0", NULL});
    http2_respond(stream, headers, false);
    send_message(stream, g_bytes_get_data(message, NULL), g_bytes_get_size(message));
    http2_end(stream, trailers);
}

void grpc_fail(Http2Stream *stream, const char *reason)
{
    g_autofree char *escaped = g_uri_escape_string(reason, NULL, FALSE);
    g_autoptr(GPtrArray) headers =
        headers_of((const char *[]){":status", "200", "content-type", "application/grpc",
                                    "grpc-status", "2", "grpc-message", escaped, NULL});
    http2_respond(stream, headers, true);
}
