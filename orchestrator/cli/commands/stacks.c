#include "cli/commands/commands.h"

#include "cli/consent.h"
#include "cli/options/request.h"
#include "cli/output/provenance_text.h"
#include "cli/output/table.h"
#include "cli/output/versions_view.h"
#include "cli/project.h"
#include "cli/stack_follow.h"
#include "model/status.h"
#include "support/text.h"

static char *stack_path(Cli *cli, const char *rest, GError **error)
{
    g_autofree char *stacks = project_path(cli, "stacks", error);
    return stacks ? path_below(stacks, cli->set_name, rest) : NULL;
}

static json_t *fetch(Cli *cli, const char *rest, const json_t *query, const char *list_key,
                     GError **error)
{
    g_autofree char *path = stack_path(cli, rest, error);
    if (!path)
        return NULL;
    return list_key ? cli_list(cli, path, query, list_key, error)
                    : cli_call(cli, "GET", path, query, error);
}

static bool add_settings(const Cli *cli, json_t *body, GError **error)
{
    const char *agency = arguments_value(cli->arguments, FLAG_AGENCY);
    json_put_text(body, "description", arguments_value(cli->arguments, FLAG_DESCRIPTION));
    if (agency || cli_has(cli, FLAG_NO_AGENCY))
        json_object_set_new(
            body, "agencies",
            agency ? json_pack("[{ss ss}]", "provider_name", "huaweicloud", "agency_name", agency)
                   : json_array());
    return arguments_exclude(cli->arguments, FLAG_AGENCY, FLAG_NO_AGENCY, error) &&
           request_add_switch(cli, FLAG_AUTO_ROLLBACK, FLAG_NO_AUTO_ROLLBACK, body,
                              "enable_auto_rollback", error) &&
           request_add_switch(cli, FLAG_PROTECTION, FLAG_NO_PROTECTION, body,
                              "enable_deletion_protection", error);
}

/* Posts the request to `target`, and then follows the stack whose route is `path`. */
static bool start(Cli *cli, const char *target, const char *path, const json_t *body,
                  GError **error)
{
    g_autoptr(json_t) answer = stack_follow_send(cli, "POST", target, body, error);
    return answer && (stack_follow_leaves(cli, answer) || stack_follow_to_end(cli, path, error));
}

static bool start_below(Cli *cli, const char *prefix, const char *rest, const json_t *body,
                        GError **error)
{
    g_autofree char *path = stack_path(cli, "", error);
    g_autofree char *target = path ? g_strconcat(prefix, path, rest, NULL) : NULL;
    return path && start(cli, target, path, body, error);
}

static bool create_stack(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_pack("{ss}", "stack_name", cli->set_name);
    g_autofree char *stacks = add_settings(cli, body, error) &&
                                      request_add_variables(cli, body, error) &&
                                      request_add_template(cli, NULL, body, error)
                                  ? project_path(cli, "stacks", error)
                                  : NULL;
    g_autofree char *target = stacks ? stackfan_path_for(stacks) : NULL;
    g_autofree char *path = stacks ? path_below(stacks, cli->set_name, "") : NULL;
    return stacks && start(cli, target, path, body, error);
}

static bool deploy_stack(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    g_autofree char *path =
        request_add_variables(cli, body, error) ? stack_path(cli, "", error) : NULL;
    return path && request_add_template(cli, path, body, error) &&
           start_below(cli, "/stackfan", "/deployments", body, error);
}

static bool continue_stack(Cli *cli, GError **error)
{
    g_autoptr(json_t) stack = fetch(cli, "/metadata", NULL, NULL, error);
    bool rolls_back =
        g_strcmp0(json_text(stack, "status"), STACK_STATUS_NAMES[STACK_ROLLBACK_FAILED]) == 0;
    if (!stack || !start_below(cli, "", rolls_back ? "/rollbacks" : "/continuations", NULL, error))
        return false;
    g_autoptr(json_t) after = rolls_back ? fetch(cli, "/metadata", NULL, NULL, NULL) : NULL;
    if (g_strcmp0(json_text(after, "status"), STACK_STATUS_NAMES[STACK_ROLLED_BACK]) == 0)
        cli->exit_code = EXIT_DONE;
    return true;
}

static bool wait_for_stack(Cli *cli, GError **error)
{
    g_autofree char *path = stack_path(cli, "", error);
    return path && stack_follow_to_end(cli, path, error);
}

static bool stop_stack(Cli *cli, GError **error)
{
    return start_below(cli, "/stackfan", "/stop", NULL, error);
}

static bool update_stack(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    g_autofree char *path = add_settings(cli, body, error) ? stack_path(cli, "", error) : NULL;
    g_autoptr(json_t) answer = path ? cli_call(cli, "PATCH", path, body, error) : NULL;
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Updated the stack %s.\n", cli->set_name);
    return answer != NULL;
}

