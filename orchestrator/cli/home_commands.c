#include "cli/commands.h"

#include "support/text.h"

static void print_totals(const json_t *org)
{
    gint64 accounts = (gint64)json_array_size(json_field(org, "accounts"));
    gint64 units = (gint64)json_array_size(json_field(org, "units"));
    int suspended = 0;
    JSON_EACH (account, json_field(org, "accounts"))
        suspended += g_str_equal(json_text(account, "status"), "suspended");
    print(stdout, "%d account%s (%d suspended) in %d OU%s.\n", (int)accounts, text_plural(accounts),
          suspended, (int)units, text_plural(units));
    g_autofree char *ignored = list_text(json_field(org, "ignored_columns"));
    if (*ignored)
        print_styled(stdout, YELLOW, "These columns are not read: %s.\n", ignored);
    if (!json_flag(org, "trusted_service"))
        print_styled(
            stdout, YELLOW,
            "Stack sets are not a trusted service here, so only SELF_MANAGED sets work.\n");
}

static bool init(Cli *cli, GError **error)
{
    const char *file = arguments_value(cli->arguments, FLAG_ORG);
    if (!file)
        return fail(error, ERR_INVALID, "name the organization file: stackfan init --org FILE");
    g_autoptr(json_t) org =
        client_init_home(cli->home, file, arguments_value(cli->arguments, FLAG_MANAGEMENT_ACCOUNT),
                         cli_has(cli, FLAG_YES), error);
    if (!org)
        return false;
    g_autoptr(json_t) document = json_pack("{sO}", "organization", org);
    json_put_text(document, "home", cli->home);
    if (cli_print_json(cli, NULL, document))
        return true;
    print(stdout, "The home %s is ready: ", cli->home);
    print_totals(org);
    cli_print_next(cli, "set create NAME --template PATH");
    return true;
}

static void print_account(const json_t *org, const json_t *account)
{
    const char *id = json_text(account, "id");
    g_autofree char *name = g_strdelimit(g_strdup(json_text(account, "name")), "\n", ' ');
    print(stdout, "%s", name);
    if (!g_str_equal(id, name))
        print_styled(stdout, DIM, "  %s", id);
    if (g_str_equal(id, json_text(org, "management_account")))
        print_styled(stdout, GREEN, "  [management]");
    JSON_EACH (admin, json_field(org, "delegated_admins"))
        if (g_str_equal(id, json_string_value(admin)))
            print_styled(stdout, GREEN, "  [delegated admin]");
    if (g_str_equal(json_text(account, "status"), "suspended"))
        print_styled(stdout, YELLOW, "  [suspended]");
    JSON_EACH_FIELD (key, value, json_field(account, "tags")) {
        g_autofree char *tag =
            g_strdelimit(g_strconcat(key, "=", json_string_value(value), NULL), "\n", ' ');
        print(stdout, "  %s", tag);
    }
    print(stdout, "\n");
}

/* `children` maps a parent's id to its accounts, then its OUs. */
static void print_branch(const json_t *org, const json_t *children, const char *unit_id,
                         const char *indent)
{
    const json_t *members = json_field(children, unit_id);
    JSON_EACH (member, members) {
        bool last = member_index + 1 == json_array_size(members);
        print(stdout, "%s%s", indent, last ? "└── " : "├── ");
        if (!json_field(member, "path")) {
            print_account(org, member);
            continue;
        }
        g_autofree char *name = g_strdelimit(g_strdup(json_text(member, "name")), "\n", ' ');
        print_styled(stdout, BOLD, "%s/", name);
        print_styled(stdout, DIM, "  %s\n", json_text(member, "id"));
        g_autofree char *deeper = g_strconcat(indent, last ? "    " : "│   ", NULL);
        print_branch(org, children, json_text(member, "id"), deeper);
    }
}

static bool show_org(Cli *cli, GError **error)
{
    g_autoptr(json_t) org = cli_call(cli, "GET", "/stackfan/v1/organization", NULL, error);
    if (!org || cli_print_json(cli, NULL, org))
        return org != NULL;
    g_autoptr(json_t) members = json_copy(json_field(org, "accounts"));
    json_array_extend(members, json_field(org, "units"));
    g_autoptr(json_t) children = json_group_by(members, "parent");
    print_styled(stdout, BOLD, "/");
    print_styled(stdout, DIM, "  %s\n", json_text(org, "root"));
    print_branch(org, children, json_text(org, "root"), "");
    print(stdout, "\n");
    print_totals(org);
    return true;
}

const CliCommand HOME_COMMANDS[] = {
    {"init", "", ONE(FLAG_ORG) | ONE(FLAG_MANAGEMENT_ACCOUNT), init,
     "Set up a home for an organization",
     "Checks the organization file and writes config.yaml. The file stays where it is, and is "
     "read\n"
     "again whenever it changes.",
     "init --org org.yaml\n"
     "init --org accounts.csv --management-account 012345678901"},
    {"org show", "", 0, show_org, "Show the organization as a tree", NULL,
     "org show\norg show --json"},
    {0},
};
