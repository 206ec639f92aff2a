#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/output/facts_text.h"
#include "cli/output/place_list.h"
#include "cli/output/promotion_view.h"
#include "cli/output/provenance_text.h"
#include "cli/output/report_html.h"
#include "cli/output/table.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

enum {
    PAGE_ACCOUNTS = 1000
};

static const char *const ACCOUNT_FIELDS[] = {"stack_domain_id", "account_name", "ou_path",
                                             "account_status"};
static const char *const COUNT_FIELDS[] = {"current", "behind", "not_deployed",
                                           "drifted", "failed", "never_checked"};

/* In CSV they follow the problems, so that no earlier column moves. */
static const char *const LATER_COUNT_FIELDS[] = {"check_failed", "inactive"};

static char *place_text(const json_t *instance, const char *words)
{
    return g_strdup_printf("%s/%s %s", json_text(instance, "stack_set_name"),
                           json_text(instance, "region"), words);
}

static char *problems_of(const json_t *account)
{
    g_autoptr(GPtrArray) problems = strings_new();
    JSON_EACH (instance, json_field(account, "instances")) {
        /* An entry's own state serves where a server gives no facts. */
        g_autoptr(GPtrArray) names = facts_problem_names(
            json_field(instance, "facts") ? json_field(instance, "facts") : instance);
        FOR_EACH (const char, name, names)
            g_ptr_array_add(problems, place_text(instance, name));
    }
    return strings_join(problems, "; ");
}

static char *overrides_of(const json_t *account)
{
    g_autoptr(GPtrArray) overrides = strings_new();
    JSON_EACH (instance, json_field(account, "instances")) {
        g_autofree char *names = list_text(json_field(instance, "overrides"));
        if (*names)
            g_ptr_array_add(overrides, place_text(instance, names));
    }
    return strings_join(overrides, "; ");
}

static GPtrArray *exemptions_of(const json_t *account)
{
    GPtrArray *exemptions = strings_new();
    JSON_EACH (instance, json_field(account, "instances")) {
        g_autofree char *words = facts_exemption_text(json_field(instance, "facts"));
        if (words)
            g_ptr_array_add(exemptions, place_text(instance, words));
    }
    return exemptions;
}

/* A set's regions mostly share a revision, which is then named once. */
static GPtrArray *sources_of(const json_t *account, const json_t *report)
{
    GPtrArray *sources = strings_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    JSON_EACH (instance, json_field(account, "instances")) {
        const json_t *provenance = provenance_in_report(report, instance);
        g_autofree char *text = provenance && g_hash_table_add(seen, (void *)provenance)
                                    ? provenance_text(provenance)
                                    : NULL;
        if (text)
            g_ptr_array_add(sources, g_strdup_printf("%s revision %d: %s",
                                                     json_text(instance, "stack_set_name"),
                                                     (int)json_int(instance, "revision"), text));
    }
    return sources;
}

static void print_csv(const GPtrArray *accounts, const json_t *report)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ACCOUNT_FIELDS); i++)
        print(stdout, "%s,", ACCOUNT_FIELDS[i]);
    print(stdout, "compliant,");
    for (size_t i = 0; i < G_N_ELEMENTS(COUNT_FIELDS); i++)
        print(stdout, "%s,", COUNT_FIELDS[i]);
    print(stdout, "problems,");
    for (size_t i = 0; i < G_N_ELEMENTS(LATER_COUNT_FIELDS); i++)
        print(stdout, "%s,", LATER_COUNT_FIELDS[i]);
    print(stdout, "overrides,stated_sources,exempt,checked_out,exemptions\n");
    FOR_EACH (const PlaceItem, item, accounts) {
        g_autoptr(json_t) account = place_item_json(item);
        for (size_t i = 0; i < G_N_ELEMENTS(ACCOUNT_FIELDS); i++)
            print_csv_cell(json_text(account, ACCOUNT_FIELDS[i]), false);
        print(stdout, "%s,", json_flag(account, "compliant") ? "yes" : "no");
        for (size_t i = 0; i < G_N_ELEMENTS(COUNT_FIELDS); i++)
            print(stdout, "%d,", (int)json_int(json_field(account, "counts"), COUNT_FIELDS[i]));
        g_autofree char *problems = problems_of(account);
        g_autofree char *overrides = overrides_of(account);
        print_csv_cell(problems, false);
        for (size_t i = 0; i < G_N_ELEMENTS(LATER_COUNT_FIELDS); i++)
            print(stdout, "%d,",
                  (int)json_int(json_field(account, "counts"), LATER_COUNT_FIELDS[i]));
        print_csv_cell(overrides, false);
        g_autoptr(GPtrArray) sources = sources_of(account, report);
        g_autofree char *stated = strings_join(sources, "; ");
        print_csv_cell(stated, false);
        print(stdout, "%d,%d,", (int)json_int(json_field(account, "counts"), "exempt"),
              (int)json_int(json_field(account, "counts"), "checked_out"));
        g_autoptr(GPtrArray) exemptions = exemptions_of(account);
        g_autofree char *all = strings_join(exemptions, "; ");
        print_csv_cell(all, true);
    }
}

