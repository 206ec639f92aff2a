#include "client/client.h"

#include "api/dispatch.h"
#include "api/errors.h"
#include "api/wire.h"
#include "client/remote.h"
#include "home/setup.h"
#include "model/provenance.h"
#include "model/reason.h"
#include "model/restriction.h"
#include "server/host.h"
#include "service/views/views.h"
#include "support/bounds.h"
#include "support/files.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RETRY_MILLISECONDS = 10,
    MAX_RESENDS = 20,
    HOLDER_PATIENCE_SECONDS = 120,
};

struct Client {
    char *home;
    char *account_id;
    Host *host;
    Remote *remote;
    bool has_server;
};

Client *client_new(const char *home, const char *account_id)
{
    Client *client = g_new(Client, 1);
    *client = (Client){.home = g_strdup(home), .account_id = g_strdup(account_id)};
    return client;
}

Client *client_new_remote(const char *endpoint, GError **error)
{
    Client client = {.remote = remote_new(endpoint, error), .has_server = true};
    return client.remote ? g_memdup2(&client, sizeof client) : NULL;
}

Remote *client_remote(const Client *client)
{
    return client->remote;
}

bool client_has_server(const Client *client)
{
    return client->has_server;
}

void client_free(Client *client)
{
    g_clear_pointer(&client->host, host_close);
    g_clear_pointer(&client->remote, remote_free);
    g_free(client->home);
    g_free(client->account_id);
    g_free(client);
}

void client_idle(Client *client)
{
    if (client->host && !host_has_engine(client->host))
        g_clear_pointer(&client->host, host_close);
}

static bool check_greeting(const Client *client, const json_t *greeting, GError **error)
{
    if (!greeting && errno == EAGAIN)
        return fail(
            error, ERR_INTERNAL,
            "the process that holds %s does not answer; if it is suspended (Ctrl-Z), resume it",
            client->home);
    return !greeting || json_int(greeting, "protocol") == WIRE_PROTOCOL ||
           fail(error, ERR_INVALID, "another version of Stackfan holds %s; wait for it to end",
                client->home);
}

/* Jobs get the holder's pass_env values, which can be credentials. Only a server's may differ. */
static bool check_job_settings(const Client *client, const ClientRequest *request,
                               const json_t *greeting, GError **error)
{
    if (!request->starts_jobs || client->has_server)
        return true;
    g_autoptr(Config) config = config_load(client->home, error);
    g_autofree char *ours = config ? tofu_settings_digest(&config->tofu) : NULL;
    return ours && (g_strcmp0(ours, json_text(greeting, "job_settings")) == 0 ||
                    fail(error, ERR_CONFLICT,
                         "another command holds this home and would run the jobs with its own tofu "
                         "binary, provider mirror or pass_env values, which differ from this "
                         "command's; wait for it to end, or use the same"));
}

static bool is_interrupted(const ClientRequest *request, int milliseconds)
{
    struct pollfd watched = {request->interrupt_fd ? *request->interrupt_fd : -1, POLLIN, 0};
    return poll(&watched, 1, milliseconds) > 0;
}

/* Returns a connection to a holder that can serve the request, or -1. */
static int reach_holder(Client *client, const ClientRequest *request, GError **error)
{
    bool needs_engine = api_method_writes(request->method);
    if (needs_engine)
        client_idle(client);
    gint64 deadline = g_get_monotonic_time() + (gint64)HOLDER_PATIENCE_SECONDS * G_USEC_PER_SEC;
    while (g_get_monotonic_time() < deadline) {
        g_auto(Fd) fd = wire_connect(client->home);
        if (fd >= 0) {
            wire_set_timeout(fd, WIRE_TIMEOUT_SECONDS);
            g_autoptr(json_t) greeting = wire_receive(fd);
            if (!check_greeting(client, greeting, error))
                return -1;
            client->has_server = json_flag(greeting, "server");
            if (greeting && (!needs_engine || json_flag(greeting, "engine")))
                return check_job_settings(client, request, greeting, error) ? g_steal_fd(&fd) : -1;
        } else if (client->host) {
            fail_errno(error, "connect to the socket in", client->home);
            return -1;
        } else {
            client->host =
                host_try_open(client->home, needs_engine ? HOME_COMMAND : HOME_READING, error);
            if (*error)
                return -1;
            if (client->host)
                continue;
        }
        if (is_interrupted(request, RETRY_MILLISECONDS)) {
            error_set(error, ERR_INVALID, "interrupted; nothing was changed");
            return -1;
        }
    }
    error_set(error, ERR_INTERNAL, "another process holds %s but does not serve it", client->home);
    return -1;
}

