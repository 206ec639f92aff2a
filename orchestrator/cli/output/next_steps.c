#include "cli/output/next_steps.h"

#include "cli/output/summary.h"
#include "cli/output/waits.h"
#include "model/status.h"

#include <string.h>

typedef struct {
    const Cli *cli;
    const json_t *operation;
    const char *set;
    const char *id;
    int printed;
} Advice;

static Advice advice_on(const Cli *cli, const json_t *operation, int printed)
{
    return (Advice){cli, operation, json_text(operation, "stack_set_name"),
                    json_text(operation, "stack_set_operation_id"), printed};
}

/* Takes ownership of `command`. */
static void suggest(Advice *advice, const char *purpose, char *command)
{
    FILE *stream = advice->cli->progress;
    if (advice->printed++ == 0)
        print_styled(stream, BOLD, "\nNext:\n");
    print_styled(stream, DIM, "  # %s\n", purpose);
    print(stream, "  %s\n", command);
    g_free(command);
}

static char *on_operation(const Advice *advice, const char *verb, const char *options)
{
    return cli_command_line(advice->cli, "%s %s %.8s%s", verb, advice->set, advice->id, options);
}

/* Suggests a command only if the server would take it, from this caller or another. Takes ownership
 * of `command`. A list's entry and an older server's answer have no actions, and so refuse none. */
static void suggest_action(Advice *advice, const char *name, const char *purpose, char *command)
{
    const json_t *action = json_field(json_field(advice->operation, "actions"), name);
    if (!action || json_flag(action, "allowed")) {
        suggest(advice, purpose, command);
    } else if (json_flag(action, "denied")) {
        /* The rest of a refusal says how to widen the key, and a pipeline's should not approve. */
        const char *reason = json_text_or(action, "reason", "");
        g_autofree char *note = g_strdup_printf("for someone else, since %.*s: %s",
                                                (int)strcspn(reason, ";"), reason, purpose);
        suggest(advice, note, command);
    } else {
        g_free(command);
    }
}

static void suggest_retrying(Advice *advice, const char *purpose, const char *options)
{
    suggest_action(advice, "retry", purpose, on_operation(advice, "op retry", options));
}

static char *on_set(const Advice *advice, const char *verb, const char *options)
{
    return cli_command_line(advice->cli, "%s %s%s", verb, advice->set, options);
}

static char *on_place(const Advice *advice, const char *verb, const json_t *task,
                      const char *options)
{
    return cli_command_line(advice->cli, "%s %s --account %s --region %s%s", verb, advice->set,
                            json_text(task, "stack_domain_id"), json_text(task, "region"), options);
}

static const json_t *skipped_as(const Advice *advice, const char *cause)
{
    return summary_first_with_cause(advice->operation, "skipped_tasks", cause);
}

static const char *go_on_purpose(const json_t *waiter)
{
    if (waits_for_resume(waiter))
        return "carry it on, as someone who has the right to";
    if (summary_changes_guards(waiter))
        return "let these guards change";
    return g_str_equal(json_text(waiter, "hold"), HOLD_NAMES[HOLD_GATE])
               ? "go on to the next wave"
               : "apply exactly these plans";
}

static void suggest_for_wait(Advice *advice)
{
    const Cli *cli = advice->cli;
    const json_t *waiter = waits_on(advice->operation);
    if (waiter == advice->operation) {
        bool has_lapsed = json_field(waiter, "lapse") != NULL;
        if (!has_lapsed)
            suggest_action(advice, waits_for_resume(waiter) ? "resume" : "approve",
                           go_on_purpose(waiter), waits_go_on_command(cli, waiter));
        suggest_action(advice, "stop",
                       has_lapsed                 ? "end it, and then ask for it again"
                       : waits_for_resume(waiter) ? "or end it"
                                                  : "or refuse",
                       waits_stop_command(cli, waiter));
    } else if (waiter) {
        suggest(advice, "see the operation that this one is queued behind",
                cli_command_line(cli, "op show %s %.8s", json_text(waiter, "stack_set_name"),
                                 json_text(waiter, "stack_set_operation_id")));
        suggest(advice, "let that one go on", waits_go_on_command(cli, waiter));
        if (client_has_server(cli->client))
            suggest(advice, "this one then starts by itself; follow it",
                    on_operation(advice, "op watch", ""));
        else
            suggest(advice, "no server is running, so carry this one on afterwards",
                    on_operation(advice, "op resume", ""));
    }
}

