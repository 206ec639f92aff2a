#include "workers/schema_cache/front/front.h"

#include "support/files.h"
#include "workers/schema_cache/front/provider_process.h"
#include "workers/schema_cache/front/relay.h"
#include "workers/schema_cache/front/schema_reply.h"
#include "workers/schema_cache/front/unix_socket.h"
#include "workers/schema_cache/layout.h"
#include "workers/schema_cache/type_names.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FLUSH_MILLISECONDS = 1000
};

typedef struct {
    char *program;
    char *spares;
    Handshake handshake;
    Fd listener;
    Schemas schemas;
    ProviderUse use;
    ProviderProcess *process; /* NULL until a call needs it */
    bool lost;                /* the provider has ended, or never started */
} Front;

static void front_clear(Front *front)
{
    g_free(front->program);
    g_free(front->spares);
    g_free(front->handshake.socket);
    fd_close(&front->listener);
    g_clear_pointer(&front->schemas.schema, g_bytes_unref);
    g_clear_pointer(&front->schemas.identities, g_bytes_unref);
    g_clear_pointer(&front->schemas.names, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Front, front_clear)

static char *read_link(const char *directory, const char *name)
{
    g_autofree char *path = path_join(directory, name);
    return g_file_read_link(path, NULL);
}

/* Returns NULL if there is no such file. */
static GBytes *map_file(const char *directory, const char *name)
{
    g_autofree char *path = path_join(directory, name);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static GBytes *load_reply(const char *directory, const char *name, Method method)
{
    g_autoptr(GBytes) reply = map_file(directory, name);
    return reply && schema_reply_is_reusable(method, reply) ? g_steal_pointer(&reply) : NULL;
}

static Schemas load_schemas(const char *directory)
{
    Schemas schemas = {load_reply(directory, FRONT_ENTRY "/" ENTRY_SCHEMA, METHOD_SCHEMA),
                       load_reply(directory, FRONT_ENTRY "/" ENTRY_IDENTITIES, METHOD_IDENTITIES),
                       NULL};
    g_autoptr(GBytes) names = map_file(directory, FRONT_NAMES);
    g_autoptr(GHashTable) set = type_names_new();
    if (names && type_names_scan(set, g_bytes_get_data(names, NULL), g_bytes_get_size(names)))
        schemas.names = g_steal_pointer(&set);
    return schemas;
}

/* Returns 0 if it is unknown. */
static int load_protocol(const char *directory)
{
    g_autoptr(GBytes) text = map_file(directory, FRONT_ENTRY "/" ENTRY_PROTOCOL);
    const char *digit = text && g_bytes_get_size(text) == 1 ? g_bytes_get_data(text, NULL) : "";
    return *digit == '5' || *digit == '6' ? *digit - '0' : 0;
}

/* A provisioner may run another tofu, on types of its own, and that inherits the way here. The
   job's tofu loads its providers before it runs anything, so it is the first to start a front. */
static bool parent_is_the_job(const char *temp)
{
    g_autofree char *link = path_join(temp, "front-parent");
    g_autofree char *parent = g_strdup_printf("%d", getppid());
    if (symlink(parent, link) == 0)
        return true;
    g_autofree char *first = g_file_read_link(link, NULL);
    if (!first || g_str_equal(first, parent))
        return first != NULL;
    /* The job's next command follows one that has ended. */
    return kill((pid_t)g_ascii_strtoll(first, NULL, 10), 0) != 0 && errno == ESRCH &&
           unlink(link) == 0 && symlink(parent, link) == 0;
}

static bool start_listening(Front *front, const char *directory)
{
    g_autofree char *temp = read_link(directory, FRONT_TEMP);
    front->handshake.protocol = load_protocol(directory);
    if (!temp || !front->handshake.protocol || !plugin_environment_is_known(environ) ||
        !parent_is_the_job(temp))
        return false;
    g_autofree char *name = g_path_get_basename(directory);
    front->spares = g_strdup_printf("%s/provider-%s", temp, name);
    front->handshake.socket = g_strdup_printf("%s/front-%08x", temp, g_random_int());
    front->listener = unix_socket_listen(front->handshake.socket);
    return front->listener >= 0;
}

static bool connect_provider(Front *front, Relay *relay, Http2 *connection)
{
    g_autoptr(GError) error = NULL;
    if (!front->process)
        front->process = provider_process_get(front->program, environ, front->spares, &error);
    if (!front->process)
        relay_fail(relay, error->message);
    int fd = front->process ? provider_process_connect(front->process) : -1;
    http2_attach(connection, fd);
    return fd >= 0;
}

/* Polls `watched`, whose last PROVIDER_OUTPUTS entries it fills in, and copies those outputs. */
static void await_event(Front *front, struct pollfd *watched, size_t count)
{
    struct pollfd *outputs = watched + count - PROVIDER_OUTPUTS;
    if (front->process)
        provider_process_watch(front->process, outputs);
    poll(watched, front->process ? count : count - PROVIDER_OUTPUTS, -1);
    if (front->process && (outputs[0].revents || outputs[1].revents))
        provider_process_copy_output(front->process);
}

/* Replies that came before the provider's end must still reach tofu. */
static void flush(Http2 *connection)
{
    while (http2_write(connection)) {
        struct pollfd watched = http2_watch(connection);
        if (!http2_has_unsent(connection) || poll(&watched, 1, FLUSH_MILLISECONDS) == 0 ||
            !http2_read(connection))
            return;
    }
}

/* Takes ownership of `fd`. Returns when either side hangs up, or tofu has finished with a
   provider that need not be told. */
static void serve_connection(Front *front, int fd)
{
    g_autoptr(Http2) tofu = http2_new(true);
    g_autoptr(Http2) provider = http2_new(false);
    g_autoptr(Relay) relay = relay_new(tofu, provider, &front->schemas, &front->use);
    http2_attach(tofu, fd);
    while (http2_write(tofu) && !front->lost && (!front->use.shut_down || front->use.used)) {
        struct pollfd watched[2 + PROVIDER_OUTPUTS] = {http2_watch(tofu), http2_watch(provider)};
        await_event(front, watched, G_N_ELEMENTS(watched));
        if (watched[0].revents && !http2_read(tofu))
            return;
        front->lost = watched[1].revents && !http2_read(provider);
        relay_advance(relay);
        if (front->use.needed && watched[1].fd < 0)
            front->lost = !connect_provider(front, relay, provider);
        /* A write fails once the provider has gone, but its last replies are yet to be read. */
        if (!http2_write(provider))
            shutdown(watched[1].fd, SHUT_RD);
    }
    flush(tofu);
}

/* gRPC connects again after a connection is lost, or has long been idle. */
static void serve(Front *front)
{
    while (!front->lost && !front->use.shut_down) {
        struct pollfd watched[1 + PROVIDER_OUTPUTS] = {{front->listener, POLLIN, 0}};
        await_event(front, watched, G_N_ELEMENTS(watched));
        int fd = watched[0].revents ? accept4(front->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
        if (fd >= 0)
            serve_connection(front, fd);
        else
            front->lost = (watched[0].revents && errno != EINTR) ||
                          (front->process && provider_process_has_ended(front->process));
    }
    unlink(front->handshake.socket);
    fd_close(&front->listener);
    if (front->process && !front->lost && !front->use.used)
        provider_process_keep(front->process);
    else if (front->process)
        provider_process_end(front->process);
}

static void do_nothing(int signal_number G_GNUC_UNUSED)
{
}

int front_main(const char *directory)
{
    g_auto(Front) front = {.program = read_link(directory, FRONT_PROVIDER), .listener = -1};
    if (!front.program) {
        g_printerr("This program is part of Stackfan, and is run only by its jobs.\n");
        return 1;
    }
    if (!start_listening(&front, directory)) {
        execv(front.program, (char *[]){front.program, NULL});
        g_printerr("cannot run %s: %s\n", front.program, g_strerror(errno));
        return 1;
    }
    /* Providers leave an interrupt to tofu. Unlike SIG_IGN, a handler is not inherited. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    g_autofree char *line = handshake_format(&front.handshake);
    if (!files_write_all(STDOUT_FILENO, line, strlen(line)))
        return 1;
    front.schemas = load_schemas(directory);
    serve(&front);
    return front.use.shut_down ? 0 : 1;
}
