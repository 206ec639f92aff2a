#include "cli/output/unreviewed.h"

#include "cli/output/summary.h"

static void keep_unreviewed(json_t *tasks, void *kept)
{
    JSON_EACH (task, tasks)
        if (json_text(task, "deviation"))
            json_array_append(kept, task);
}

void unreviewed_load(Cli *cli, json_t *operation)
{
    if (json_int(operation, "unreviewed_count") == 0)
        return;
    g_autofree char *path =
        cli_operation_path(cli, json_text(operation, "preview_operation_id"), "tasks");
    g_autoptr(json_t) query = json_object();
    g_autoptr(json_t) kept = json_array();
    if (cli_each_page(cli, path, query, "tasks", keep_unreviewed, kept, NULL))
        json_object_set(operation, "unreviewed_tasks", kept);
}

void unreviewed_print(FILE *stream, const json_t *operation)
{
    g_autoptr(json_t) groups =
        json_group_by(json_field(operation, "unreviewed_tasks"), "deviation");
    JSON_EACH_FIELD (reason, tasks, groups) {
        int count = (int)json_array_size(tasks);
        print_styled(stream, YELLOW, "\n%d instance%s from review %.8s. %s\n", count,
                     count == 1 ? " differs" : "s differ", json_text(operation, "review_id"),
                     reason);
        summary_print_members(stream, tasks);
    }
}
