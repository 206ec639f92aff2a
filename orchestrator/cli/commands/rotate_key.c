#include "cli/commands/rotate_key.h"

#include "home/keys/key_files.h"
#include "support/text.h"

#define ROUTE "/stackfan/v1/key-rotation"

static bool is_unfinished(const json_t *rotation)
{
    return g_str_equal(json_text(rotation, "status"), "IN_PROGRESS");
}

static bool show(const Cli *cli, json_t *rotation)
{
    if (cli_print_json(cli, NULL, rotation))
        return true;
    gint64 remaining = json_int(rotation, "remaining");
    print(stdout, "The encryption key is %s. Nothing was changed.\n",
          json_text(rotation, "key_id"));
    if (!is_unfinished(rotation))
        return true;
    print_styled(stdout, YELLOW,
                 "Its rotation is unfinished, with %" G_GINT64_FORMAT
                 " value%s still under the key %s.\n",
                 remaining, text_plural(remaining), json_text(rotation, "previous_key_id"));
    cli_print_next(cli, "rotate-key");
    return true;
}

static void report(const Cli *cli, json_t *rotation)
{
    if (cli_print_json(cli, NULL, rotation))
        return;
    g_autoptr(Config) config = config_load(cli->home, NULL);
    gint64 count = json_int(rotation, "resealed");
    print(stdout, "Sealed %" G_GINT64_FORMAT " value%s under the new key %s, which is in %s.\n",
          count, text_plural(count), json_text(rotation, "key_id"),
          config ? config->key_file : "key_file");
    print_styled(stdout, YELLOW,
                 "Keep a copy of that file in another place. No backup or copy from now on opens "
                 "without it.\n");
    print(stdout, "Earlier backups need the key %s, which is in %s.\n",
          json_text(rotation, "previous_key_id"), json_text(rotation, "previous_key_file"));
    JSON_EACH (notice, json_field(rotation, "notices"))
        print_styled(stdout, YELLOW, "%s\n", json_string_value(notice));
}

static bool check_consent(const Cli *cli, GError **error)
{
    g_autoptr(Config) config = config_load(cli->home, error);
    return config &&
           (!config->replica.socket || cli_has(cli, FLAG_YES) ||
            fail(
                error, ERR_CONSENT,
                "the continuous copy would at once need a key that only this machine has. Make one "
                "with 'openssl rand -base64 32', keep a copy elsewhere, and pass it with --key "
                "FILE; or pass --yes"));
}

static bool propose(const Cli *cli, const char *file, GError **error)
{
    g_auto(Fd) lock =
        file || check_consent(cli, error) ? key_files_lock(cli->home, true, -1, error) : -1;
    return lock >= 0 && key_files_propose(cli->home, file, error);
}

bool rotate_key_run(Cli *cli, GError **error)
{
    if (cli_has(cli, FLAG_ENDPOINT))
        return fail(error, ERR_INVALID, "'rotate-key' works on a local home; drop --endpoint");
    const char *given = arguments_value(cli->arguments, FLAG_KEY);
    g_autofree char *file = given ? g_canonicalize_filename(given, NULL) : NULL;
    g_autoptr(Vault) next = file ? vault_open(file, false, error) : NULL;
    g_autoptr(json_t) before = !file || next ? cli_call(cli, "GET", ROUTE, NULL, error) : NULL;
    if (!before)
        return false;
    g_autofree char *id = next ? vault_key_id(next) : NULL;
    bool is_in_force = g_strcmp0(id, json_text(before, "key_id")) == 0;
    if (cli_has(cli, FLAG_DRY_RUN) || (is_in_force && !is_unfinished(before)))
        return show(cli, before);
    if (is_unfinished(before) && file && !is_in_force)
        return fail(error, ERR_CONFLICT,
                    "the rotation to the key %s is unfinished; run 'stackfan rotate-key' without "
                    "--key first",
                    json_text(before, "key_id"));
    g_autoptr(json_t) after = is_unfinished(before) || propose(cli, file, error)
                                  ? cli_call(cli, "POST", ROUTE, NULL, error)
                                  : NULL;
    if (after)
        report(cli, after);
    return after != NULL;
}
