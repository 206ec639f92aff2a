#include "cli/commands/commands.h"

#include "cli/options/password.h"
#include "cli/output/grant_text.h"
#include "cli/output/table.h"
#include "server/server.h"
#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

static bool serve(Cli *cli, GError **error)
{
    return server_run(cli->home, arguments_value(cli->arguments, FLAG_LISTEN), error);
}

static json_t *account_args(const Cli *cli, GError **error)
{
    g_autoptr(GPtrArray) accounts = arguments_list(cli->arguments, FLAG_ACCOUNT, error);
    if (accounts && accounts->len != 1)
        return fail_null(error, ERR_INVALID,
                         "name the account that it belongs to, with one --account ID");
    return accounts ? json_pack("{ss}", "account_id", accounts->pdata[0]) : NULL;
}

/* Other durations end at a week. */
static bool add_expiry(const Cli *cli, json_t *body, GError **error)
{
    static const char units[] = "smhd";
    static const guint64 seconds[] = {1, 60, 3600, 86400};
    const char *text = arguments_value(cli->arguments, FLAG_EXPIRES);
    if (!text)
        return true;
    char *end = NULL;
    guint64 count = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &end, 10) : 0;
    const char *unit = !count   ? NULL
                       : !*end  ? units
                       : end[1] ? NULL
                                : strchr(units, g_ascii_tolower(*end));
    if (!unit || count > MAX_GRANT_DAYS * seconds[3] / seconds[unit - units])
        return fail(error, ERR_INVALID,
                    "--expires takes a duration from 1s to %dd, such as 12h or 90d",
                    MAX_GRANT_DAYS);
    json_put_int(body, "expires_in", (gint64)(count * seconds[unit - units]));
    return true;
}

