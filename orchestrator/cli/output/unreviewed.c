#include "cli/output/unreviewed.h"

#include "cli/output/summary.h"
#include "model/status.h"
#include "support/text.h"

#include <string.h>

/* What review_judge_plan adds to the reason of a preview's task. */
static const char *const VERDICTS[] = {"The review showed other changes.",
                                       "The review has no plan for it."};

static const char *verdict_of(const json_t *task)
{
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICTS); i++)
        if (strstr(json_text_or(task, "reason", ""), VERDICTS[i]))
            return VERDICTS[i];
    return NULL;
}

static void keep_unreviewed(json_t *tasks, void *kept)
{
    JSON_EACH (task, tasks)
        if (verdict_of(task))
            json_array_append(kept, task);
}

void unreviewed_load(Cli *cli, json_t *operation)
{
    const char *preview = json_text(operation, "preview_operation_id");
    if (!preview || json_int(operation, "unreviewed_count") == 0)
        return;
    g_autofree char *path = cli_operation_path(cli, preview, "tasks");
    g_autoptr(json_t) query = json_pack("{ss}", "result", TASK_STATUS_NAMES[TASK_COMPLETE]);
    g_autoptr(json_t) kept = json_array();
    if (cli_each_page(cli, path, query, "tasks", keep_unreviewed, kept, NULL))
        json_object_set(operation, "unreviewed_tasks", kept);
}

void unreviewed_print(FILE *stream, const json_t *operation)
{
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICTS); i++) {
        g_autoptr(json_t) tasks = json_array();
        JSON_EACH (task, json_field(operation, "unreviewed_tasks"))
            if (verdict_of(task) == VERDICTS[i])
                json_array_append(tasks, task);
        int count = (int)json_array_size(tasks);
        if (count == 0)
            continue;
        print_styled(
            stream, YELLOW, "\nReview %.8s %s %d instance%s:\n", json_text(operation, "review_id"),
            i == 0 ? "showed other changes for" : "has no plan for", count, text_plural(count));
        summary_print_members(stream, tasks);
    }
}