static void suggest_review(Advice *advice)
{
    const json_t *operation = advice->operation;
    bool changes = json_array_size(json_field(operation, "groups")) > 0;
    bool open = changes && !json_field(operation, "follow_up_operation_id");
    if (changes && !cli_has(advice->cli, FLAG_DIFF))
        suggest(advice, "see each attribute", on_operation(advice, "op show", " --diff"));
    if (open && summary_has_kind(operation, "preview") && summary_is_complete(operation) &&
        !json_field(operation, "origin_operation_id") && !json_field(operation, "lapse"))
        suggest_action(advice, "approve", "apply exactly these plans",
                       on_operation(advice, "approve", ""));
    if (json_field(operation, "unreviewed_tasks"))
        suggest(advice, "see what the review showed",
                cli_command_line(advice->cli, "review show %.8s --diff",
                                 json_text(operation, "review_id")));
    suggest_for_wait(advice);
    if (open && summary_has_kind(operation, "drift"))
        suggest(advice, "redeploy just these", on_set(advice, "drift", " --repair"));
}

/* Suggests commands for the skips that the operation itself cannot fix, however it ends. */
static void suggest_for_skips(Advice *advice)
{
    const json_t *half_deleted = skipped_as(advice, CAUSE_DELETING);
    const char *purpose = "plan again what has lapsed";
    if (skipped_as(advice, CAUSE_LAPSED) && summary_is_deletion(advice->operation))
        suggest_retrying(advice, purpose, "");
    else if (skipped_as(advice, CAUSE_LAPSED))
        suggest(advice, purpose, on_set(advice, "preview", " --skip-unchanged"));
    if (skipped_as(advice, CAUSE_ADOPTED))
        suggest(advice, "see whether the set's template fits a pushed state",
                on_place(advice, "preview", skipped_as(advice, CAUSE_ADOPTED), " --diff"));
    if (!half_deleted)
        return;
    suggest(advice, "finish a deletion that failed halfway",
            on_place(advice, "instances delete", half_deleted, ""));
    suggest(advice, "or undo it", on_place(advice, "instances create", half_deleted, ""));
}

/* Returns the reason to suggest a plain retry, or NULL if a retry would have nothing to do. */
static const char *retry_purpose(const Advice *advice)
{
    const json_t *operation = advice->operation;
    const json_t *counts = json_field(operation, "counts");
    bool undone = json_int(counts, "failed") + json_int(counts, "cancelled") > 0;
    if (undone && summary_is_deletion(operation))
        return "only if the rest should still be destroyed";
    if (summary_is_rejected(operation))
        return undone || json_flag(operation, "retryable") ? "ask for approval again" : NULL;
    if (strstr(json_text_or(operation, "status_message", ""), PROVED_NOTHING))
        return "only if that wave's instances were among the targets, and can now get the change";
    if (json_int(counts, "failed"))
        return "after fixing the cause, run what failed or was cancelled";
    if (undone)
        return "run what was cancelled";
    if (json_flag(operation, "held_back"))
        return NULL;
    if (skipped_as(advice, CAUSE_WAITING))
        return "once the other set is deployed";
    if (skipped_as(advice, CAUSE_HOME))
        return summary_is_deletion(operation) ? "once those accounts' other instances are gone"
                                              : "once those accounts' home instances are deployed";
    if (skipped_as(advice, CAUSE_OUTDATED))
        return "run what was skipped, with the values that it should have now";
    if (skipped_as(advice, CAUSE_DENIED))
        return "run what was skipped, as someone who may reach those accounts";
    return json_flag(operation, "retryable") && !summary_is_complete(operation)
               ? "repeat the last wave's checks"
               : NULL;
}

