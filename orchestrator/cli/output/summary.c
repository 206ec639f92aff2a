#include "cli/output/summary.h"

#include "cli/output/progress.h"
#include "cli/output/unreviewed.h"
#include "cli/output/waits.h"
#include "model/operation_result.h"
#include "model/status.h"
#include "support/text.h"

#include <string.h>

enum {
    SHOWN_GROUPS = 10,
    SHOWN_ACCOUNTS = 10
};

bool summary_has_hold(const json_t *operation, Hold hold)
{
    return g_strcmp0(json_text(operation, "hold"), HOLD_NAMES[hold]) == 0;
}

/* `place` is a query that narrows the lists, or NULL. */
static bool load_problems(Cli *cli, json_t *operation, const char *id, json_t *place,
                          GError **error)
{
    static const char *const lists[][2] = {{"failed", "failed_tasks"},
                                           {"skipped", "skipped_tasks"}};
    g_autofree char *path = cli_operation_path(cli, id, "tasks");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(json_t) query = json_pack("{ss}", "result", lists[i][0]);
        json_object_update(query, place);
        bool any = place || json_int(json_field(operation, "counts"), lists[i][0]) > 0;
        if (json_object_set_new(operation, lists[i][1],
                                any ? cli_list(cli, path, query, "tasks", error) : json_array()) !=
            0)
            return false;
    }
    /* An older server gives no result. */
    if (!json_field(operation, "result")) {
        g_autoptr(json_t) skips = json_group_by(json_field(operation, "skipped_tasks"), "cause");
        json_put_text(operation, "result",
                      OPERATION_RESULT_NAMES[operation_result(operation, skips)]);
    }
    return true;
}

static bool load_changes(Cli *cli, json_t *operation, json_t *place, GError **error)
{
    g_autofree char *path =
        cli_operation_path(cli, json_text(operation, "stack_set_operation_id"), "changes");
    g_autoptr(json_t) changes = cli_call(cli, "GET", path, place, error);
    json_object_update(operation, changes);
    return changes != NULL;
}

bool summary_load(Cli *cli, json_t *operation, GError **error)
{
    if (!load_problems(cli, operation, json_text(operation, "stack_set_operation_id"), NULL, error))
        return false;
    if (summary_only_reads(operation))
        return load_changes(cli, operation, NULL, error);
    /* A caller may be allowed to start a rollout and not to see its changes. */
    if (summary_has_hold(operation, HOLD_APPROVAL) && !summary_changes_guards(operation)) {
        load_changes(cli, operation, NULL, NULL);
        unreviewed_load(cli, operation);
    }
    return true;
}

bool summary_load_at(Cli *cli, json_t *operation, json_t *place, GError **error)
{
    const char *id = json_text(operation, "stack_set_operation_id");
    if (!load_changes(cli, operation, place, error))
        return false;
    if (!json_field(operation, "planned_count"))
        return fail(error, ERR_NOT_FOUND,
                    "operation %.8s has no plans; 'op logs' shows what it did at an instance", id);
    if (json_int(operation, "planned_count") + json_int(operation, "unplanned_count") == 0)
        return fail(error, ERR_NOT_FOUND,
                    "operation %.8s has no instance in that account and region; 'op show --tasks' "
                    "lists its instances",
                    id);
    /* Until it is approved, only its preview knows why an instance has no plan. */
    bool is_held = summary_has_hold(operation, HOLD_APPROVAL);
    return load_problems(cli, operation,
                         is_held ? json_text_or(operation, "preview_operation_id", id) : id, place,
                         error);
}

bool summary_has_kind(const json_t *operation, const char *kind)
{
    return g_strcmp0(json_text(operation, "kind"), kind) == 0;
}

bool summary_changes_guards(const json_t *operation)
{
    return summary_has_kind(operation, "settings");
}

bool summary_only_reads(const json_t *operation)
{
    return summary_has_kind(operation, "preview") || summary_has_kind(operation, "drift");
}

