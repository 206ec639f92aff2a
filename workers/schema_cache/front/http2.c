#include "workers/schema_cache/front/http2.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"

#include <errno.h>
#include <nghttp2/nghttp2.h>
#include <string.h>
#include <sys/socket.h>

/* Both ends hold each message whole, so flow control would save nothing. */
enum {
    WINDOW_BYTES = 1 << 30
};

struct Http2 {
    nghttp2_session *session;
    bool is_server;
    Fd socket;
    GHashTable *open;  /* stream id -> Http2Stream, with a reference */
    GQueue unaccepted; /* of Http2Stream, with a reference */
    GByteArray *unsent;
};

static void message_clear(Http2Message *message)
{
    g_clear_pointer(&message->headers, g_ptr_array_unref);
    g_clear_pointer(&message->trailers, g_ptr_array_unref);
    g_byte_array_unref(message->body);
}

static void stream_clear(void *data)
{
    Http2Stream *stream = data;
    message_clear(&stream->received);
    message_clear(&stream->sending);
    g_clear_pointer(&stream->arriving, g_ptr_array_unref);
}

void http2_stream_release(Http2Stream *stream)
{
    g_rc_box_release_full(stream, stream_clear);
}

static void stream_close(void *data)
{
    Http2Stream *stream = data;
    stream->closed = true;
    http2_stream_release(stream);
}

static Http2Stream *stream_new(Http2 *connection, gint32 id)
{
    Http2Stream *stream = g_rc_box_new0(Http2Stream);
    stream->connection = connection;
    stream->id = id;
    stream->received.body = g_byte_array_new();
    stream->sending.body = g_byte_array_new();
    g_hash_table_insert(connection->open, GINT_TO_POINTER(id), stream);
    return stream;
}

static Http2Stream *find_stream(const Http2 *connection, gint32 id)
{
    return g_hash_table_lookup(connection->open, GINT_TO_POINTER(id));
}

/* The result borrows the texts. */
static nghttp2_nv *to_pairs(const GPtrArray *headers)
{
    nghttp2_nv *pairs = g_new(nghttp2_nv, headers->len / 2);
    for (guint i = 0; i + 1 < headers->len; i += 2) {
        char *name = headers->pdata[i];
        char *value = headers->pdata[i + 1];
        pairs[i / 2] = (nghttp2_nv){(guint8 *)name, (guint8 *)value, strlen(name), strlen(value),
                                    NGHTTP2_NV_FLAG_NONE};
    }
    return pairs;
}

static int on_begin_headers(nghttp2_session *session G_GNUC_UNUSED, const nghttp2_frame *frame,
                            void *data)
{
    Http2 *connection = data;
    Http2Stream *stream = find_stream(connection, frame->hd.stream_id);
    if (!stream && connection->is_server)
        stream = stream_new(connection, frame->hd.stream_id);
    if (stream && !stream->arriving)
        stream->arriving = strings_new();
    return 0;
}

static int on_header(nghttp2_session *session G_GNUC_UNUSED, const nghttp2_frame *frame,
                     const guint8 *name, size_t name_size, const guint8 *value, size_t value_size,
                     guint8 flags G_GNUC_UNUSED, void *data)
{
    Http2Stream *stream = find_stream(data, frame->hd.stream_id);
    if (!stream || !stream->arriving)
        return 0;
    if (stream->arriving->len >= 2 * MAX_PLUGIN_HEADERS)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    g_ptr_array_add(stream->arriving, g_strndup((const char *)name, name_size));
    g_ptr_array_add(stream->arriving, g_strndup((const char *)value, value_size));
    return 0;
}

static void finish_headers(Http2Stream *stream)
{
    Http2Message *message = &stream->received;
    if (message->headers) {
        g_clear_pointer(&message->trailers, g_ptr_array_unref);
        message->trailers = g_steal_pointer(&stream->arriving);
        return;
    }
    message->headers = g_steal_pointer(&stream->arriving);
    if (stream->connection->is_server)
        g_queue_push_tail(&stream->connection->unaccepted, g_rc_box_acquire(stream));
}

static int on_frame(nghttp2_session *session G_GNUC_UNUSED, const nghttp2_frame *frame, void *data)
{
    Http2Stream *stream = find_stream(data, frame->hd.stream_id);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    if (frame->hd.type == NGHTTP2_HEADERS && stream->arriving)
        finish_headers(stream);
    if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
        stream->received.ended = true;
    return 0;
}

static int on_data(nghttp2_session *session G_GNUC_UNUSED, guint8 flags G_GNUC_UNUSED, gint32 id,
                   const guint8 *chunk, size_t size, void *data)
{
    Http2Stream *stream = find_stream(data, id);
    if (stream)
        g_byte_array_append(stream->received.body, chunk, (guint)size);
    return 0;
}

static int on_close(nghttp2_session *session G_GNUC_UNUSED, gint32 id, guint32 code, void *data)
{
    Http2 *connection = data;
    Http2Stream *stream = find_stream(connection, id);
    if (stream)
        stream->reset_code = code;
    g_hash_table_remove(connection->open, GINT_TO_POINTER(id));
    return 0;
}

static ssize_t give_body(nghttp2_session *session, gint32 id, guint8 *buffer, size_t room,
                         guint32 *flags, nghttp2_data_source *source G_GNUC_UNUSED, void *data)
{
    Http2Stream *stream = find_stream(data, id);
    if (!stream)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    Http2Message *message = &stream->sending;
    size_t size = MIN(room, message->body->len - stream->sent);
    if (size > 0)
        memcpy(buffer, message->body->data + stream->sent, size);
    stream->sent += size;
    if (stream->sent < message->body->len)
        return (ssize_t)size;
    stream->sent = 0;
    g_byte_array_set_size(message->body, 0);
    if (!message->ended)
        return size > 0 ? (ssize_t)size : NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (message->trailers) {
        g_autofree nghttp2_nv *pairs = to_pairs(message->trailers);
        if (nghttp2_submit_trailer(session, id, pairs, message->trailers->len / 2) != 0)
            return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    }
    return (ssize_t)size;
}