static void print_table(const GPtrArray *accounts, const ComplianceTotal *sum)
{
    enum {
        SHOWN_BYTES = 100
    };
    Table *table =
        table_new("ACCOUNT\tNAME\tOU\tSTATUS\tCOMPLIANT\tINSTANCES\tNEVER CHECKED\tPROBLEMS");
    int overriding = 0;
    FOR_EACH (const PlaceItem, item, accounts) {
        g_autoptr(json_t) account = place_item_json(item);
        g_autofree char *problems = problems_of(account);
        text_truncate(problems, SHOWN_BYTES);
        g_autofree char *overrides = overrides_of(account);
        text_truncate(overrides, SHOWN_BYTES);
        overriding += *overrides != '\0';
        g_autofree char *remarks = *overrides ? g_strconcat(problems, *problems ? "; " : "",
                                                            "overrides: ", overrides, NULL)
                                              : g_strdup(problems);
        const char *word = facts_compliance_word(account);
        for (size_t i = 0; i < G_N_ELEMENTS(ACCOUNT_FIELDS); i++)
            table_cell(table, PLAIN, json_text(account, ACCOUNT_FIELDS[i]));
        table_cell(table, facts_style(word), word);
        table_number(table, (gint64)json_array_size(json_field(account, "instances")));
        table_number(table, json_int(json_field(account, "counts"), "never_checked"));
        table_cell(table, PLAIN, remarks);
        g_autoptr(GPtrArray) exemptions = exemptions_of(account);
        FOR_EACH (const char, exemption, exemptions) {
            g_autofree char *line = g_strconcat("exempted: ", exemption, NULL);
            table_lines(table, line);
        }
    }
    table_finish(table, stdout);
    g_autofree char *total = facts_compliance_total(sum);
    print(stdout, "\n%s, by their last deployments and drift checks.\n", total);
    if (overriding)
        print(stdout, "Accounts with overrides, which differ from their sets' values: %d.\n",
              overriding);
}

typedef struct {
    GPtrArray *accounts;
    ComplianceTotal total;
    json_t *rest; /* the other fields */
} Report;

