/* login and logout. */
#include "cli/commands/commands.h"
#include "cli/options/password.h"
#include "cli/output/grant_text.h"
#include "cli/output/print.h"
#include "support/clock.h"

enum {
    SLOW_DOWN_SECONDS = 5
};

static Remote *remote_of(const Cli *cli, GError **error)
{
    Remote *remote = client_remote(cli->client);
    return remote ? remote
                  : fail_null(error, ERR_INVALID,
                              "name the server with --endpoint; a local home needs no login");
}

/* These routes take no call identity. Takes `body`, which may be NULL. */
static json_t *ask(const Cli *cli, const char *method, const char *path, json_t *body,
                   GError **error)
{
    g_autoptr(json_t) args = body;
    return client_call(cli->client, (ClientRequest){method, path, .args = args}, error);
}

static json_t *sign_on_with_password(const Cli *cli, GError **error)
{
    const char *account = arguments_value(cli->arguments, FLAG_ACCOUNT);
    if (!account)
        return fail_null(error, ERR_INVALID, "name the user's account, with --account ID");
    const char *password = read_password(cli, error);
    if (!password)
        return NULL;
    json_t *body = json_pack("{ss}", "user_name", cli->set_name);
    json_put_text(body, "account", account);
    json_put_text(body, "password", password);
    return ask(cli, "POST", SIGN_ON_PATH "/password", body, error);
}

static json_t *sign_on_with_device(const Cli *cli, GError **error)
{
    if (cli_has(cli, FLAG_ACCOUNT) || cli_has(cli, FLAG_PASSWORD_ENV))
        return fail_null(error, ERR_INVALID,
                         "--account and --password-env are for a user; add its name, or drop them "
                         "for single sign-on");
    g_autoptr(json_t) codes = ask(cli, "POST", SIGN_ON_PATH "/device-requests", NULL, error);
    if (!codes)
        return NULL;
    print(stderr, "Open %s\nand confirm the code %s\n",
          json_text_or(codes, "verification_uri_complete", json_text(codes, "verification_uri")),
          json_text(codes, "user_code"));
    gint64 deadline = deadline_in(json_int(codes, "expires_in"));
    for (gint64 interval = MAX(json_int(codes, "interval"), 1);
         g_get_monotonic_time() < deadline;) {
        g_usleep((gulong)interval * G_USEC_PER_SEC);
        g_autoptr(json_t) answer =
            ask(cli, "POST", SIGN_ON_PATH "/device",
                json_pack("{sO*}", "device_code", json_field(codes, "device_code")), error);
        if (!json_text(answer, "wait"))
            return g_steal_pointer(&answer);
        interval += g_str_equal(json_text(answer, "wait"), "slow_down") ? SLOW_DOWN_SECONDS : 0;
    }
    return fail_null(error, ERR_UNAUTHENTICATED,
                     "the code was not confirmed in time; run 'stackfan login' again");
}

static void print_caller(const json_t *caller)
{
    print(stdout, "Logged in as %s, in account %s.\n", json_text(caller, "principal"),
          json_text(caller, "account_id"));
    JSON_EACH (grant, json_field(caller, "grants")) {
        g_autofree char *allowed = grant_allowed_text(grant);
        g_autofree char *limits = grant_limits_text(grant);
        print(stdout, "  %s%s%s\n", allowed, *limits ? ", only in " : "", limits);
    }
}

static bool is_set(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value;
}

static bool log_in(Cli *cli, GError **error)
{
    Remote *remote = remote_of(cli, error);
    if (!remote)
        return false;
    /* A pipeline signs on with its first request. */
    bool is_pipeline = is_set("STACKFAN_ID_TOKEN") && !cli->set_name;
    g_autoptr(json_t) login = is_pipeline     ? NULL
                              : cli->set_name ? sign_on_with_password(cli, error)
                                              : sign_on_with_device(cli, error);
    if (!is_pipeline && !(login && remote_keep_login(remote, login, error)))
        return false;
    g_autoptr(json_t) caller = ask(cli, "GET", "/stackfan/v1/caller", NULL, error);
    if (!caller)
        return false;
    json_object_set(caller, "expire_time", json_field(login, "expire_time"));
    if (login && (is_set("STACKFAN_ACCESS_KEY") || is_set("STACKFAN_ID_TOKEN")))
        print_styled(stderr, YELLOW,
                     "Commands use this login only without STACKFAN_ACCESS_KEY and "
                     "STACKFAN_ID_TOKEN.\n");
    if (cli_print_json(cli, NULL, caller))
        return true;
    print_caller(caller);
    g_autofree char *end = login ? time_text(json_text(login, "expire_time")) : NULL;
    if (end)
        print(stdout, "The login lasts until %s.\n", end);
    return true;
}

static bool log_out(Cli *cli, GError **error)
{
    Remote *remote = remote_of(cli, error);
    g_autofree char *principal = NULL;
    if (!remote || !remote_log_out(remote, &principal, error))
        return false;
    g_autoptr(json_t) answer = json_pack("{ss*}", "principal", principal);
    if (cli_print_json(cli, NULL, answer))
        return true;
    if (principal)
        print(stdout, "Logged out %s.\n", principal);
    else
        print(stdout, "There was no login to that server.\n");
    return true;
}

const CliCommand LOGIN_COMMANDS[] = {
    {"login", "[USER]", FLAGS(FLAG_ACCOUNT, FLAG_PASSWORD_ENV), log_in, "Log in to a server",
     "Without a user, it prints a code to confirm at the server's identity provider. Later "
     "commands\n"
     "with the same --endpoint use the login.",
     "login --endpoint https://stackfan.example.com:7440\n"
     "login ann --account 012345678901 --endpoint https://stackfan.example.com:7440"},
    {"logout", "", 0, log_out, "End the login to a server",
     "The server revokes the token. Operations and schedules go on.",
     "logout --endpoint https://stackfan.example.com:7440"},
    {0},
};