static const nghttp2_data_provider BODY = {.read_callback = give_body};

static nghttp2_session *session_new(Http2 *connection)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    nghttp2_session *session = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) != 0 || nghttp2_option_new(&options) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_option_set_no_http_messaging(options, true);
    nghttp2_option_set_no_closed_streams(options, true);
    nghttp2_option_set_max_send_header_block_length(options, MIB(1));
    if ((connection->is_server ? nghttp2_session_server_new2 : nghttp2_session_client_new2)(
            &session, callbacks, connection, options) != 0)
        g_error("out of memory");
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(options);
    return session;
}

Http2 *http2_new(bool is_server)
{
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES}, {NGHTTP2_SETTINGS_ENABLE_PUSH, 0}};
    Http2 *connection = g_new(Http2, 1);
    *connection = (Http2){.is_server = is_server,
                          .socket = -1,
                          .open = g_hash_table_new_full(NULL, NULL, NULL, stream_close),
                          .unsent = g_byte_array_new()};
    connection->session = session_new(connection);
    nghttp2_submit_settings(connection->session, NGHTTP2_FLAG_NONE, settings, is_server ? 1 : 2);
    nghttp2_session_set_local_window_size(connection->session, NGHTTP2_FLAG_NONE, 0, WINDOW_BYTES);
    return connection;
}

void http2_free(Http2 *connection)
{
    fd_close(&connection->socket);
    nghttp2_session_del(connection->session);
    g_queue_clear_full(&connection->unaccepted, (GDestroyNotify)http2_stream_release);
    g_hash_table_unref(connection->open);
    g_byte_array_unref(connection->unsent);
    g_free(connection);
}

void http2_attach(Http2 *connection, int socket_fd)
{
    connection->socket = socket_fd;
}

bool http2_has_unsent(const Http2 *connection)
{
    return connection->unsent->len > 0;
}

struct pollfd http2_watch(const Http2 *connection)
{
    return (struct pollfd){connection->socket,
                           http2_has_unsent(connection) ? POLLIN | POLLOUT : POLLIN, 0};
}

bool http2_read(Http2 *connection)
{
    guint8 block[KIB(64)];
    ssize_t count = recv(connection->socket, block, sizeof block, MSG_DONTWAIT);
    if (count < 0)
        return errno == EAGAIN || errno == EINTR;
    return count > 0 && nghttp2_session_mem_recv(connection->session, block, (size_t)count) >= 0;
}

/* Gathers frames, so that a small call costs one write. */
static bool gather_frames(Http2 *connection)
{
    while (connection->unsent->len < KIB(64)) {
        const guint8 *frame = NULL;
        ssize_t size = nghttp2_session_mem_send(connection->session, &frame);
        if (size <= 0)
            return size == 0;
        g_byte_array_append(connection->unsent, frame, (guint)size);
    }
    return true;
}

bool http2_write(Http2 *connection)
{
    GByteArray *unsent = connection->unsent;
    while (connection->socket >= 0) {
        if (!gather_frames(connection))
            return false;
        if (unsent->len == 0)
            return nghttp2_session_want_read(connection->session);
        ssize_t count =
            send(connection->socket, unsent->data, unsent->len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0)
            return errno == EAGAIN || errno == EINTR;
        g_byte_array_remove_range(unsent, 0, (guint)count);
    }
    return true;
}

Http2Stream *http2_accept(Http2 *connection)
{
    return g_queue_pop_head(&connection->unaccepted);
}

Http2Stream *http2_request(Http2 *connection, const GPtrArray *headers)
{
    g_autofree nghttp2_nv *pairs = to_pairs(headers);
    gint32 id =
        nghttp2_submit_request(connection->session, NULL, pairs, headers->len / 2, &BODY, NULL);
    Http2Stream *stream = g_rc_box_acquire(stream_new(connection, id));
    if (id < 0)
        on_close(connection->session, id, NGHTTP2_INTERNAL_ERROR, connection);
    return stream;
}

void http2_respond(Http2Stream *stream, const GPtrArray *headers, bool is_all)
{
    if (stream->closed)
        return;
    g_autofree nghttp2_nv *pairs = to_pairs(headers);
    nghttp2_submit_response(stream->connection->session, stream->id, pairs, headers->len / 2,
                            is_all ? NULL : &BODY);
    stream->sending.ended = is_all;
}

void http2_send(Http2Stream *stream, const guint8 *data, size_t size)
{
    if (stream->closed || stream->sending.ended || size == 0)
        return;
    g_byte_array_append(stream->sending.body, data, (guint)size);
    nghttp2_session_resume_data(stream->connection->session, stream->id);
}

void http2_end(Http2Stream *stream, GPtrArray *trailers)
{
    if (stream->closed || stream->sending.ended)
        return;
    stream->sending.ended = true;
    stream->sending.trailers = trailers ? g_ptr_array_ref(trailers) : NULL;
    nghttp2_session_resume_data(stream->connection->session, stream->id);
}

void http2_reset(Http2Stream *stream, guint32 code)
{
    if (!stream->closed)
        nghttp2_submit_rst_stream(stream->connection->session, NGHTTP2_FLAG_NONE, stream->id, code);
}

const char *http2_header(const GPtrArray *headers, const char *name)
{
    for (guint i = 0; headers && i + 1 < headers->len; i += 2)
        if (g_str_equal(headers->pdata[i], name))
            return headers->pdata[i + 1];
    return NULL;
}
