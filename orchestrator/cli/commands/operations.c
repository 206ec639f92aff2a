#include "cli/commands/commands.h"

#include "cli/consent.h"
#include "cli/follow.h"
#include "cli/options/request.h"
#include "cli/output/changes_view.h"
#include "cli/output/next_steps.h"
#include "cli/output/outcome.h"
#include "cli/output/provenance_text.h"
#include "cli/output/summary.h"
#include "cli/output/table.h"
#include "cli/output/waits.h"
#include "model/status.h"

#define OPERANDS "NAME [OPERATION]"
#define WHICH "OPERATION is an id, or the start of one; the default is the latest."

#define WHICH_ACTIVE                                                                               \
    "OPERATION is an id, or the start of one; the default is the latest unfinished one."

static json_t *fetch_operation(Cli *cli, const char *id, GError **error)
{
    g_autofree char *path = cli_operation_path(cli, id, "metadata");
    return cli_call(cli, "GET", path, NULL, error);
}

static json_t *fetch_operations(Cli *cli, GError **error)
{
    g_autofree char *path =
        (cli_has(cli, FLAG_ALL) ? cli_own_path : cli_rfs_path)(cli, "/operations");
    return cli_list(cli, path, NULL, "stack_set_operations", error);
}

static const char *id_of(const json_t *operation)
{
    return json_text(operation, "stack_set_operation_id");
}

static bool list_operations(Cli *cli, GError **error)
{
    g_autoptr(json_t) operations = fetch_operations(cli, error);
    if (!operations || cli_print_json(cli, "stack_set_operations", operations))
        return operations != NULL;
    if (json_array_size(operations) == 0) {
        print(stdout, "No operations.\n");
        return true;
    }
    Table *table = table_new("ID\tSTARTED\tACTION\tSTATUS\tTOTAL\tCOMPLETE\tFAILED\tCANCELLED\tSKIP"
                             "PED\tUNCHANGED\tIDENTITY");
    JSON_EACH (operation, operations) {
        g_autofree char *id = g_strndup(id_of(operation), 8);
        table_cell(table, PLAIN, id);
        table_time(table, json_text(operation, "create_time"));
        const char *kind = json_text_or(operation, "kind", "rollout");
        table_cell(table, PLAIN,
                   g_str_equal(kind, "rollout") ? json_text(operation, "action") : kind);
        table_cell(table, style_for(summary_status(operation)), summary_status(operation));
        JSON_EACH_FIELD (name, count, json_field(operation, "counts")) {
            if (summary_changes_guards(operation))
                table_cell(table, DIM, "-");
            else
                table_number(table, json_integer_value(count));
        }
        table_cell(table, PLAIN, json_text(operation, "call_identity"));
    }
    table_finish(table, stdout);
    return true;
}

static void print_tasks(const json_t *tasks)
{
    Table *table = table_new(PLACE_HEADINGS "\tRESULT\tREASON");
    JSON_EACH (task, tasks) {
        table_place(table, task);
        table_cell(table, style_for(json_text(task, "result")), json_text(task, "result"));
        table_cell(table, PLAIN, json_text(task, "reason"));
    }
    table_finish(table, stdout);
    print(stdout, "\n");
}

static void print_decisions(const json_t *operation)
{
    const json_t *decisions = json_field(operation, "decisions");
    if (!decisions)
        print_field("Approver", json_text(operation, "approver"));
    JSON_EACH (decision, decisions) {
        g_autofree char *time = time_text(json_text(decision, "time"));
        g_autofree char *where =
            json_field(decision, "wave")
                ? g_strdup_printf("the gate after wave %d", (int)json_int(decision, "wave"))
                : g_strdup(summary_changes_guards(operation) ? "the guards" : "the plans");
        const char *reason = json_text_or(decision, "reason", "");
        g_autofree char *text = g_strdup_printf("%s at %s (%s)%s%s", json_text(decision, "by"),
                                                time, where, *reason ? ": " : "", reason);
        print_field(g_str_equal(json_text(decision, "decision"), "approved") ? "Approved by"
                                                                             : "Rejected by",
                    text);
    }
}

