#include "cli/output/outcome.h"

#include "cli/output/changes_view.h"
#include "cli/output/progress.h"
#include "cli/output/summary.h"
#include "cli/output/unreviewed.h"
#include "cli/output/waits.h"

/* Returns the explanation to print after the status, or NULL if the status needs none. */
static char *situation_of(const json_t *operation)
{
    const json_t *waiter = waits_on(operation);
    g_autofree char *wait = waiter ? waits_text(waiter) : NULL;
    if (waiter && waiter != operation)
        return g_strdup_printf("it is queued behind operation %.8s of %s, which %s.",
                               json_text(waiter, "stack_set_operation_id"),
                               json_text(waiter, "stack_set_name"), wait);
    if (json_flag(operation, "interrupted"))
        return g_strdup("the process that ran it is gone. Jobs that had started run to their end; "
                        "no more start.");
    if (summary_changes_guards(operation) && waits_for_approval(operation))
        return g_strdup("the present guards hold until this change to them is approved.");
    if (summary_changes_guards(operation) && summary_is_complete(operation))
        return g_strdup("the new guards are in force.");
    if (summary_has_hold(operation, HOLD_GATE))
        return g_strdup_printf("wave %d is done.", (int)json_int(operation, "wave"));
    return g_strdup(
        json_text_or(operation, "waiting_for_executor", json_text(operation, "outcome")));
}

static void print_what_stays(FILE *stream, const json_t *operation)
{
    if (!summary_is_finished(operation) || summary_only_reads(operation) ||
        json_field(operation, "follow_up_operation_id"))
        return;
    if (json_is_false(json_object_get(operation, "accepted")))
        print(stream, "The set is as it was before the request.\n");
    else if (g_str_equal(json_text(operation, "action"), ACTION_NAMES[ACTION_UPDATE]) &&
             !summary_changes_guards(operation) && summary_exit_code(operation) != EXIT_DONE)
        print(stream, "The new overrides stay on every targeted instance, so the next deploy "
                      "applies them. 'instances update' changes them back.\n");
}

void outcome_print(const Cli *cli, const json_t *operation)
{
    FILE *stream = cli->progress;
    const char *status = summary_status(operation);
    progress_print_regions(stream, operation);
    if (cli->markdown)
        changes_print_markdown(operation, cli_has(cli, FLAG_DIFF));
    else
        changes_print_groups(stream, operation, cli_has(cli, FLAG_DIFF));
    summary_print_problems(stream, operation);
    unreviewed_print(stream, operation);
    Style style = style_for(status);
    print_styled(stream,
                 style == GREEN && summary_exit_code(operation) != EXIT_DONE ? YELLOW : style,
                 "\n%s", status);
    g_autofree char *situation = situation_of(operation);
    print(stream, "%s%s\n", situation ? ": " : "", situation ? situation : "");
    if (json_text(operation, "lapse"))
        print_styled(stream, YELLOW, "It has lapsed: %s.\n", json_text(operation, "lapse"));
    print_what_stays(stream, operation);
}
