#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/output/changes_view.h"
#include "cli/output/table.h"
#include "cli/project.h"
#include "cli/stack_follow.h"
#include "model/status.h"

#include <string.h>

typedef struct {
    char *stack;
    char *plans;
    char *plan; /* the plan that the command names, if any */
} Paths;

static void paths_clear(Paths *paths)
{
    g_free(paths->stack);
    g_free(paths->plans);
    g_free(paths->plan);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Paths, paths_clear)

static bool find_paths(Cli *cli, Paths *paths, GError **error)
{
    g_autofree char *stacks = project_path(cli, "stacks", error);
    if (!stacks)
        return false;
    paths->stack = path_below(stacks, cli->set_name, "");
    paths->plans = path_below(paths->stack, NULL, "/execution-plans");
    paths->plan = path_below(paths->plans, cli->operand, "");
    return true;
}

static json_t *fetch(Cli *cli, const Paths *paths, const char *rest, GError **error)
{
    g_autofree char *path = path_below(paths->plan, NULL, rest);
    return cli_call(cli, "GET", path, NULL, error);
}

/* Names an item that RFS's actions have no word for. */
static const char *word_without_action(const json_t *item)
{
    static const char *const words[][2] = {
        {"invoked", "invoke"}, {"forgotten", "forget"}, {"imported", "import"}, {"moved", "move"}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (json_flag(item, words[i][0]))
            return words[i][1];
    return g_strcmp0(json_text(item, "mode"), "DATA") == 0 ? "read" : "keep";
}

static void print_item(const json_t *item, bool diff)
{
    static const char *const words[][2] = {{"ADD", "add"},
                                           {"UPDATE", "change"},
                                           {"DELETE", "destroy"},
                                           {"DELETE_THEN_ADD", "replace"},
                                           {"ADD_THEN_DELETE", "replace"}};
    const char *action = json_text(item, "action");
    const char *word = word_without_action(item);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        word = g_str_equal(action, words[i][0]) ? words[i][1] : word;
    bool deletes = strstr(action, "DELETE") != NULL;
    bool drifted = json_flag(item, "drifted");
    print_styled(stdout,
                 drifted || json_flag(item, "forgotten") ? YELLOW
                 : deletes || json_flag(item, "invoked") ? RED
                                                         : GREEN,
                 "  %-8s", drifted ? "drifted" : word);
    if (json_flag(item, "forgotten") && g_str_equal(action, "ADD"))
        print(stdout, "%s\n  %-8s", json_text(item, "address"), "forget");
    print(stdout, "%s%s%s\n", json_text(item, "address"),
          json_flag(item, "deposed") ? " (deposed object)" : "",
          !drifted  ? ""
          : deletes ? " was deleted outside"
                    : " was changed outside");
    JSON_EACH (attribute, diff ? json_field(item, "attributes") : NULL)
        print(stdout, "      %s: %s -> %s\n", json_text(attribute, "name"),
              json_text_or(attribute, "previous_value", "(none)"),
              json_text_or(attribute, "target_value", "(none)"));
}

static bool report(Cli *cli, const Paths *paths, GError **error)
{
    g_autoptr(json_t) plan = fetch(cli, paths, "/metadata", error);
    g_autoptr(json_t) items = plan ? fetch(cli, paths, "", error) : NULL;
    if (!items)
        return false;
    json_object_update(plan, items);
    PlanStatus status = enum_from_name(PLAN_STATUS_NAMES, json_text(plan, "status"), PLAN_FAILED);
    cli->exit_code = cli->changed && status == PLAN_FAILED ? EXIT_FAILED : EXIT_DONE;
    if (cli_print_json(cli, NULL, plan))
        return true;
    JSON_EACH (item, json_field(plan, "execution_plan_items"))
        print_item(item, cli_has(cli, FLAG_DIFF));
    const json_t *summary = json_field(plan, "summary");
    print_styled(stdout, status == PLAN_FAILED ? RED : BOLD, "%s: %s%s", cli->operand,
                 PLAN_STATUS_NAMES[status], json_flag(plan, "expired") ? ", but expired" : "");
    if (summary)
        print(stdout, ". %d to add, %d to change, %d to destroy, %d to import",
              (int)json_int(summary, "resource_add"), (int)json_int(summary, "resource_update"),
              (int)json_int(summary, "resource_delete"), (int)json_int(summary, "resource_import"));
    print(stdout, "\n");
    if (json_text(plan, "status_message"))
        print_indented(stdout, 2, json_text(plan, "status_message"));
    if (status == PLAN_AVAILABLE && !json_flag(plan, "expired"))
        cli_print_next(cli, "plan apply %s %s --region %s", cli->set_name, cli->operand,
                       arguments_value(cli->arguments, FLAG_REGION));
    return true;
}

static bool create_plan(Cli *cli, GError **error)
{
    g_auto(Paths) paths = {0};
    g_autoptr(json_t) body = json_pack("{ss}", "execution_plan_name", cli->operand);
    json_put_text(body, "description", arguments_value(cli->arguments, FLAG_DESCRIPTION));
    if (!request_add_variables(cli, body, error) || !find_paths(cli, &paths, error) ||
        !request_add_template(cli, paths.stack, body, error))
        return false;
    g_autofree char *target = stackfan_path_for(paths.plans);
    g_autoptr(json_t) answer = stack_follow_send(cli, "POST", target, body, error);
    if (!answer || stack_follow_leaves(cli, answer))
        return answer != NULL;
    g_autoptr(json_t) progress = stack_follow_wait(cli, paths.stack, error);
    return progress && report(cli, &paths, error);
}

static bool show_plan(Cli *cli, GError **error)
{
    g_auto(Paths) paths = {0};
    return find_paths(cli, &paths, error) && report(cli, &paths, error);
}

static bool apply_plan(Cli *cli, GError **error)
{
    g_auto(Paths) paths = {0};
    g_autoptr(json_t) answer = find_paths(cli, &paths, error)
                                   ? stack_follow_send(cli, "POST", paths.plan, NULL, error)
                                   : NULL;
    return answer &&
           (stack_follow_leaves(cli, answer) || stack_follow_to_end(cli, paths.stack, error));
}

static bool delete_plan(Cli *cli, GError **error)
{
    g_auto(Paths) paths = {0};
    g_autoptr(json_t) answer =
        find_paths(cli, &paths, error) ? cli_call(cli, "DELETE", paths.plan, NULL, error) : NULL;
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Deleted the plan %s.\n", cli->operand);
    return answer != NULL;
}

static bool list_plans(Cli *cli, GError **error)
{
    g_auto(Paths) paths = {0};
    g_autoptr(json_t) plans = find_paths(cli, &paths, error)
                                  ? cli_list(cli, paths.plans, NULL, "execution_plans", error)
                                  : NULL;
    if (!plans || cli_print_json(cli, "execution_plans", plans))
        return plans != NULL;
    Table *table = table_new("NAME\tSTATUS\tCREATED\tDESCRIPTION");
    JSON_EACH (plan, plans) {
        table_cell(table, PLAIN, json_text(plan, "execution_plan_name"));
        table_cell(table, style_for(json_text(plan, "status")),
                   json_flag(plan, "expired") ? "expired" : json_text(plan, "status"));
        table_time(table, json_text(plan, "create_time"));
        table_cell(table, PLAIN, json_text(plan, "description"));
    }
    table_finish(table, stdout);
    return true;
}

static bool price_plan(Cli *cli, GError **error)
{
    g_auto(Paths) paths = {0};
    g_autoptr(json_t) estimate =
        find_paths(cli, &paths, error) ? fetch(cli, &paths, "/prices", error) : NULL;
    if (!estimate || cli_print_json(cli, NULL, estimate))
        return estimate != NULL;
    Table *table = table_new("MODULE\tTYPE\tNAME\tKEY\tPRICE");
    JSON_EACH (item, json_field(estimate, "items")) {
        static const char *const keys[] = {"module_address", "resource_type", "resource_name",
                                           "index"};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            table_cell(table, PLAIN, json_text(item, keys[i]));
        const json_t *billing = json_array_get(json_field(item, "resource_price"), 0);
        g_autofree char *price =
            billing ? changes_price_text(billing, "sale_price", json_text(estimate, "currency"))
                    : g_strconcat("none: ", json_text(item, "unsupported_message"), NULL);
        table_cell(table, billing ? PLAIN : YELLOW, price);
    }
    table_finish(table, stdout);
    return true;
}

const CliCommand PLAN_COMMANDS[] = {
    {"plan create", "STACK NAME",
     FLAGS(FLAG_REGION, FLAG_TEMPLATE, FLAG_ENGINE, FLAG_UPGRADE, VAR_FLAGS, FLAG_DESCRIPTION,
           FLAG_DIFF, FLAG_NO_WAIT, FLAG_REASON),
     create_plan, "Plan a stack's next deployment",
     "Changes nothing. With no template or variables, it shows only drift, and what would put that "
     "right.",
     "plan create network wider --region cn-north-4 --var cidr=10.0.0.0/8 --diff"},
    {"plan show", "STACK NAME", FLAGS(FLAG_REGION, FLAG_DIFF), show_plan,
     "Show what a plan would change", NULL, "plan show network wider --region cn-north-4 --diff"},
    {"plan price", "STACK NAME", FLAGS(FLAG_REGION), price_plan, "Price what a plan adds",
     "By the price list that config.yaml names.", "plan price network wider --region cn-north-4"},
    {"plan apply", "STACK NAME", FLAGS(FLAG_REGION, FLAG_BREAK_FREEZE, FLAG_NO_WAIT, FLAG_REASON),
     apply_plan, "Apply exactly what was planned",
     "Any deployment of the stack expires its earlier plans.",
     "plan apply network wider --region cn-north-4"},
    {"plan list", "STACK", FLAGS(FLAG_REGION), list_plans, "List a stack's plans", NULL,
     "plan list network --region cn-north-4"},
    {"plan delete", "STACK NAME", FLAGS(FLAG_REGION, FLAG_REASON), delete_plan, "Delete a plan",
     NULL, "plan delete network wider --region cn-north-4"},
    {0},
};