static json_t *encode_request(const Client *client, const ClientRequest *request)
{
    g_autofree char *id = g_uuid_string_random();
    json_t *message = json_pack("{ss ss s{ss}}", "method", request->method, "path", request->path,
                                "headers", "client-request-id", id);
    g_autofree char *reason = request->reason ? reason_to_header(request->reason) : NULL;
    json_put_text(json_field(message, "headers"), REASON_HEADER_KEY, reason);
    g_autofree char *provenance =
        request->provenance ? provenance_to_header(request->provenance) : NULL;
    json_put_text(json_field(message, "headers"), PROVENANCE_HEADER_KEY, provenance);
    json_put_text(json_field(message, "headers"), BREAK_FREEZE_HEADER_KEY,
                  request->breaks_freezes ? "true" : NULL);
    json_put_text(message, "account", client->account_id);
    if (api_method_writes(request->method) && !g_str_equal(request->method, "DELETE")) {
        json_object_set_new(message, "body",
                            request->args ? json_incref((json_t *)request->args) : json_object());
        return message;
    }
    json_t *query = json_object();
    JSON_EACH_FIELD (name, value, request->args) {
        g_autofree char *text =
            json_is_string(value) ? g_strdup(json_string_value(value)) : json_encode(value, 0);
        json_put_text(query, name, text);
    }
    json_object_set_new(message, "query", query);
    return message;
}

/* After an interrupt the answer is still read, since the request may already be committed. */
static json_t *await_answer(int fd, const ClientRequest *request)
{
    struct pollfd watched[] = {{fd, POLLIN, 0},
                               {request->interrupt_fd ? *request->interrupt_fd : -1, POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), -1));
    if (watched[1].revents)
        shutdown(fd, SHUT_WR);
    wire_set_timeout(fd, 0);
    return wire_receive(fd);
}

/* If the holder dies first, the request is sent again under the same id. */
static json_t *exchange_locally(Client *client, const ClientRequest *request, const json_t *message,
                                GError **error)
{
    for (int attempt = 0; attempt <= MAX_RESENDS; attempt++) {
        GError *problem = NULL;
        g_auto(Fd) fd = reach_holder(client, request, &problem);
        if (fd < 0) {
            g_propagate_error(error, problem);
            return NULL;
        }
        bool sent = wire_send(fd, message);
        if (!sent && errno == EMSGSIZE)
            return fail_null(error, ERR_INVALID, "the request is larger than the limit of %zu MiB",
                             MAX_MESSAGE_BYTES / MIB(1));
        json_t *answer = sent ? await_answer(fd, request) : NULL;
        if (answer)
            return answer;
    }
    return fail_null(error, ERR_INTERNAL,
                     "the process that holds %s keeps ending before it answers; 'stackfan audit "
                     "list' shows whether the request took effect",
                     client->home);
}

json_t *client_call(Client *client, ClientRequest request, GError **error)
{
    g_autoptr(json_t) message = encode_request(client, &request);
    g_autoptr(json_t) answer = client->remote ? remote_exchange(client->remote, message, error)
                                              : exchange_locally(client, &request, message, error);
    if (answer && json_int(answer, "status") < 400)
        return json_incref(json_field(answer, "body"));
    if (answer)
        api_error_from_json(json_field(answer, "body"), error);
    return NULL;
}

json_t *client_init_home(const char *home, const char *org_file, const char *management_id,
                         bool consent, GError **error)
{
    g_autoptr(Org) org = setup_for_file(home, org_file, management_id, consent, error);
    return org ? view_org(org) : NULL;
}

bool client_init_cloud_home(const char *home, SourceKind cloud, bool consent, GError **error)
{
    return setup_for_cloud(home, cloud, consent, error);
}