static void print_details(const json_t *operation)
{
    g_autofree char *caller = g_strdup_printf("%s as %s", json_text(operation, "caller_domain_id"),
                                              json_text(operation, "call_identity"));
    g_autofree char *started = time_text(json_text(operation, "create_time"));
    g_autofree char *ended =
        summary_is_finished(operation) ? time_text(json_text(operation, "update_time")) : NULL;
    g_autofree char *preferences = preferences_text(json_field(operation, "operation_preferences"));
    summary_print_heading(stdout, operation);
    print_field("Id", id_of(operation));
    print_field("Retry of", json_text(operation, "retry_of"));
    print_field("Queued behind", id_of(json_field(operation, "waiting_for")));
    print_field("Caller", caller);
    print_field("Requester", json_text(operation, "requester"));
    print_field("Reason", json_text(operation, "reason"));
    print_provenance_fields(json_field(operation, "provenance"));
    print_decisions(operation);
    g_autofree char *target = list_text(json_field(operation, "target"));
    g_autofree char *replace = list_text(json_field(operation, "replace"));
    print_field("Only", target);
    print_field("Replaces", replace);
    print_field("Breaks", json_flag(operation, "breaks_freezes") ? "freezes" : NULL);
    print_field("Schedule", json_text(operation, "schedule"));
    print_field("Made for", json_text(operation, "origin_operation_id"));
    print_field("Review", json_text(operation, "review_id"));
    print_field("Plans of", json_text(operation, "preview_operation_id"));
    print_field("Followed by", json_text(operation, "follow_up_operation_id"));
    print_field("Held for", json_text(operation, "hold"));
    print_field("Waits for", json_flag(operation, "waiting_for_memory")
                                 ? "memory: the next job would not fit in memory_mib"
                                 : NULL);
    print_field("Started", started);
    print_field("Ended", ended);
    print_field("Preferences", summary_changes_guards(operation) ? NULL : preferences);
    print(stdout, "\n");
}

static bool show_operation(Cli *cli, GError **error)
{
    g_autoptr(json_t) place = json_object();
    g_autoptr(json_t) operation =
        cli_choose_changes_format(cli, error) && request_add_place(cli, place, false, error)
            ? fetch_operation(cli, cli->operand, error)
            : NULL;
    bool is_narrowed = json_object_size(place) > 0;
    if (!operation || !(is_narrowed ? summary_load_at(cli, operation, place, error)
                                    : summary_load(cli, operation, error)))
        return false;
    g_autofree char *path = cli_operation_path(cli, id_of(operation), "tasks");
    if (cli_has(cli, FLAG_TASKS) &&
        json_object_set_new(operation, "tasks", cli_list(cli, path, place, "tasks", error)) != 0)
        return false;
    if (cli_print_json(cli, NULL, operation))
        return true;
    if (cli->markdown) {
        changes_print_markdown(operation, cli_has(cli, FLAG_DIFF));
        return true;
    }
    print_details(operation);
    if (cli_has(cli, FLAG_TASKS))
        print_tasks(json_field(operation, "tasks"));
    if (is_narrowed) {
        changes_print_groups(stdout, operation, cli_has(cli, FLAG_DIFF));
        summary_print_problems(stdout, operation);
    } else {
        outcome_print(cli, operation);
        next_steps_print(cli, operation);
    }
    return true;
}

static const char *named_or_active(const Cli *cli)
{
    return cli->operand ? cli->operand : "active";
}

static bool watch_operation(Cli *cli, GError **error)
{
    g_autoptr(json_t) operation =
        follow_operation(cli, named_or_active(cli), FOLLOW_WATCHING, error);
    if (operation)
        cli_print_json(cli, NULL, operation);
    return operation != NULL;
}