static bool has_status(const json_t *operation, OperationStatus status)
{
    return g_strcmp0(json_text(operation, "status"), OPERATION_STATUS_NAMES[status]) == 0;
}

bool summary_is_complete(const json_t *operation)
{
    return has_status(operation, OPERATION_COMPLETE);
}

bool summary_is_rejected(const json_t *operation)
{
    return has_status(operation, OPERATION_STOPPED) &&
           g_str_has_prefix(json_text_or(operation, "outcome", ""), "Rejected by");
}

bool summary_is_finished(const json_t *operation)
{
    return operation_is_finished(
        enum_from_name(OPERATION_STATUS_NAMES, json_text(operation, "status"), OPERATION_RUNNING));
}

const char *summary_status(const json_t *operation)
{
    if (waits_for_approval(operation))
        return "WAITING_FOR_APPROVAL";
    if (waits_for_resume(operation))
        return "WAITING_FOR_RESUME";
    if (summary_is_rejected(operation))
        return "REJECTED";
    if (json_flag(operation, "held_back") && has_status(operation, OPERATION_STOPPED))
        return "HELD_BACK";
    return json_flag(operation, "interrupted") ? "INTERRUPTED" : json_text(operation, "status");
}

const json_t *summary_first_with_cause(const json_t *operation, const char *list, const char *cause)
{
    JSON_EACH (task, json_field(operation, list))
        if (g_strcmp0(json_text(task, "cause"), cause) == 0)
            return task;
    return NULL;
}

ExitCode summary_exit_code(const json_t *operation)
{
    static const ExitCode codes[] = {
        [OUTCOME_UNFINISHED] = EXIT_FAILED, [OUTCOME_SUCCEEDED] = EXIT_DONE,
        [OUTCOME_REPAIRED] = EXIT_DONE,     [OUTCOME_DRIFTED] = EXIT_DRIFT,
        [OUTCOME_WAITING] = EXIT_WAITING,   [OUTCOME_FAILED] = EXIT_FAILED};
    return codes[operation_result_shown(operation)];
}

bool summary_is_deletion(const json_t *operation)
{
    return g_str_equal(json_text(operation, "action"), ACTION_NAMES[ACTION_DELETE]);
}

/* Its notices are the guards that it changes. */
static void print_guards_heading(FILE *stream, const json_t *operation)
{
    print_styled(stream, BOLD, "Operation %.8s: change the guards of %s\n",
                 json_text(operation, "stack_set_operation_id"),
                 json_text(operation, "stack_set_name"));
    JSON_EACH (notice, json_field(operation, "notices"))
        print_indented(stream, 2, json_string_value(notice));
}

void summary_print_heading(FILE *stream, const json_t *operation)
{
    if (summary_changes_guards(operation)) {
        print_guards_heading(stream, operation);
        return;
    }
    static const char *const verbs[] = {[ACTION_CREATE] = "create",
                                        [ACTION_UPDATE] = "update",
                                        [ACTION_DEPLOY] = "deploy",
                                        [ACTION_DELETE] = "delete",
                                        [ACTION_REDEPLOY] = "retry"};
    static const char *const kinds[][2] = {{"preview", "preview"},
                                           {"drift", "check"},
                                           {"repair", "repair"},
                                           {"redeploy", "redeploy"},
                                           {"rollback", "roll back"}};
    Action action = enum_from_name(ACTION_NAMES, json_text(operation, "action"), ACTION_DEPLOY);
    const char *verb = summary_has_kind(operation, "reconcile") && action == ACTION_CREATE
                           ? "auto-deploy"
                           : verbs[action];
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        verb = summary_has_kind(operation, kinds[i][0]) ? kinds[i][1] : verb;
    gint64 total = json_int(json_field(operation, "counts"), "total");
    print_styled(stream, BOLD, "Operation %.8s: %s %d instance%s of %s",
                 json_text(operation, "stack_set_operation_id"), verb, (int)total,
                 text_plural(total), json_text(operation, "stack_set_name"));
    if (json_field(operation, "revision"))
        print(stream, " (revision %d)", (int)json_int(operation, "revision"));
    print(stream, "\n");
    JSON_EACH (notice, json_field(operation, "notices")) {
        print_styled(stream, YELLOW, "Note: ");
        print(stream, "%s\n", json_string_value(notice));
    }
}