static void print_resources(FILE *stream, const json_t *resources)
{
    Table *table = table_new("TYPE\tNAME\tKEY\tID\tSTATUS\tADDRESS");
    JSON_EACH (resource, resources) {
        static const char *const keys[] = {
            "logical_resource_type", "logical_resource_name", "index_key",
            "physical_resource_id",  "resource_status",       "address"};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            table_cell(table, PLAIN, json_text(resource, keys[i]));
    }
    table_finish(table, stream);
}

static bool delete_stack(Cli *cli, GError **error)
{
    bool retain = cli_has(cli, FLAG_RETAIN);
    g_autoptr(json_t) stack = fetch(cli, "/metadata", NULL, NULL, error);
    g_autoptr(json_t) resources =
        stack ? fetch(cli, "/resources", NULL, "stack_resources", error) : NULL;
    if (!resources)
        return false;
    int count = (int)json_array_size(resources);
    /* Do not ask for consent to a deletion that the server would refuse. */
    if (count > 0 && !json_flag(stack, "enable_deletion_protection") &&
        !json_field(stack, "stack_set_name")) {
        print_resources(cli->progress, resources);
        print(cli->progress, "\nThis deletes the stack %s and %s %d resource%s.\n", cli->set_name,
              retain ? "stops managing" : "destroys", count, text_plural(count));
        if (!consent_confirm(cli, retain ? "Forget them?" : "Destroy them?", error))
            return false;
    }
    g_autoptr(json_t) body = json_pack("{ss sb}", "stack_id", json_text(stack, "stack_id"),
                                       "retain_all_resources", retain);
    return start_below(cli, "", "/deletion", body, error);
}

static bool list_stacks(Cli *cli, GError **error)
{
    g_autoptr(json_t) stacks = fetch(cli, "", NULL, "stacks", error);
    if (!stacks || cli_print_json(cli, "stacks", stacks))
        return stacks != NULL;
    Table *table = table_new("NAME\tSTATUS\tUPDATED\tSET\tDESCRIPTION");
    JSON_EACH (stack, stacks) {
        table_cell(table, PLAIN, json_text(stack, "stack_name"));
        table_cell(table, style_for(json_text(stack, "status")), json_text(stack, "status"));
        table_time(table, json_text(stack, "update_time"));
        table_cell(table, PLAIN, json_text(stack, "stack_set_name"));
        table_cell(table, PLAIN, json_text(stack, "description"));
    }
    table_finish(table, stdout);
    return true;
}

static bool show_stack(Cli *cli, GError **error)
{
    g_autoptr(json_t) stack = fetch(cli, "/metadata", NULL, NULL, error);
    if (!stack || cli_print_json(cli, NULL, stack))
        return stack != NULL;
    g_autofree char *updated = time_text(json_text(stack, "update_time"));
    const json_t *agency = json_array_get(json_field(stack, "agencies"), 0);
    print_field("Stack", json_text(stack, "stack_name"));
    print_field("Id", json_text(stack, "stack_id"));
    print_field("Set", json_text(stack, "stack_set_name"));
    print_field("Description", json_text(stack, "description"));
    print_field("Status", json_text(stack, "status"));
    print_field("Updated", updated);
    print_field("Auto rollback", json_flag(stack, "enable_auto_rollback") ? "on" : "off");
    if (json_text(stack, "engine"))
        print_field("Engine", json_text(stack, "engine"));
    print_field("Protection", json_flag(stack, "enable_deletion_protection") ? "on" : "off");
    print_field("Agency", json_text_or(agency, "agency_name", json_text(agency, "agency_urn")));
    print_provenance_fields(json_field(stack, "latest_revision_provenance"));
    versions_print(stack);
    static const char *const texts[][2] = {{"vars_body", "Variables"},
                                           {"vars_uri_content", "Variables from a URI"},
                                           {"status_message", "Why"}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (!json_text(stack, texts[i][0]))
            continue;
        print_styled(stdout, BOLD, "\n%s\n", texts[i][1]);
        print_indented(stdout, 2, json_text(stack, texts[i][0]));
    }
    g_autoptr(json_t) values = json_object();
    JSON_EACH (item, json_field(stack, "vars_structure"))
        json_put_text(values, json_text(item, "var_key"),
                      json_field(item, "encryption") ? "(encrypted)"
                                                     : json_text(item, "var_value"));
    print_values("Further variables", values);
    versions_print_notes(stack);
    return true;
}

static bool list_events(Cli *cli, GError **error)
{
    g_autoptr(json_t) query = json_object();
    json_put_text(query, "deployment_id", arguments_value(cli->arguments, FLAG_DEPLOYMENT));
    json_put_text(query, "filter", arguments_value(cli->arguments, FLAG_WHERE));
    g_autoptr(json_t) events = fetch(cli, "/events", query, "stack_events", error);
    if (events && !cli_print_json(cli, "stack_events", events))
        stack_print_events(stdout, events);
    return events != NULL;
}

static bool list_outputs(Cli *cli, GError **error)
{
    g_autoptr(json_t) outputs = fetch(cli, "/outputs", NULL, "outputs", error);
    if (outputs && !cli_print_json(cli, "outputs", outputs))
        JSON_EACH (output, outputs)
            print(stdout, "%s = %s\n", json_text(output, "name"), json_text(output, "value"));
    return outputs != NULL;
}