static json_t *steer(Cli *cli, const char *id, const char *verb, const json_t *body, GError **error)
{
    g_autofree char *path = cli_operation_path(cli, id, verb);
    json_t *answer = cli_send(cli,
                              (ClientRequest){.method = "POST",
                                              .path = path,
                                              .args = body,
                                              .starts_jobs = g_str_equal(verb, "resume")},
                              error);
    cli->changed |= answer != NULL;
    return answer;
}

static void warn_of_others(Cli *cli)
{
    g_autoptr(json_t) all = fetch_operations(cli, NULL);
    JSON_EACH (other, all) {
        if (summary_is_finished(other) || g_str_has_prefix(json_text(other, "status"), "STOP_"))
            continue;
        g_autofree char *stop = waits_stop_command(cli, other);
        print_styled(stderr, YELLOW, "Another operation of this set is not stopped: %s\n", stop);
    }
}

static bool stop_operation(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_pack("{sb}", "now", cli_has(cli, FLAG_NOW));
    g_autoptr(json_t) before = request_add_at_wave(cli, body, error)
                                   ? fetch_operation(cli, named_or_active(cli), error)
                                   : NULL;
    g_autoptr(json_t) answer = before ? steer(cli, id_of(before), "stop", body, error) : NULL;
    if (!answer)
        return false;
    warn_of_others(cli);
    /* Follow an interrupted operation too, or no process would collect its jobs' results. */
    bool stay = cli_has(cli, FLAG_WAIT) || json_flag(before, "interrupted") || waits_on(before) ||
                summary_is_finished(before);
    g_autoptr(json_t) operation = stay ? follow_operation(cli, id_of(before), FOLLOW_DRIVING, error)
                                       : fetch_operation(cli, id_of(before), error);
    if (!operation)
        return false;
    /* The user asked for the stop, so cancelled instances are not a failure. */
    bool failed =
        g_str_equal(json_text(operation, "status"), OPERATION_STATUS_NAMES[OPERATION_STOP_FAILED]);
    cli->exit_code = failed ? EXIT_FAILED : EXIT_DONE;
    if (cli_print_json(cli, NULL, operation) || stay)
        return true;
    print(stdout, "Stopping operation %.8s: no more jobs start, and those running %s.\n",
          id_of(operation),
          cli_has(cli, FLAG_NOW) ? "are interrupted and save their state" : "will finish");
    cli_print_next(cli, "op watch %s %.8s", cli->set_name, id_of(operation));
    return true;
}

static bool is_resumable(const json_t *operation)
{
    return json_flag(operation, "interrupted") || waits_for_resume(operation);
}

/* Picks the oldest resumable operation not in `tried`, since later ones may be queued behind it.
   Fetches the list on each call, because a queued operation becomes resumable in its turn. */
static bool next_to_resume(Cli *cli, json_t *tried, json_t **next, GError **error)
{
    g_autoptr(json_t) all = cli->operand ? json_array() : fetch_operations(cli, error);
    json_t *oldest = NULL;
    JSON_EACH (operation, all)
        if (is_resumable(operation) && !json_field(tried, id_of(operation)))
            oldest = operation;
    if (oldest)
        json_object_set_new(tried, id_of(oldest), json_true());
    *next = json_incref(oldest);
    return all != NULL;
}

static json_t *resume(Cli *cli, const json_t *operation, GError **error)
{
    if (!is_resumable(operation)) {
        print(stderr, "Operation %.8s was not interrupted, so there is nothing to resume.\n",
              id_of(operation));
        return follow_operation(cli, id_of(operation), FOLLOW_WATCHING, error);
    }
    g_autoptr(json_t) answer = steer(cli, id_of(operation), "resume", NULL, error);
    return answer ? follow_operation(cli, id_of(operation), FOLLOW_DRIVING, error) : NULL;
}