static void print_members(FILE *stream, const json_t *tasks, size_t most)
{
    g_autoptr(json_t) accounts = json_group_by(tasks, "stack_domain_id");
    size_t shown = 0;
    JSON_EACH_FIELD (id, own, accounts) {
        if (shown++ == most) {
            print(stream, "  and %zu more accounts\n", json_object_size(accounts) - most);
            return;
        }
        g_autofree char *account = account_text(json_array_get(own, 0));
        print(stream, "  %s", account);
        JSON_EACH (task, own)
            if (json_text(task, "region"))
                print(stream, "%s%s", task_index ? ", " : " in ", json_text(task, "region"));
        print(stream, "\n");
    }
}

void summary_print_members(FILE *stream, const json_t *tasks)
{
    print_members(stream, tasks, SHOWN_ACCOUNTS);
}

void summary_print_all_members(FILE *stream, const json_t *tasks)
{
    print_members(stream, tasks, G_MAXSIZE);
}

bool summary_hides_members(const json_t *tasks)
{
    g_autoptr(json_t) accounts = json_group_by(tasks, "stack_domain_id");
    return json_object_size(accounts) > SHOWN_ACCOUNTS;
}

static void print_group(FILE *stream, const json_t *tasks)
{
    const json_t *first = json_array_get(tasks, 0);
    const char *result = json_text(first, "result");
    gint64 count = (gint64)json_array_size(tasks);
    print_styled(stream, style_for(result), "\n%d instance%s %s", (int)count, text_plural(count),
                 result);
    if (g_str_equal(result, TASK_STATUS_NAMES[TASK_SKIPPED])) {
        print(stream, ". %s\n", json_text_or(first, "reason", ""));
        summary_print_members(stream, tasks);
        return;
    }
    bool lost = g_strcmp0(json_text(first, "cause"), CAUSE_INOPERABLE) == 0;
    if (lost)
        print(stream, ", and became INOPERABLE");
    print(stream, "%s\n", count > 1 && !lost ? " for the same reason:" : ":");
    summary_print_members(stream, tasks);
    print(stream, "\n");
    print_indented(stream, 4, json_text_or(first, "reason", ""));
}

/* Groups by reason instead where a cause has several different ones. */
static json_t *group_by_cause(const json_t *tasks)
{
    json_t *groups = json_group_by(tasks, "cause");
    static const char *const causes[] = {CAUSE_LAPSED, CAUSE_HOME,        CAUSE_FROZEN,
                                         CAUSE_EXEMPT, CAUSE_CHECKED_OUT, CAUSE_HELD_BACK};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        g_autoptr(json_t) reasons = json_group_by(json_field(groups, causes[i]), "reason");
        json_object_del(groups, causes[i]);
        json_object_update(groups, reasons);
    }
    return groups;
}

/* Prints the largest groups first. */
static void print_groups(FILE *stream, const json_t *tasks)
{
    g_autoptr(json_t) groups = group_by_cause(tasks);
    for (int shown = 0; shown < SHOWN_GROUPS && json_object_size(groups); shown++) {
        const char *largest = NULL;
        JSON_EACH_FIELD (cause, members, groups)
            if (!largest || json_array_size(members) > json_array_size(json_field(groups, largest)))
                largest = cause;
        print_group(stream, json_field(groups, largest));
        json_object_del(groups, largest);
    }
    if (json_object_size(groups))
        print(stream, "\nand %zu more causes; 'op show --tasks' lists every instance.\n",
              json_object_size(groups));
}

void summary_print_problems(FILE *stream, const json_t *operation)
{
    print_groups(stream, json_field(operation, "failed_tasks"));
    print_groups(stream, json_field(operation, "skipped_tasks"));
}
