#include "cli/output/unreviewed.h"

#include "cli/output/summary.h"
#include "model/status.h"
#include "support/text.h"

/* The sentence with which review_judge_plan ends the reason of a preview's task, unless that
   sentence accepts the plan. */
#define OBJECTION                                                                                  \
    "((?:The review (?!showed these changes)|It cannot be compared with the review)[^.]*\\.)\\z"

static void keep_unreviewed(json_t *tasks, void *kept)
{
    JSON_EACH (task, tasks) {
        g_autofree char *objection = text_capture(OBJECTION, 0, json_text_or(task, "reason", ""));
        json_put_text(task, "reason", objection);
        if (objection)
            json_array_append(kept, task);
    }
}

void unreviewed_load(Cli *cli, json_t *operation)
{
    const char *preview = json_text(operation, "preview_operation_id");
    /* A wait that only the set's own setting asks for has no outcome. */
    if (!preview || !json_text(operation, "review_id") || !json_text(operation, "outcome"))
        return;
    g_autofree char *path = cli_operation_path(cli, preview, "tasks");
    g_autoptr(json_t) query = json_pack("{ss}", "result", TASK_STATUS_NAMES[TASK_COMPLETE]);
    g_autoptr(json_t) kept = json_array();
    if (cli_each_page(cli, path, query, "tasks", keep_unreviewed, kept, NULL))
        json_object_set(operation, "unreviewed_tasks", kept);
}

void unreviewed_print(FILE *stream, const json_t *operation)
{
    g_autoptr(json_t) groups = json_group_by(json_field(operation, "unreviewed_tasks"), "reason");
    JSON_EACH_FIELD (reason, tasks, groups) {
        int count = (int)json_array_size(tasks);
        print_styled(stream, YELLOW, "\n%d instance%s from review %.8s. %s\n", count,
                     count == 1 ? " differs" : "s differ", json_text(operation, "review_id"),
                     reason);
        summary_print_members(stream, tasks);
    }
}
