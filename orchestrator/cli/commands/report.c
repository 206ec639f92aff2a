#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/output/promotion_view.h"
#include "cli/output/table.h"
#include "support/list.h"
#include "support/text.h"

static const char *const ACCOUNT_FIELDS[] = {"stack_domain_id", "account_name", "ou_path",
                                             "account_status"};
static const char *const COUNT_FIELDS[] = {"current", "behind", "not_deployed",
                                           "drifted", "failed", "never_checked"};

static char *problems_of(const json_t *account)
{
    g_autoptr(GPtrArray) problems = strings_new();
    JSON_EACH (instance, json_field(account, "instances"))
        if (!g_str_equal(json_text(instance, "state"), "current"))
            g_ptr_array_add(problems,
                            g_strdup_printf("%s/%s %s", json_text(instance, "stack_set_name"),
                                            json_text(instance, "region"),
                                            json_text(instance, "state")));
    return strings_join(problems, "; ");
}

static void print_csv(const json_t *accounts)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ACCOUNT_FIELDS); i++)
        print(stdout, "%s,", ACCOUNT_FIELDS[i]);
    print(stdout, "compliant,");
    for (size_t i = 0; i < G_N_ELEMENTS(COUNT_FIELDS); i++)
        print(stdout, "%s,", COUNT_FIELDS[i]);
    print(stdout, "problems\n");
    JSON_EACH (account, accounts) {
        for (size_t i = 0; i < G_N_ELEMENTS(ACCOUNT_FIELDS); i++)
            print_csv_cell(json_text(account, ACCOUNT_FIELDS[i]), false);
        print(stdout, "%s,", json_flag(account, "compliant") ? "yes" : "no");
        for (size_t i = 0; i < G_N_ELEMENTS(COUNT_FIELDS); i++)
            print(stdout, "%d,", (int)json_int(json_field(account, "counts"), COUNT_FIELDS[i]));
        g_autofree char *problems = problems_of(account);
        print_csv_cell(problems, true);
    }
}

static void print_table(const json_t *accounts)
{
    enum {
        SHOWN_BYTES = 100
    };
    Table *table =
        table_new("ACCOUNT\tNAME\tOU\tSTATUS\tCOMPLIANT\tINSTANCES\tNEVER CHECKED\tPROBLEMS");
    int compliant = 0;
    JSON_EACH (account, accounts) {
        g_autofree char *problems = problems_of(account);
        text_truncate(problems, SHOWN_BYTES);
        bool good = json_flag(account, "compliant");
        compliant += good;
        for (size_t i = 0; i < G_N_ELEMENTS(ACCOUNT_FIELDS); i++)
            table_cell(table, PLAIN, json_text(account, ACCOUNT_FIELDS[i]));
        table_cell(table, good ? GREEN : RED, good ? "yes" : "no");
        table_number(table, (gint64)json_array_size(json_field(account, "instances")));
        table_number(table, json_int(json_field(account, "counts"), "never_checked"));
        table_cell(table, PLAIN, problems);
    }
    table_finish(table, stdout);
    print(stdout, "\nCompliant: %d of %zu, by their last deployments and drift checks.\n",
          compliant, json_array_size(accounts));
}

static bool report(Cli *cli, GError **error)
{
    static const char *const formats[] = {"table", "csv", "json", NULL};
    const char *format = formats[0];
    g_autoptr(json_t) query = json_pack("{ss*}", "stack_set_name", cli->set_name);
    if (!arguments_choice(cli->arguments, FLAG_FORMAT, formats, &format, error) ||
        !arguments_exclude(cli->arguments, FLAG_FORMAT, FLAG_JSON, error))
        return false;
    cli->json |= format == formats[2];
    g_autoptr(json_t) answer = cli_call(cli, "GET", "/stackfan/v1/report", query, error);
    if (!answer || cli_print_json(cli, NULL, answer))
        return answer != NULL;
    if (format == formats[1]) {
        print_csv(json_field(answer, "accounts"));
        return true;
    }
    print_table(json_field(answer, "accounts"));
    JSON_EACH (hold, json_field(answer, "promotion_holds"))
        promotion_print_hold(json_text(hold, "stack_set_name"), hold);
    return true;
}

static char *shown(const json_t *value)
{
    return value ? value_text(value) : g_strdup("-");
}

static char *remarks_on(const json_t *variable)
{
    g_autoptr(GPtrArray) remarks = strings_new();
    JSON_EACH (layer, json_field(variable, "overridden")) {
        g_autofree char *value = shown(json_object_get(layer, "value"));
        g_ptr_array_add(remarks, g_strdup_printf("%s from %s", value, json_text(layer, "source")));
    }
    return strings_join(remarks, "; ");
}

static bool explain(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/variables");
    g_autoptr(json_t) query = json_object();
    g_autoptr(json_t) answer = request_add_place(cli, query, true, error)
                                   ? cli_call(cli, "GET", path, query, error)
                                   : NULL;
    if (!answer || cli_print_json(cli, NULL, answer))
        return answer != NULL;
    Table *table = table_new("VARIABLE\tVALUE\tFROM\tINSTEAD OF");
    JSON_EACH (variable, json_field(answer, "variables")) {
        g_autofree char *value = shown(json_object_get(variable, "value"));
        g_autofree char *remarks = remarks_on(variable);
        table_cell(table, PLAIN, json_text(variable, "name"));
        table_cell(table, PLAIN, value);
        table_cell(table, PLAIN, json_text(variable, "source"));
        table_cell(table, DIM, remarks);
    }
    table_finish(table, stdout);
    print(stdout, "\nThese are what revision %d gives it now", (int)json_int(answer, "revision"));
    if (json_field(answer, "deployed_revision"))
        print(stdout, "; it last deployed revision %d", (int)json_int(answer, "deployed_revision"));
    print(stdout, ".\n");
    JSON_EACH (variable, json_field(answer, "variables")) {
        g_autofree char *deployed = shown(json_object_get(variable, "deployed_value"));
        if (json_object_get(variable, "deployed_value"))
            print_styled(stdout, YELLOW, "%s was deployed as %s.\n", json_text(variable, "name"),
                         deployed);
    }
    return true;
}

const CliCommand REPORT_COMMANDS[] = {
    {"vars explain", "NAME", FLAGS(PLACE_FLAGS), explain,
     "Show where each of an instance's values comes from",
     "From the weakest: the template's default, the set, rules from general to specific, another "
     "set's\noutput, the instance's override. The instance need not exist yet.",
     "vars explain baseline --account 012345678901 --region cn-north-4"},
    {"report", "[NAME]", FLAGS(FLAG_FORMAT), report, "Report each account's compliance",
     "It reports what the last deployments and drift checks recorded, and checks nothing itself.",
     "report\nreport baseline --format csv\nreport --json"},
    {0},
};