static bool resume_operations(Cli *cli, GError **error)
{
    g_autoptr(json_t) tried = json_object();
    g_autoptr(json_t) last = NULL;
    /* A user who stopped one operation does not want the next to start. */
    while (!g_str_has_prefix(json_text_or(last, "status", ""), "STOP_")) {
        g_autoptr(json_t) next = NULL;
        if (!next_to_resume(cli, tried, &next, error))
            return false;
        if (!next && last)
            break;
        next = next ? next : fetch_operation(cli, cli->operand, error);
        json_decref(last);
        last = next ? resume(cli, next, error) : NULL;
        if (!last)
            return false;
    }
    cli_print_json(cli, NULL, last);
    return true;
}

/* Adds each pair of the given accounts and regions. Either list may be absent. */
static bool add_places(const Cli *cli, json_t *body, GError **error)
{
    g_autoptr(GPtrArray) accounts = arguments_list(cli->arguments, FLAG_ACCOUNT, error);
    g_autoptr(GPtrArray) regions =
        accounts ? arguments_list(cli->arguments, FLAG_REGION, error) : NULL;
    if (!regions || accounts->len + regions->len == 0)
        return regions != NULL;
    json_t *places = json_array();
    for (guint i = 0; i < MAX(accounts->len, 1); i++)
        for (guint j = 0; j < MAX(regions->len, 1); j++)
            json_array_append_new(places,
                                  json_pack("{ss* ss*}", "stack_domain_id",
                                            accounts->len ? accounts->pdata[i] : NULL, "region",
                                            regions->len ? regions->pdata[j] : NULL));
    json_object_set_new(body, "stack_instances", places);
    return true;
}

static bool retry_operation(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_pack("{sb}", "force", cli_has(cli, FLAG_FORCE));
    g_autoptr(json_t) original =
        add_places(cli, body, error) &&
                request_add_preferences(cli, body, "operation_preferences", error)
            ? fetch_operation(cli, cli->operand, error)
            : NULL;
    if (!original)
        return false;
    g_autofree char *path = cli_operation_path(cli, id_of(original), "retry");
    g_autofree char *preview = cli_operation_path(cli, id_of(original), "retry-preview");
    return (!summary_is_deletion(original) || consent_to_deletion(cli, preview, body, error)) &&
           follow_request(cli, "POST", path, body, error);
}

typedef struct {
    Cli *cli;
    size_t tasks;
} LogPrinter;

static void print_logs(json_t *tasks, void *data)
{
    LogPrinter *printer = data;
    /* Release the home first, since output to a pager can block. */
    client_idle(printer->cli->client);
    JSON_EACH (task, tasks) {
        g_autofree char *account = account_text(task);
        print_styled(stdout, BOLD, "%s== %s in %s: %s\n", printer->tasks++ ? "\n" : "", account,
                     json_text(task, "region"), json_text(task, "result"));
        int attempts = 0;
        JSON_EACH (job, json_field(task, "jobs")) {
            bool is_main = g_str_equal(json_text(job, "step"), TASK_STEP_NAMES[STEP_MAIN]);
            if (is_main && json_int(task, "retries"))
                print_styled(stdout, BOLD, "-- attempt %d\n", ++attempts);
            else if (job_index > 0 || !is_main)
                print_styled(stdout, BOLD, "-- %s\n", json_text(job, "step"));
            print_indented(stdout, 0, json_text(job, "log"));
        }
        if (json_array_size(json_field(task, "jobs")) == 0)
            print_indented(stdout, 0, json_text_or(task, "reason", "No output yet."));
    }
}