static void suggest_retry(Advice *advice)
{
    const json_t *operation = advice->operation;
    const json_t *lost = summary_first_with_cause(operation, "failed_tasks", CAUSE_INOPERABLE);
    lost = lost ? lost : skipped_as(advice, CAUSE_INOPERABLE);
    const char *purpose = retry_purpose(advice);
    if (lost) {
        suggest(advice, "compare an INOPERABLE instance's state with what is really in its account",
                on_place(advice, "state pull", lost, ""));
        suggest_retrying(advice, "then run it again", " --force");
    } else if (purpose) {
        suggest_retrying(advice, purpose, "");
    }
    if (json_int(json_field(operation, "counts"), "failed") && !lost &&
        !summary_is_deletion(operation))
        suggest(advice, "or, if the template or a variable must change",
                on_set(advice, "deploy", " --template PATH --var NAME=VALUE"));
    if (skipped_as(advice, CAUSE_RESHAPED))
        suggest_retrying(
            advice,
            "WARNING: --force can destroy or duplicate resources that were moved, forgotten or "
            "imported",
            " --force");
}

static void suggest_for_inactive(Advice *advice)
{
    bool deletes = summary_is_deletion(advice->operation);
    const json_t *departed = skipped_as(advice, CAUSE_DEPARTED);
    const json_t *suspended = skipped_as(advice, CAUSE_SUSPENDED);
    const json_t *stranded = departed || !deletes ? departed : suspended;
    if (stranded)
        suggest(advice, "to forget an instance whose account is out of reach",
                on_place(advice, "instances delete", stranded, " --retain"));
    if (skipped_as(advice, CAUSE_REGION_DISABLED))
        suggest(advice, "once an account has enabled its region",
                on_set(advice, "deploy", " --skip-unchanged"));
    if (suspended && !deletes)
        suggest(advice, "once a suspended account is active again",
                on_set(advice, "deploy", " --skip-unchanged"));
}

static void suggest_for_restrictions(Advice *advice)
{
    const Cli *cli = advice->cli;
    bool is_frozen = skipped_as(advice, CAUSE_FROZEN);
    if (is_frozen)
        suggest(advice, "see the freeze", on_set(advice, "freeze list", ""));
    if (skipped_as(advice, CAUSE_CHECKED_OUT))
        suggest(advice, "see who has checked instances out", on_set(advice, "lock list", ""));
    if (!is_frozen && !skipped_as(advice, CAUSE_CHECKED_OUT) &&
        !skipped_as(advice, CAUSE_HELD_BACK))
        return;
    if (!json_int(advice->operation, "catch_up_count"))
        suggest_retrying(advice, "once they are released", "");
    else if (!client_has_server(cli->client))
        suggest(advice, "no server is running, so catch up once they are released",
                cli_command_line(cli, "reconcile"));
    if (is_frozen)
        suggest_retrying(advice, "or, if it cannot wait", " --break-freeze --reason WHY");
    if (json_int(advice->operation, "catch_up_count"))
        suggest_action(advice, "stop", "or call the rest off", on_operation(advice, "op stop", ""));
}

static void suggest_all(Advice *advice)
{
    const json_t *operation = advice->operation;
    if (json_array_size(json_field(operation, "failed_tasks")))
        suggest(advice, "read the full output", on_operation(advice, "op logs", " --failed"));
    if (json_flag(operation, "interrupted")) {
        suggest_action(advice, "resume", "carry on where it left off",
                       on_operation(advice, "op resume", ""));
        suggest_action(advice, "stop", "or end it", on_operation(advice, "op stop", ""));
    }
    suggest_review(advice);
    suggest_for_skips(advice);
    if (!summary_is_finished(operation) || summary_only_reads(operation) ||
        summary_changes_guards(operation) || json_field(operation, "follow_up_operation_id"))
        return;
    suggest_retry(advice);
    suggest_for_restrictions(advice);
    suggest_for_inactive(advice);
}

void next_steps_print(const Cli *cli, const json_t *operation)
{
    Advice advice = advice_on(cli, operation, 0);
    suggest_all(&advice);
}

void next_steps_print_after(const Cli *cli, const json_t *operations, const char *purpose,
                            const char *command)
{
    Advice advice = {.cli = cli};
    JSON_EACH (first, operations) {
        for (const json_t *each = first; each; each = json_field(each, "follow_up")) {
            advice = advice_on(cli, each, advice.printed);
            suggest_all(&advice);
        }
    }
    if (command)
        suggest(&advice, purpose, g_strdup(command));
}
