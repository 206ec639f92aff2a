#include "workers/schema_cache/front/capture.h"

#include "support/bounds.h"
#include "support/files.h"
#include "workers/schema_cache/front/grpc.h"
#include "workers/schema_cache/front/provider_process.h"
#include "workers/schema_cache/front/schema_reply.h"
#include "workers/schema_cache/layout.h"

/* Returns NULL if the connection is lost first. */
static Http2Stream *call_and_wait(ProviderProcess *process, Http2 *connection, const char *path)
{
    g_autoptr(Http2Stream) stream = grpc_call(connection, path);
    while (!stream->received.ended && !stream->closed) {
        if (!http2_write(connection) || stream->received.body->len > 2 * MAX_SCHEMA_BYTES)
            return NULL;
        struct pollfd watched[1 + PROVIDER_OUTPUTS] = {http2_watch(connection)};
        provider_process_watch(process, watched + 1);
        poll(watched, G_N_ELEMENTS(watched), -1);
        provider_process_copy_output(process);
        if (!http2_read(connection))
            return NULL;
    }
    return g_steal_pointer(&stream);
}

static bool capture_reply(ProviderProcess *process, Http2 *connection, Method method,
                          const char *directory, GError **error)
{
    g_autofree char *path = plugin_method_path(method, provider_process_protocol(process));
    g_autoptr(Http2Stream) stream = call_and_wait(process, connection, path);
    if (!stream)
        return fail(error, ERR_INTERNAL, "the provider did not answer %s", path);
    g_autoptr(GBytes) reply = grpc_reply(&stream->received);
    g_autofree char *file =
        path_join(directory, method == METHOD_SCHEMA ? ENTRY_SCHEMA : ENTRY_IDENTITIES);
    return !reply || !schema_reply_is_reusable(method, reply) ||
           files_write_bytes(file, g_bytes_get_data(reply, NULL), g_bytes_get_size(reply), 0600,
                             error);
}

static bool capture_replies(ProviderProcess *process, const char *directory, GError **error)
{
    int fd = provider_process_connect(process);
    if (fd < 0)
        return fail_errno(error, "connect to", "the provider");
    g_autoptr(Http2) connection = http2_new(false);
    http2_attach(connection, fd);
    g_autofree char *protocol = g_strdup_printf("%d", provider_process_protocol(process));
    bool captured = capture_reply(process, connection, METHOD_SCHEMA, directory, error) &&
                    (!files_exist(directory, ENTRY_SCHEMA) ||
                     capture_reply(process, connection, METHOD_IDENTITIES, directory, error)) &&
                    files_write(directory, ENTRY_PROTOCOL, protocol, error);
    G_GNUC_UNUSED g_autoptr(Http2Stream) shutdown =
        call_and_wait(process, connection, PLUGIN_SHUTDOWN_PATH);
    return captured;
}

bool capture_schemas(const char *program, const char *directory, GError **error)
{
    g_auto(GStrv) env = plugin_environment(g_get_environ());
    g_autofree char *spares = path_join(g_get_tmp_dir(), "provider");
    ProviderProcess *process = provider_process_get(program, env, spares, error);
    if (!process)
        return false;
    bool captured = capture_replies(process, directory, error);
    provider_process_end(process);
    return captured;
}
