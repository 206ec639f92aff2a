#include "cli/commands/commands.h"

#include "cli/output/table.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

static const char *const FIELDS[] = {"time",   "principal", "account_id", "call_identity",
                                     "action", "resource",  "request_id", "source",
                                     "result", "detail",    "note"};

/* A date starts at local midnight, and a time without a zone is local too. */
static bool add_since(const Cli *cli, json_t *query, GError **error)
{
    const char *given = arguments_value(cli->arguments, FLAG_SINCE);
    if (!given)
        return true;
    int seconds = 0;
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autofree char *full = g_strconcat(given, strchr(given, ':') ? "" : "T00:00:00", NULL);
    g_autoptr(GDateTime) since =
        text_parse_duration(given, &seconds, NULL)
            ? g_date_time_new_from_unix_utc(g_get_real_time() / G_USEC_PER_SEC - seconds)
            : g_date_time_new_from_iso8601(full, zone);
    g_autofree char *text = since ? g_date_time_format_iso8601(since) : NULL;
    json_put_text(query, "since", text);
    return since || fail(error, ERR_INVALID,
                         "--since takes a date (2026-01-02), a time (2026-01-02T03:04:05Z) or a "
                         "duration up to 7d; not '%s'",
                         given);
}

static void print_jsonl(json_t *entries, void *cli)
{
    client_idle(((Cli *)cli)->client);
    JSON_EACH (entry, entries) {
        g_autofree char *line = json_encode(entry, JSON_COMPACT);
        (void)puts(line);
    }
}

static void print_csv(json_t *entries, void *cli)
{
    client_idle(((Cli *)cli)->client);
    JSON_EACH (entry, entries) {
        for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
            print_csv_cell(json_text(entry, FIELDS[i]), i + 1 == G_N_ELEMENTS(FIELDS));
    }
}

static void print_table(const json_t *entries)
{
    Table *table = table_new(
        "TIME\tPRINCIPAL\tACCOUNT\tIDENTITY\tACTION\tRESOURCE\tSOURCE\tRESULT\tDETAIL\tNOTE");
    JSON_EACH (entry, entries) {
        table_time(table, json_text(entry, "time"));
        for (size_t i = 1; i < G_N_ELEMENTS(FIELDS); i++)
            if (!g_str_equal(FIELDS[i], "request_id"))
                table_cell(table, PLAIN, json_text(entry, FIELDS[i]));
    }
    table_finish(table, stdout);
}

static bool list_audit(Cli *cli, GError **error)
{
    static const char path[] = "/stackfan/v1/audit";
    static const char *const formats[] = {"table", "jsonl", "csv", NULL};
    static const char *const results[] = {"success", "denied", "refused", "failed", NULL};
    const char *format = formats[0];
    const char *result = NULL;
    g_autoptr(json_t) query = json_object();
    if (!arguments_choice(cli->arguments, FLAG_FORMAT, formats, &format, error) ||
        !arguments_choice(cli->arguments, FLAG_RESULT, results, &result, error) ||
        !arguments_exclude(cli->arguments, FLAG_FORMAT, FLAG_JSON, error) ||
        !add_since(cli, query, error))
        return false;
    g_autoptr(GPtrArray) accounts = arguments_list(cli->arguments, FLAG_ACCOUNT, error);
    if (!accounts)
        return false;
    g_autofree char *any_account = strings_join(accounts, "|");
    json_put_text(query, "account_id", accounts->len ? any_account : NULL);
    json_put_text(query, "result", result);
    for (Flag flag = FLAG_PRINCIPAL; flag <= FLAG_RESOURCE; flag++)
        json_put_text(query, flag_info(flag)->name, arguments_value(cli->arguments, flag));
    bool csv = g_str_equal(format, "csv");
    for (size_t i = 0; csv && i < G_N_ELEMENTS(FIELDS); i++)
        print(stdout, "%s%c", FIELDS[i], i + 1 < G_N_ELEMENTS(FIELDS) ? ',' : '\n');
    if (format != formats[0])
        return cli_each_page(cli, path, query, "entries", csv ? print_csv : print_jsonl, cli,
                             error);
    g_autoptr(json_t) entries = cli_list(cli, path, query, "entries", error);
    if (entries && !cli_print_json(cli, "entries", entries))
        print_table(entries);
    return entries != NULL;
}

const CliCommand AUDIT_COMMANDS[] = {
    {"audit list", "",
     FLAGS(FLAG_ACCOUNT, FLAG_PRINCIPAL, FLAG_ACTION, FLAG_RESOURCE, FLAG_RESULT, FLAG_SINCE,
           FLAG_FORMAT),
     list_audit, "List every write and every denial, newest first",
     "The management account sees all entries, and any other account its own.",
     "audit list --result denied --since 24h\naudit list --resource baseline --format csv"},
    {0},
};