static bool show_logs(Cli *cli, GError **error)
{
    g_autoptr(json_t) query = json_object();
    json_put_text(query, "result",
                  cli_has(cli, FLAG_FAILED) ? TASK_STATUS_NAMES[TASK_FAILED] : NULL);
    g_autoptr(json_t) operation = request_add_place(cli, query, false, error)
                                      ? fetch_operation(cli, cli->operand, error)
                                      : NULL;
    if (!operation)
        return false;
    g_autofree char *path = cli_operation_path(cli, id_of(operation), "logs");
    if (cli->json) {
        g_autoptr(json_t) tasks = cli_list(cli, path, query, "tasks", error);
        return tasks && cli_print_json(cli, "tasks", tasks);
    }
    LogPrinter printer = {cli, 0};
    if (!cli_each_page(cli, path, query, "tasks", print_logs, &printer, error))
        return false;
    if (printer.tasks == 0 && arguments_has_any(cli->arguments, FLAGS(PLACE_FLAGS)) &&
        !cli_has(cli, FLAG_FAILED))
        return fail(error, ERR_NOT_FOUND,
                    "operation %.8s has no instance in that account and region; 'op show --tasks' "
                    "lists its instances",
                    id_of(operation));
    if (printer.tasks == 0)
        print(stdout, "Operation %.8s has no such instances.\n", id_of(operation));
    return true;
}

const CliCommand OPERATION_COMMANDS[] = {
    {"op list", "NAME", FLAGS(FLAG_ALL), list_operations, "List a set's operations", NULL,
     "op list baseline"},
    {"op show", OPERANDS, FLAGS(FLAG_TASKS, FLAG_DIFF, FLAG_FORMAT, PLACE_FLAGS), show_operation,
     "Show an operation, with its failures by cause",
     WHICH "\n--account and --region show only the changes that were planned or found there.",
     "op show baseline\nop show baseline 3f2a91c4 --tasks\nop show baseline 3f2a91c4 --diff "
     "--account 012345678901 --region cn-north-4"},
    {"op watch", OPERANDS, 0, watch_operation, "Follow an operation to its end",
     WHICH_ACTIVE "\nExits as the operation's own command does. Ctrl-C ends only the watching.",
     "op watch baseline"},
    {"op stop", OPERANDS, FLAGS(FLAG_NOW, FLAG_WAIT, FLAG_AT_WAVE, FLAG_REASON), stop_operation,
     "Stop an operation",
     WHICH_ACTIVE
     "\nWaiting instances are cancelled. Running jobs finish, unless --now is given.\nOne that "
     "waits for approval is rejected. With --at-wave, that is refused if it has moved on.\nFor one "
     "that has ended, this calls off what it has left to catch up.",
     "op stop baseline\nop stop baseline --now --wait\nop stop baseline 3f2a91c4 --at-wave 1"},
    {"op resume", OPERANDS, FLAGS(FLAG_BREAK_FREEZE, FLAG_NO_WAIT, FLAG_REASON), resume_operations,
     "Carry on an operation that was interrupted or held",
     "Collects the jobs that were running, and repeats nothing. With no OPERATION, it resumes each "
     "of\n"
     "the set's in turn. One whose requester has lost the right to run it goes on as yours.",
     "op resume baseline"},
    {"op retry", OPERANDS,
     FLAGS(PLACE_FLAGS, PREFERENCE_FLAGS, FLAG_FORCE, FLAG_BREAK_FREEZE, FLAG_NO_WAIT, FLAG_REASON),
     retry_operation, "Run again what failed or was cancelled",
     WHICH "\nUses that operation's template, variables and preferences. An instance that a later "
           "operation\n"
           "has changed is skipped. Retrying a deletion asks again before it destroys.\n--account "
           "and --region retry only those instances.",
     "op retry baseline\nop retry baseline 3f2a91c4 --tolerance 5 --force"},
    {"op logs", OPERANDS, FLAGS(PLACE_FLAGS, FLAG_FAILED), show_logs,
     "Print tofu's output for an operation",
     WHICH "\nRunning jobs show what they have printed so far. Secrets are masked.",
     "op logs baseline --failed\nop logs baseline --account 012345678901 --region cn-north-4"},
    {0},
};