static json_t *grant_body(const Cli *cli, GError **error)
{
    static const struct {
        Flag flag;
        const char *key;
    } lists[] = {{FLAG_ROLE, "roles"},
                 {FLAG_ALLOW, "allow"},
                 {FLAG_DENY, "deny"},
                 {FLAG_SET, "sets"},
                 {FLAG_OU, "ous"}};
    g_autoptr(json_t) body = account_args(cli, error);
    if (!body || !add_expiry(cli, body, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(GPtrArray) values = arguments_list(cli->arguments, lists[i].flag, error);
        if (!values)
            return NULL;
        if (values->len)
            json_object_set_new(body, lists[i].key, json_from_strings(values));
    }
    if (!json_field(body, "allow") && !json_field(body, "roles"))
        print_styled(stderr, YELLOW, "Without --allow or --role, it is allowed nothing.\n");
    json_put_text(body, "person", arguments_value(cli->arguments, FLAG_PERSON));
    json_put_text(body, "description", arguments_value(cli->arguments, FLAG_DESCRIPTION));
    return g_steal_pointer(&body);
}

static bool create_key(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = grant_body(cli, error);
    g_autoptr(json_t) key = body ? cli_call(cli, "POST", "/stackfan/v1/keys", body, error) : NULL;
    if (key && !cli_print_json(cli, NULL, key)) {
        print(stdout, "access_key: %s\nsecret_key: %s\n", json_text(key, "access_key"),
              json_text(key, "secret_key"));
        print(stderr, "The secret key is shown only this once.\n");
    }
    return key != NULL;
}

static bool create_user(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = grant_body(cli, error);
    const char *password = body ? read_password(cli, error) : NULL;
    if (!password)
        return false;
    json_put_text(body, "user_name", cli->set_name);
    json_put_text(body, "password", password);
    g_autoptr(json_t) user = cli_call(cli, "POST", "/stackfan/v1/users", body, error);
    if (user && !cli_print_json(cli, NULL, user))
        print(stdout, "Created the user %s in account %s.\n", cli->set_name,
              json_text(user, "account_id"));
    return user != NULL;
}

/* A person has a row for each grant. */
static void add_caller_row(Table *table, const json_t *caller, const json_t *grant)
{
    g_autofree char *allow = grant_allowed_text(grant);
    g_autofree char *limits = grant_limits_text(grant);
    g_autofree char *deny = list_text(json_field(grant, "deny"));
    table_cell(table, PLAIN, json_text_or(caller, "access_key", json_text(caller, "user_name")));
    table_cell(table, PLAIN, json_text(caller, "account_id"));
    table_cell(table, PLAIN,
               json_field(caller, "revoke_time") ? "revoked"
               : json_flag(caller, "expired")    ? "expired"
               : json_field(caller, "issuer")    ? "sso"
                                                 : "active");
    table_time(table, json_text(caller, "create_time"));
    table_time(table, json_text(caller, "last_use_time"));
    table_time(table, json_text(caller, "expire_time"));
    table_cell(table, PLAIN, allow);
    table_cell(table, PLAIN, deny);
    table_cell(table, PLAIN, limits);
    table_cell(table, PLAIN, json_text(caller, "description"));
}

/* `kind` is "keys" or "users". */
static bool list_credentials(Cli *cli, const char *kind, GError **error)
{
    g_autofree char *path = g_strconcat("/stackfan/v1/", kind, NULL);
    g_autoptr(json_t) items = cli_list(cli, path, NULL, kind, error);
    if (!items || cli_print_json(cli, kind, items))
        return items != NULL;
    Table *table = table_new(
        "NAME\tACCOUNT\tSTATUS\tCREATED\tLAST USED\tEXPIRES\tALLOW\tDENY\tLIMITS\tDESCRIPTION");
    JSON_EACH (item, items) {
        const json_t *grants = json_field(item, "grants");
        for (size_t i = 0; i < MAX(json_array_size(grants), 1); i++)
            add_caller_row(table, item, grants ? json_array_get(grants, i) : item);
    }
    table_finish(table, stdout);
    return true;
}

static bool revoke_credential(Cli *cli, const char *kind, const json_t *query, GError **error)
{
    g_autofree char *name = g_uri_escape_string(cli->set_name, NULL, FALSE);
    g_autofree char *path = g_strconcat("/stackfan/v1/", kind, "/", name, NULL);
    g_autoptr(json_t) answer = cli_call(cli, "DELETE", path, query, error);
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Revoked %s.\n", cli->set_name);
    return answer != NULL;
}

static bool list_keys(Cli *cli, GError **error)
{
    return list_credentials(cli, "keys", error);
}

static bool list_users(Cli *cli, GError **error)
{
    return list_credentials(cli, "users", error);
}

static bool revoke_key(Cli *cli, GError **error)
{
    return revoke_credential(cli, "keys", NULL, error);
}

static bool revoke_user(Cli *cli, GError **error)
{
    g_autoptr(json_t) query = account_args(cli, error);
    return query && revoke_credential(cli, "users", query, error);
}

#define GRANT_FLAGS                                                                                \
    FLAG_ACCOUNT, FLAG_ROLE, FLAG_ALLOW, FLAG_DENY, FLAG_SET, FLAG_OU, FLAG_EXPIRES, FLAG_PERSON,  \
        FLAG_DESCRIPTION

const CliCommand SERVER_COMMANDS[] = {
    {"serve", "", FLAGS(FLAG_LISTEN), serve, "Serve the API",
     "Resumes interrupted operations, runs jobs in a sandbox, and logs to stderr as JSON. SIGTERM "
     "lets\n"
     "running jobs finish first; a second one leaves them for the next start.",
     "serve\nserve --listen 0.0.0.0:7440"},
    {"key create", "", FLAGS(GRANT_FLAGS, FLAG_REASON), create_key,
     "Make an access key for an account",
     "--set and --ou limit every action that the key has. Once a home has a key or user, its jobs\n"
     "run in a sandbox.",
     "key create --account 012345678901 --role deployer --set 'app-*' --ou /dev --expires 90d\n"
     "key create --account 012345678901 --allow 'rf:stackSet:*' --deny 'rf:stackSet:delete*'"},
    {"key list", "", 0, list_keys, "List the access keys", NULL, "key list"},
    {"key revoke", "ACCESS_KEY", FLAGS(FLAG_REASON), revoke_key, "Revoke an access key, at once",
     NULL, "key revoke 7QK2M9XW4T1B8ZP6R3LD"},
    {"user create", "NAME", FLAGS(GRANT_FLAGS, FLAG_PASSWORD_ENV, FLAG_REASON), create_user,
     "Make a user, who logs in for a token",
     "Without --password-env, a terminal asks for the password.",
     "user create auditor --account 012345678901 --allow 'rf:stackSet:list*' --password-env "
     "PASSWORD"},
    {"user list", "", 0, list_users, "List the users, and the people who have signed on", NULL,
     "user list"},
    {"user revoke", "NAME", FLAGS(FLAG_ACCOUNT, FLAG_REASON), revoke_user,
     "Revoke a user and its tokens, at once",
     "For a person who signs on, it ends their logins and pauses what they have started. They can\n"
     "sign on again for as long as the provider lets them.",
     "user revoke auditor --account 012345678901"},
    {0},
};
