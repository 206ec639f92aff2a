#include "cli/commands/commands.h"

#include "cli/follow.h"
#include "cli/options/request.h"
#include "cli/output/summary.h"
#include "cli/output/table.h"

static json_t *fetch_schedules(Cli *cli, GError **error)
{
    g_autoptr(json_t) query = json_pack("{ss*}", "stack_set_name", cli->set_name);
    return cli_list(cli, "/stackfan/v1/schedules", query, "schedules", error);
}

static void print_schedules(const json_t *schedules)
{
    Table *table = table_new("SET\tSCHEDULE\tDOES\tWHEN\tNEXT RUNS\tLAST RUN\tRUNS AS");
    JSON_EACH (schedule, schedules) {
        g_autoptr(GString) next = g_string_new(NULL);
        JSON_EACH (run, json_field(schedule, "next_runs")) {
            g_autofree char *time = time_text(json_string_value(run));
            g_string_append_printf(next, "%s%s", run_index ? ", " : "", time);
        }
        g_autofree char *when =
            g_strjoin(" ", json_text_or(schedule, "cron", json_text(schedule, "rate")),
                      json_text(schedule, "time_zone"), NULL);
        const char *result = json_text(schedule, "last_result");
        g_autofree char *id = g_strndup(json_text_or(schedule, "last_operation_id", "-"), 8);
        g_autofree char *last = g_strjoin(" ", id, result, NULL);
        bool went_wrong = json_text(schedule, "last_error") || g_strcmp0(result, "failed") == 0;
        table_cell(table, PLAIN, json_text(schedule, "stack_set_name"));
        table_cell(table, PLAIN, json_text(schedule, "schedule_name"));
        table_cell(table, PLAIN, json_text(schedule, "task"));
        table_cell(table, PLAIN, when);
        table_cell(table, PLAIN, next->str);
        table_cell(table, went_wrong ? RED : PLAIN,
                   json_text(schedule, "last_error") ? "refused" : last);
        table_cell(table, PLAIN, json_text(schedule, "principal"));
    }
    table_finish(table, stdout);
    JSON_EACH (schedule, schedules)
        if (json_text(schedule, "last_error"))
            print_styled(stdout, RED, "\n%s of %s was refused: %s\n",
                         json_text(schedule, "schedule_name"),
                         json_text(schedule, "stack_set_name"), json_text(schedule, "last_error"));
}

static void warn_without_server(const Cli *cli)
{
    if (!client_has_server(cli->client))
        print_styled(stderr, YELLOW,
                     "Schedules run only while 'stackfan serve' does, and it is not running.\n");
}

static bool add_schedule(Cli *cli, GError **error)
{
    static const char *const tasks[] = {"redeploy", "drift", "repair", NULL};
    const Arguments *arguments = cli->arguments;
    const char *task = NULL;
    if (!arguments_choice(arguments, FLAG_DO, tasks, &task, error))
        return false;
    if (!task)
        return fail(error, ERR_INVALID, "say what it does: --do redeploy, drift or repair");
    g_autofree char *path = cli_own_path(cli, "/schedules");
    g_autoptr(json_t) body = json_pack("{ss ss* ss* ss* ss*}", "task", task, "cron",
                                       arguments_value(arguments, FLAG_CRON), "rate",
                                       arguments_value(arguments, FLAG_RATE), "time_zone",
                                       arguments_value(arguments, FLAG_TIME_ZONE), "schedule_name",
                                       arguments_value(arguments, FLAG_NAME));
    g_autoptr(json_t) answer = request_add_preferences(cli, body, "operation_preferences", error)
                                   ? cli_call(cli, "POST", path, body, error)
                                   : NULL;
    if (!answer)
        return false;
    cli->changed = true;
    /* A key may be allowed to add a schedule and not to list them. */
    g_autoptr(json_t) all = fetch_schedules(cli, NULL);
    g_autoptr(json_t) by_name = json_group_by(all, "schedule_name");
    const json_t *added = json_field(by_name, json_text(answer, "schedule_name"));
    warn_without_server(cli);
    if (cli_print_json(cli, NULL, added ? json_array_get(added, 0) : answer))
        return true;
    print(stdout, "Added the schedule %s.\n", json_text(answer, "schedule_name"));
    if (added)
        print_schedules(added);
    return true;
}

static bool list_schedules(Cli *cli, GError **error)
{
    g_autoptr(json_t) schedules = fetch_schedules(cli, error);
    if (!schedules || cli_print_json(cli, "schedules", schedules))
        return schedules != NULL;
    if (json_array_size(schedules) == 0) {
        print(stdout, "No schedules.\n");
        return true;
    }
    print_schedules(schedules);
    warn_without_server(cli);
    return true;
}