static void report_clear(Report *report)
{
    g_ptr_array_unref(report->accounts);
    json_decref(report->rest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

static void take_page(json_t *page, void *data)
{
    Report *report = data;
    JSON_EACH (account, json_field(page, "accounts")) {
        place_list_add(report->accounts, account);
        facts_compliance_add(&report->total, account);
    }
    /* Each page has the provenance of its own instances' revisions. */
    json_object_update_recursive(report->rest, page);
    json_object_del(report->rest, "accounts");
    json_object_del(report->rest, "page_info");
}

static bool read_report(Cli *cli, Report *report, GError **error)
{
    static const char path[] = "/stackfan/v1/report";
    g_autoptr(json_t) query =
        json_pack("{ss* si}", "stack_set_name", cli->set_name, "limit", PAGE_ACCOUNTS);
    g_autoptr(GError) problem = NULL;
    if (cli_each_page(cli, path, query, NULL, take_page, report, &problem))
        return true;
    /* A server of an earlier release gives the report only whole. */
    json_object_del(query, "limit");
    if (report->accounts->len == 0 && strstr(problem->message, "unknown parameter 'limit'"))
        return cli_each_page(cli, path, query, NULL, take_page, report, error);
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static bool report(Cli *cli, GError **error)
{
    static const char *const formats[] = {"table", "csv", "json", "html", NULL};
    const char *format = formats[0];
    if (!arguments_choice(cli->arguments, FLAG_FORMAT, formats, &format, error) ||
        !arguments_exclude(cli->arguments, FLAG_FORMAT, FLAG_JSON, error))
        return false;
    cli->json |= format == formats[2];
    g_auto(Report) read = {place_list_new(), .rest = json_object()};
    if (!read_report(cli, &read, error))
        return false;
    if (place_list_print_json(cli, "accounts", read.accounts, read.rest))
        return true;
    if (format == formats[1]) {
        print_csv(read.accounts, read.rest);
        return true;
    }
    if (format == formats[3]) {
        report_print_html(read.rest, read.accounts, &read.total);
        return true;
    }
    print_table(read.accounts, &read.total);
    JSON_EACH (hold, json_field(read.rest, "promotion_holds"))
        promotion_print_hold(json_text(hold, "stack_set_name"), hold);
    return true;
}

static void print_account_instances(const json_t *instances)
{
    Table *table = table_new("SET\tREGION\tSTATE\tREVISION\tLAST JOB\tDRIFT\tIN HAND\tOVERRIDES");
    JSON_EACH (instance, instances) {
        const json_t *facts = json_field(instance, "facts");
        g_autofree char *revision = g_strdup_printf("%d", (int)json_int(instance, "revision"));
        g_autofree char *drift =
            facts_drift_text(facts, json_text(instance, "drift_check_time"), time_text);
        g_autofree char *activity = facts_activity_text(facts);
        g_autofree char *overrides = list_text(json_field(instance, "overrides"));
        table_cell(table, PLAIN, json_text(instance, "stack_set_name"));
        table_cell(table, PLAIN, json_text(instance, "region"));
        table_cell(table, facts_style(json_text(instance, "state")), json_text(instance, "state"));
        table_cell(table, PLAIN, json_field(instance, "revision") ? revision : "-");
        table_cell(table, PLAIN, json_text(facts, "last_job"));
        table_cell(table, PLAIN, drift);
        table_cell(table, PLAIN, activity);
        table_cell(table, PLAIN, overrides);
    }
    print(stdout, "\n");
    table_finish(table, stdout);
    JSON_EACH (instance, instances) {
        g_autoptr(GPtrArray) sentences = facts_outstanding(json_field(instance, "facts"));
        if (sentences->len > 0)
            print_styled(stdout, BOLD, "\n%s in %s\n", json_text(instance, "stack_set_name"),
                         json_text(instance, "region"));
        FOR_EACH (const char, sentence, sentences)
            print_indented(stdout, 2, sentence);
    }
}

static bool show_account(Cli *cli, GError **error)
{
    g_autofree char *id = g_uri_escape_string(cli->set_name, NULL, FALSE);
    g_autofree char *path = g_strconcat("/stackfan/v1/accounts/", id, NULL);
    g_autoptr(json_t) account = cli_call(cli, "GET", path, NULL, error);
    if (!account || cli_print_json(cli, NULL, account))
        return account != NULL;
    g_autofree char *name = account_text(account);
    print_field("Account", name);
    print_field("OU", json_text(account, "ou_path"));
    print_field("Status", json_text(account, "account_status"));
    print_field("Compliant", facts_compliance_word(account));
    print_values("Tags", json_field(account, "tags"));
    if (json_array_size(json_field(account, "instances")) > 0)
        print_account_instances(json_field(account, "instances"));
    g_autoptr(GPtrArray) sources = sources_of(account, account);
    if (sources->len > 0)
        print_styled(stdout, BOLD, "\nSources, " PROVENANCE_CAVEAT "\n");
    FOR_EACH (const char, source, sources)
        print_indented(stdout, 2, source);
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
     "It reports what the last deployments and drift checks recorded, and checks nothing itself.\n"
     "--format is table, csv, json, or html for one file of evidence.",
     "report\nreport baseline --format csv\nreport --format html > report.html"},
    {"account show", "ID", 0, show_account, "Show one account across all sets", NULL,
     "account show 012345678901"},
    {0},
};
