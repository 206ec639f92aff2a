#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/output/table.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/text.h"

#include <unistd.h>

static bool list_versions(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/state/versions");
    g_autoptr(json_t) query = json_pack("{sb}", "retained", cli_has(cli, FLAG_RETAINED));
    g_autoptr(json_t) versions = request_add_place(cli, query, true, error)
                                     ? cli_list(cli, path, query, "state_versions", error)
                                     : NULL;
    if (!versions || cli_print_json(cli, "state_versions", versions))
        return versions != NULL;
    if (json_array_size(versions) == 0) {
        print(stdout, "The instance has no state yet.\n");
        return true;
    }
    Table *table = table_new("VERSION\tSAVED\tSERIAL\tRESOURCES");
    JSON_EACH (version, versions) {
        table_number(table, json_int(version, "state_version"));
        table_time(table, json_text(version, "create_time"));
        table_number(table, json_int(version, "serial"));
        table_number(table, json_int(version, "resource_count"));
    }
    table_finish(table, stdout);
    return true;
}

static bool add_version(const Cli *cli, json_t *query, GError **error)
{
    const char *text = arguments_value(cli->arguments, FLAG_STATE_VERSION);
    gint64 version = 0;
    if (text && !g_ascii_string_to_signed(text, 10, 1, G_MAXINT, &version, NULL))
        return fail(error, ERR_INVALID,
                    "--state-version takes a number from 'state history', not '%s'", text);
    if (text)
        json_put_int(query, "state_version", version);
    return true;
}

static bool pull_state(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/state");
    g_autoptr(json_t) query = json_pack("{sb}", "retained", cli_has(cli, FLAG_RETAINED));
    g_autoptr(json_t) answer =
        request_add_place(cli, query, true, error) && add_version(cli, query, error)
            ? cli_call(cli, "GET", path, query, error)
            : NULL;
    if (!answer)
        return false;
    if (json_flag(answer, "retained"))
        print(stderr, "This is the state that was archived when the instance was deleted.\n");
    if (isatty(STDOUT_FILENO))
        print(stdout, "%s", json_text(answer, "state"));
    else
        (void)fputs(json_text(answer, "state"), stdout);
    return true;
}

static bool push_state(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_pack("{sb}", "force", cli_has(cli, FLAG_YES));
    if (!request_add_place(cli, body, true, error))
        return false;
    if (isatty(STDIN_FILENO))
        return fail(error, ERR_INVALID,
                    "the state comes from standard input; add < terraform.tfstate");
    g_autoptr(GBytes) bytes = files_read_fd(STDIN_FILENO, "the state", MAX_STATE_BYTES, error);
    g_autofree char *state = bytes ? text_decode(bytes, "the state", error) : NULL;
    if (!state)
        return false;
    if (!*state)
        return fail(error, ERR_INVALID,
                    "standard input is empty; pipe a state in, as from 'tofu state pull'");
    json_put_text(body, "state", state);
    g_autofree char *path = cli_own_path(cli, "/state");
    g_autoptr(json_t) instance = cli_call(cli, "PUT", path, body, error);
    if (!instance || cli_print_json(cli, NULL, instance))
        return instance != NULL;
    gint64 count = json_int(instance, "resource_count");
    print(stdout,
          "Adopted a state with %d resource%s. It counts as deployed once a preview finds no "
          "changes.\n",
          (int)count, text_plural(count));
    cli_print_next(cli, "preview %s --account %s --region %s --diff", cli->set_name,
                   json_text(instance, "stack_domain_id"), json_text(instance, "region"));
    return true;
}

const CliCommand STATE_COMMANDS[] = {
    {"state pull", "NAME", FLAGS(PLACE_FLAGS, FLAG_RETAINED, FLAG_STATE_VERSION, FLAG_REASON),
     pull_state, "Print an instance's state",
     "The state holds secrets in the clear. For an instance deleted with --retain, this prints "
     "the\n"
     "archived state.",
     "state pull baseline --account 012345678901 --region cn-north-4 > backup.tfstate"},
    {"state push", "NAME", FLAGS(PLACE_FLAGS, FLAG_BREAK_FREEZE, FLAG_REASON), push_state,
     "Adopt an existing Terraform state",
     "Reads the state from standard input and deploys nothing. Creates the instance if need be.\n"
     "The instance counts as deployed once a preview of the set finds no changes there.\n"
     "Replacing a state with an older or unrelated one needs --yes.",
     "state push baseline --account 012345678901 --region cn-north-4 < terraform.tfstate"},
    {"state history", "NAME", FLAGS(PLACE_FLAGS, FLAG_RETAINED), list_versions,
     "List the kept versions of an instance's state",
     "'state pull --state-version N' prints one, and 'state push --yes' puts it back.",
     "state history baseline --account 012345678901 --region cn-north-4"},
    {0},
};