static bool list_resources(Cli *cli, GError **error)
{
    g_autoptr(json_t) resources = fetch(cli, "/resources", NULL, "stack_resources", error);
    if (resources && !cli_print_json(cli, "stack_resources", resources))
        print_resources(stdout, resources);
    return resources != NULL;
}

static bool pull_template(Cli *cli, GError **error)
{
    g_autofree char *path = stack_path(cli, "/templates", error);
    return path && project_pull_files(cli, path, error);
}

static bool pull_state(Cli *cli, GError **error)
{
    g_autofree char *path = stack_path(cli, "/state", error);
    g_autofree char *own = path ? stackfan_path_for(path) : NULL;
    g_autoptr(json_t) query = json_pack("{sb}", "retained", cli_has(cli, FLAG_RETAINED));
    g_autoptr(json_t) answer = own ? cli_call(cli, "GET", own, query, error) : NULL;
    if (answer)
        (void)fputs(json_text(answer, "state"), stdout);
    return answer != NULL;
}

#define STARTS FLAG_REGION, FLAG_BREAK_FREEZE, FLAG_NO_WAIT, FLAG_REASON
#define SETTINGS                                                                                   \
    FLAG_DESCRIPTION, FLAG_AUTO_ROLLBACK, FLAG_NO_AUTO_ROLLBACK, FLAG_PROTECTION,                  \
        FLAG_NO_PROTECTION, FLAG_AGENCY, FLAG_NO_AGENCY
#define INPUTS FLAG_TEMPLATE, FLAG_ENGINE, VAR_FLAGS

const CliCommand STACK_COMMANDS[] = {
    {"stack create", "NAME", FLAGS(STARTS, SETTINGS, INPUTS), create_stack,
     "Create one stack, outside any set",
     "It belongs to the caller's account; --as-account chooses that. With a template it is "
     "deployed\nat once. Auto rollback is off unless it is asked for.",
     "stack create network --region cn-north-4 --template ./network --var cidr=10.0.0.0/16"},
    {"stack deploy", "NAME", FLAGS(STARTS, INPUTS, FLAG_UPGRADE), deploy_stack,
     "Deploy a stack again, or with changes", "What is not given stays as it was last deployed.",
     "stack deploy network --region cn-north-4 --template stored:network@V2"},
    {"stack continue", "NAME", FLAGS(STARTS), continue_stack,
     "Retry a stack's failed deployment or rollback", NULL,
     "stack continue network --region cn-north-4"},
    {"stack wait", "NAME", FLAGS(FLAG_REGION, FLAG_REASON), wait_for_stack,
     "See a stack's work to its end",
     "Ctrl-C and crashes leave a stack's job running. This picks it up.",
     "stack wait network --region cn-north-4"},
    {"stack stop", "NAME", FLAGS(FLAG_REGION, FLAG_NO_WAIT, FLAG_REASON), stop_stack,
     "Interrupt a stack's jobs", "Each saves its state first.",
     "stack stop network --region cn-north-4"},
    {"stack update", "NAME", FLAGS(FLAG_REGION, SETTINGS, FLAG_REASON), update_stack,
     "Change a stack's settings", NULL, "stack update network --region cn-north-4 --protection"},
    {"stack delete", "NAME", FLAGS(STARTS, FLAG_RETAIN), delete_stack, "Destroy a stack",
     "Lists its resources first, and asks.", "stack delete network --region cn-north-4"},
    {"stack list", "", FLAGS(FLAG_REGION), list_stacks, "List the account's stacks in a region",
     "Those of sets' instances are among them, and can only be read.",
     "stack list --region cn-north-4"},
    {"stack show", "NAME", FLAGS(FLAG_REGION), show_stack, "Show a stack", NULL,
     "stack show network --region cn-north-4"},
    {"stack events", "NAME", FLAGS(FLAG_REGION, FLAG_DEPLOYMENT, FLAG_WHERE), list_events,
     "List what happened to a stack", NULL,
     "stack events network --region cn-north-4 --where event_type==ERROR"},
    {"stack outputs", "NAME", FLAGS(FLAG_REGION), list_outputs, "Print a stack's outputs", NULL,
     "stack outputs network --region cn-north-4"},
    {"stack resources", "NAME", FLAGS(FLAG_REGION), list_resources, "List a stack's resources",
     "--json adds their attributes.", "stack resources network --region cn-north-4"},
    {"stack template", "NAME", FLAGS(FLAG_REGION, FLAG_OUTPUT), pull_template,
     "Get the template that a stack last deployed", NULL,
     "stack template network --region cn-north-4 --output network"},
    {"stack state", "NAME", FLAGS(FLAG_REGION, FLAG_RETAINED, FLAG_REASON), pull_state,
     "Print a stack's state", "The state holds secrets in the clear.",
     "stack state network --region cn-north-4 > backup.tfstate"},
    {0},
};