static bool remove_schedule(Cli *cli, GError **error)
{
    g_autoptr(json_t) all = cli->operand ? json_array() : fetch_schedules(cli, error);
    if (!all)
        return false;
    if (!cli->operand && json_array_size(all) != 1)
        return fail(error, ERR_INVALID,
                    "the set has %zu schedules; name one from 'stackfan schedule list %s'",
                    json_array_size(all), cli->set_name);
    const char *name =
        cli->operand ? cli->operand : json_text(json_array_get(all, 0), "schedule_name");
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *rest = g_strconcat("/schedules/", escaped, NULL);
    g_autofree char *path = cli_own_path(cli, rest);
    g_autoptr(json_t) answer = cli_call(cli, "DELETE", path, NULL, error);
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Removed the schedule %s of %s.\n", name, cli->set_name);
    return answer != NULL;
}

static void report_waiting(Cli *cli, const json_t *waiting)
{
    JSON_EACH (wait, waiting) {
        g_autofree char *ids = list_text(json_field(wait, "domain_ids"));
        print_styled(cli->progress, YELLOW, "%s waits. %s\n", json_text(wait, "stack_set_name"),
                     json_text(wait, "message"));
        if (*ids)
            print(cli->progress, "  %s\n", ids);
        if (g_str_equal(json_text(wait, "reason"), "consent"))
            cli_print_next(cli, "reconcile %s --yes", json_text(wait, "stack_set_name"));
        if (g_str_equal(json_text(wait, "reason"), "preview"))
            cli_print_next(cli, "preview %s --diff", json_text(wait, "stack_set_name"));
        cli->exit_code = exit_code_worse(cli->exit_code, EXIT_WAITING);
    }
}

static bool reconcile(Cli *cli, GError **error)
{
    g_autoptr(json_t) body =
        json_pack("{ss* sb}", "stack_set_name", cli->set_name, "consent", cli_has(cli, FLAG_YES));
    g_autoptr(json_t) operations = json_array();
    g_autoptr(json_t) waiting = NULL;
    for (bool stopped = false; !waiting && !stopped;) {
        g_autoptr(json_t) answer =
            follow_send(cli, "POST", "/stackfan/v1/reconciliations", body, error);
        if (!answer)
            return false;
        waiting = json_incref(json_field(answer, "waiting"));
        if (waiting)
            break;
        cli->changed = true;
        cli->set_name = json_text(answer, "stack_set_name");
        json_t *operation = follow_operation(cli, json_text(answer, "stack_set_operation_id"),
                                             FOLLOW_DRIVING, error);
        cli->set_name = NULL;
        if (json_array_append_new(operations, operation) != 0)
            return false;
        print(cli->progress, "\n");
        stopped = g_str_has_prefix(json_text(operation, "status"), "STOP_");
    }
    report_waiting(cli, waiting);
    g_autoptr(json_t) document = json_pack("{sO so}", "operations", operations, "waiting",
                                           waiting ? json_incref(waiting) : json_array());
    if (!cli_print_json(cli, NULL, document) &&
        json_array_size(operations) + json_array_size(waiting) == 0)
        print(stdout, "Nothing to do%s.\n",
              json_text(body, "stack_set_name") ? "" : " for the sets with auto-deploy on");
    return true;
}

const CliCommand AUTOMATION_COMMANDS[] = {
    {"schedule add", "NAME",
     FLAGS(FLAG_CRON, FLAG_RATE, FLAG_DO, FLAG_TIME_ZONE, FLAG_NAME, PREFERENCE_FLAGS, FLAG_REASON),
     add_schedule, "Redeploy, check or repair a set regularly",
     "'serve' runs it, as you. Each instance gets its own last good inputs, so no revision "
     "spreads.",
     "schedule add baseline --rate 6h --do repair --max-concurrent 10 --soft\nschedule add "
     "baseline --cron '30 2 * * MON-FRI' --time-zone Asia/Shanghai --do drift"},
    {"schedule list", "[NAME]", 0, list_schedules,
     "List schedules and their next runs, in local time", NULL, "schedule list"},
    {"schedule remove", "NAME [SCHEDULE]", FLAGS(FLAG_REASON), remove_schedule, "Remove a schedule",
     "A set's only schedule need not be named.", "schedule remove baseline repair"},
    {"reconcile", "[NAME]", FLAGS(FLAG_REASON), reconcile,
     "Catch up with accounts that joined, moved, left or were released",
     "Does once what 'serve' keeps doing. It catches up instances that were frozen, exempt or "
     "checked\nout. Then every set with auto-deploy on, or the one "
     "named, follows the organization.\nExits 4 if something has to wait. --yes destroys leavers' "
     "instances even past the "
     "set's cap,\nand lets a restored home follow the organization again.",
     "reconcile\nreconcile baseline --yes"},
    {0},
};
