#include "cli/commands/commands.h"

#include "cli/output/provenance_text.h"
#include "cli/output/table.h"
#include "support/clock.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

/* The columns of the CSV. */
static const char *const FIELDS[] = {
    "time",   "principal", "account_id", "call_identity", "action", "resource",     "request_id",
    "source", "result",    "detail",     "note",          "reason", "operation_id", "changes"};
/* These follow, each with "stated_" before its name. */
static const char *const STATED_FIELDS[] = {"repository", "commit", "dirty", "pull_request"};

/* A time without a zone is local. A date stands for its start, or with --until for its end. */
static GDateTime *parse_time(const char *given, Flag flag)
{
    int seconds = 0;
    if (text_parse_duration(given, &seconds, NULL))
        return g_date_time_new_from_unix_utc(g_get_real_time() / G_USEC_PER_SEC - seconds);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    return clock_parse_typed(given, zone, flag == FLAG_UNTIL);
}

static bool add_time(const Cli *cli, Flag flag, json_t *query, GError **error)
{
    const char *given = arguments_value(cli->arguments, flag);
    if (!given)
        return true;
    g_autoptr(GDateTime) time = parse_time(given, flag);
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    json_put_text(query, flag_info(flag)->name, text);
    return time || fail(error, ERR_INVALID,
                        "--%s takes a date (2026-01-02), a time (2026-01-02T03:04:05Z) or a "
                        "duration up to 7d; not '%s'",
                        flag_info(flag)->name, given);
}

static void print_jsonl(json_t *entries, void *cli)
{
    client_idle(((Cli *)cli)->client);
    JSON_EACH (entry, entries) {
        g_autofree char *line = json_encode(entry, JSON_COMPACT);
        (void)puts(line);
    }
}

static void print_value(const json_t *value, bool is_last)
{
    g_autofree char *text = value ? json_display(value) : NULL;
    print_csv_cell(text, is_last);
}

static void print_csv_heading(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
        print(stdout, "%s,", FIELDS[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(STATED_FIELDS); i++)
        print(stdout, "stated_%s%c", STATED_FIELDS[i],
              i + 1 < G_N_ELEMENTS(STATED_FIELDS) ? ',' : '\n');
}

static void print_csv(json_t *entries, void *cli)
{
    client_idle(((Cli *)cli)->client);
    JSON_EACH (entry, entries) {
        for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
            print_value(json_field(entry, FIELDS[i]), false);
        for (size_t i = 0; i < G_N_ELEMENTS(STATED_FIELDS); i++)
            print_value(json_field(json_field(entry, "provenance"), STATED_FIELDS[i]),
                        i + 1 == G_N_ELEMENTS(STATED_FIELDS));
    }
}

static char *side_text(const json_t *change, const char *side)
{
    const json_t *value = json_object_get(change, side);
    return value ? json_encode(value, 0) : g_strdup("(none)");
}

static char *change_text(const json_t *change)
{
    GString *line = g_string_new(json_text(change, "field"));
    g_autofree char *before = side_text(change, "before");
    g_autofree char *after = side_text(change, "after");
    g_string_append_printf(line, ": %s -> %s", before, after);
    const json_t *instances = json_field(change, "instances");
    g_autofree char *named = instances ? list_text(instances) : NULL;
    int unnamed = (int)(json_int(change, "instance_count") - (gint64)json_array_size(instances));
    if (named)
        g_string_append_printf(line, " in %s", named);
    if (unnamed > 0)
        g_string_append_printf(line, " and %d more", unnamed);
    if (json_flag(change, "proposed"))
        g_string_append(line, " (proposed)");
    return g_string_free(line, FALSE);
}

/* Each item takes one line, so that no text of a user's can pass for another item. */
static char *lines_below(const json_t *entry)
{
    g_autoptr(GPtrArray) lines = strings_new();
    const char *operation = json_text(entry, "operation_id");
    if (operation && g_strcmp0(operation, json_text(entry, "detail")) != 0)
        g_ptr_array_add(lines, g_strconcat("Operation: ", operation, NULL));
    if (json_text(entry, "reason"))
        g_ptr_array_add(lines, g_strconcat("Reason: ", json_text(entry, "reason"), NULL));
    g_autofree char *source = provenance_text(json_field(entry, "provenance"));
    if (source)
        g_ptr_array_add(lines, g_strconcat("Source: ", source, " (" PROVENANCE_CAVEAT ")", NULL));
    JSON_EACH (change, json_field(entry, "changes"))
        g_ptr_array_add(lines, change_text(change));
    FOR_EACH (char, line, lines)
        g_strdelimit(line, "\n", ' ');
    return lines->len ? strings_join(lines, "\n") : NULL;
}

static char *zoned_time(const char *time)
{
    g_autoptr(GDateTime) parsed = time ? g_date_time_new_from_iso8601(time, NULL) : NULL;
    g_autoptr(GDateTime) local = parsed ? g_date_time_to_local(parsed) : NULL;
    return local ? g_date_time_format(local, "%Y-%m-%d %H:%M:%S%:z") : NULL;
}

static void print_table(const json_t *entries)
{
    static const char *const columns[] = {"principal", "account_id", "call_identity",
                                          "action",    "resource",   "source",
                                          "result",    "detail",     "note"};
    Table *table = table_new(
        "TIME\tPRINCIPAL\tACCOUNT\tIDENTITY\tACTION\tRESOURCE\tSOURCE\tRESULT\tDETAIL\tNOTE");
    JSON_EACH (entry, entries) {
        g_autofree char *time = zoned_time(json_text(entry, "time"));
        table_cell(table, PLAIN, time);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            table_cell(table, PLAIN, json_text(entry, columns[i]));
        g_autofree char *lines = lines_below(entry);
        table_lines(table, lines);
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
        !add_time(cli, FLAG_SINCE, query, error) || !add_time(cli, FLAG_UNTIL, query, error))
        return false;
    g_autoptr(GPtrArray) accounts = arguments_list(cli->arguments, FLAG_ACCOUNT, error);
    if (!accounts)
        return false;
    g_autofree char *any_account = strings_join(accounts, "|");
    json_put_text(query, "account_id", accounts->len ? any_account : NULL);
    json_put_text(query, "result", result);
    json_put_text(query, "operation_id", arguments_value(cli->arguments, FLAG_OPERATION));
    for (Flag flag = FLAG_PRINCIPAL; flag <= FLAG_RESOURCE; flag++)
        json_put_text(query, flag_info(flag)->name, arguments_value(cli->arguments, flag));
    bool csv = g_str_equal(format, "csv");
    if (csv)
        print_csv_heading();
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
     FLAGS(FLAG_ACCOUNT, FLAG_PRINCIPAL, FLAG_ACTION, FLAG_RESOURCE, FLAG_RESULT, FLAG_OPERATION,
           FLAG_SINCE, FLAG_UNTIL, FLAG_FORMAT),
     list_audit, "List writes, denials and reads of secrets, newest first",
     "The management account sees all entries, and any other account its own. As DELEGATED_ADMIN,\n"
     "an account also sees everyone's entries about the organization's sets.",
     "audit list --result denied --since 24h\naudit list --principal ann --action deploy\n"
     "audit list --resource baseline --format csv"},
    {0},
};
