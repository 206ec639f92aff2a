/* One HTTP/2 connection without TLS, as client or server. The caller polls its socket, and then
   looks at what each stream has received. Headers are not interpreted. */
#pragma once

#include "support/error.h"

#include <poll.h>

typedef struct Http2 Http2;

/* One direction of a stream. Lists of headers alternate names and values. */
typedef struct {
    GPtrArray *headers;  /* NULL until they are whole */
    GByteArray *body;    /* the reader removes what it has used */
    GPtrArray *trailers; /* NULL if there are none */
    bool ended;
} Http2Message;

typedef struct {
    Http2Message received;
    bool closed;
    guint32 reset_code; /* why it was closed; 0 for no error */

    /* The rest belongs to http2.c. */
    Http2 *connection;
    gint32 id;
    GPtrArray *arriving;
    Http2Message sending;
    size_t sent;
} Http2Stream;

enum {
    HTTP2_CANCEL = 8
};

/* Streams can be used at once. What they send waits for http2_attach. */
Http2 *http2_new(bool is_server);
/* Closes the socket and every stream. */
void http2_free(Http2 *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http2, http2_free)
/* Takes ownership of a connected socket. */
void http2_attach(Http2 *connection, int socket_fd);

/* What to poll for. Its descriptor is -1 before http2_attach. */
struct pollfd http2_watch(const Http2 *connection);
/* These never block. They return false once the connection is over. */
bool http2_read(Http2 *connection);
bool http2_write(Http2 *connection);
bool http2_has_unsent(const Http2 *connection);

/* Returns a server's next new stream, or NULL. The caller releases it. */
Http2Stream *http2_accept(Http2 *connection);
/* Starts a client's request. The caller releases it. On failure the stream is closed. */
Http2Stream *http2_request(Http2 *connection, const GPtrArray *headers);
void http2_stream_release(Http2Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http2Stream, http2_stream_release)

/* These do nothing to a closed stream. With `is_all`, the headers are the whole response. */
void http2_respond(Http2Stream *stream, const GPtrArray *headers, bool is_all);
void http2_send(Http2Stream *stream, const guint8 *data, size_t size);
/* `trailers` may be NULL. Only the first call counts. */
void http2_end(Http2Stream *stream, GPtrArray *trailers);
void http2_reset(Http2Stream *stream, guint32 code);

/* Returns the first value of that name, or NULL. `headers` may be NULL. */
const char *http2_header(const GPtrArray *headers, const char *name);
