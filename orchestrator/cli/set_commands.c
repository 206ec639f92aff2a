#include "cli/commands.h"

#include "cli/request.h"
#include "cli/table.h"
#include "model/status.h"
#include "support/text.h"

#define DEFAULT_ADMINISTRATION_AGENCY "StackfanAdministrationAgency"
#define DEFAULT_MANAGED_AGENCY "StackfanExecutionAgency"

static bool add_settings(const Cli *cli, json_t *body, GError **error)
{
    const Arguments *arguments = cli->arguments;
    json_put_text(body, "stack_set_description", arguments_value(arguments, FLAG_DESCRIPTION));
    json_put_text(body, "executor", arguments_value(arguments, FLAG_EXECUTOR));
    json_put_text(body, "administration_agency_name",
                  arguments_value(arguments, FLAG_ADMINISTRATION_AGENCY));
    json_put_text(body, "administration_agency_urn",
                  arguments_value(arguments, FLAG_ADMINISTRATION_AGENCY_URN));
    json_put_text(body, "managed_agency_name", arguments_value(arguments, FLAG_MANAGED_AGENCY));
    if (cli_has(cli, FLAG_PARALLEL_OPERATIONS) || cli_has(cli, FLAG_NO_PARALLEL_OPERATIONS))
        json_object_set_new(
            body, "managed_operation",
            json_pack("{sb}", "enable_parallel_operation", cli_has(cli, FLAG_PARALLEL_OPERATIONS)));
    if (cli_has(cli, FLAG_AUTO_ROLLBACK) || cli_has(cli, FLAG_NO_AUTO_ROLLBACK))
        json_object_set_new(body, "enable_auto_rollback",
                            json_boolean(cli_has(cli, FLAG_AUTO_ROLLBACK)));
    int seconds = 0;
    if (cli_has(cli, FLAG_TIMEOUT) &&
        !text_parse_duration(arguments_value(arguments, FLAG_TIMEOUT), &seconds, error)) {
        g_prefix_error(error, "--timeout: ");
        return false;
    }
    if (seconds)
        json_put_int(body, "job_timeout_seconds", seconds);
    return arguments_exclude(arguments, FLAG_PARALLEL_OPERATIONS, FLAG_NO_PARALLEL_OPERATIONS,
                             error) &&
           arguments_exclude(arguments, FLAG_AUTO_ROLLBACK, FLAG_NO_AUTO_ROLLBACK, error) &&
           request_add_preferences(cli, body, "default_operation_preferences", error);
}

static json_t *fetch_set(Cli *cli, GError **error)
{
    g_autofree char *path = cli_rfs_path(cli, "/metadata");
    return cli_call(cli, "GET", path, NULL, error);
}

/* Sends a change, and returns the set as it then is. */
static json_t *change_set(Cli *cli, const char *method, const char *path, const json_t *body,
                          GError **error)
{
    g_autoptr(json_t) answer = cli_call(cli, method, path, body, error);
    cli->changed = answer != NULL;
    /* A key may be allowed to change a set and not to read it. */
    json_t *set = answer && cli->json ? fetch_set(cli, NULL) : NULL;
    return set ? set : g_steal_pointer(&answer);
}

static bool create_set(Cli *cli, GError **error)
{
    const char *model = PERMISSION_MODEL_NAMES[SERVICE_MANAGED];
    if (!cli_has(cli, FLAG_TEMPLATE))
        return fail(error, ERR_INVALID, "name the template: stackfan set create %s --template PATH",
                    cli->set_name);
    if (!arguments_choice(cli->arguments, FLAG_PERMISSION_MODEL, PERMISSION_MODEL_NAMES, &model,
                          error))
        return false;
    bool self_managed = model == PERMISSION_MODEL_NAMES[SELF_MANAGED];
    g_autoptr(json_t) body =
        json_pack("{ss ss}", "stack_set_name", cli->set_name, "permission_model", model);
    if (self_managed)
        json_put_text(body, "managed_agency_name", DEFAULT_MANAGED_AGENCY);
    if (self_managed && !cli_has(cli, FLAG_ADMINISTRATION_AGENCY_URN))
        json_put_text(body, "administration_agency_name", DEFAULT_ADMINISTRATION_AGENCY);
    if (!add_settings(cli, body, error) || !request_add_template(cli, body, error) ||
        !request_add_variables(cli, body, error))
        return false;
    g_autoptr(json_t) set = change_set(cli, "POST", "/stackfan/v1/stack-sets", body, error);
    if (!set || cli_print_json(cli, NULL, set))
        return set != NULL;
    print(stdout, "Created the stack set %s. Nothing is deployed yet.\n", cli->set_name);
    cli_print_next(cli, "instances create %s %s --region REGION", cli->set_name,
                   self_managed ? "--account ID" : "--ou /");
    return true;
}

static bool update_set(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    g_autofree char *path = cli_own_path(cli, "");
    g_autoptr(json_t) set =
        add_settings(cli, body, error) ? change_set(cli, "PATCH", path, body, error) : NULL;
    if (set && !cli_print_json(cli, NULL, set))
        print(stdout, "Updated the stack set %s.\n", cli->set_name);
    return set != NULL;
}

static bool delete_set(Cli *cli, GError **error)
{
    g_autofree char *path = cli_rfs_path(cli, "");
    g_autoptr(json_t) answer = cli_call(cli, "DELETE", path, NULL, error);
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Deleted the stack set %s.\n", cli->set_name);
    return answer != NULL;
}

static bool list_sets(Cli *cli, GError **error)
{
    g_autoptr(json_t) sets = cli_list(cli, "/v1/stack-sets", NULL, "stack_sets", error);
    if (!sets || cli_print_json(cli, "stack_sets", sets))
        return sets != NULL;
    if (json_array_size(sets) == 0) {
        print(stdout, "No stack sets.\n");
        cli_print_next(cli, "set create NAME --template PATH");
        return true;
    }
    Table *table =
        table_new("NAME\tSTATUS\tINSTANCES\tREVISION\tPERMISSION MODEL\tEXECUTOR\tDESCRIPTION");
    JSON_EACH (set, sets) {
        table_cell(table, PLAIN, json_text(set, "stack_set_name"));
        table_cell(table, PLAIN, json_text(set, "status"));
        table_number(table, json_int(set, "instance_count"));
        table_number(table, json_int(set, "latest_revision"));
        table_cell(table, PLAIN, json_text(set, "permission_model"));
        table_cell(table, PLAIN, json_text(set, "executor"));
        table_cell(table, PLAIN, json_text(set, "stack_set_description"));
    }
    table_finish(table, stdout);
    return true;
}

static bool show_set(Cli *cli, GError **error)
{
    g_autoptr(json_t) set = fetch_set(cli, error);
    if (!set || cli_print_json(cli, NULL, set))
        return set != NULL;
    g_autofree char *instances = value_text(json_field(set, "instance_count"));
    g_autofree char *revisions =
        g_strdup_printf("%d latest, %d promoted", (int)json_int(set, "latest_revision"),
                        (int)json_int(set, "promoted_revision"));
    g_autofree char *regions = list_text(json_field(set, "regions"));
    g_autofree char *units = list_text(json_field(set, "organizational_unit_ids"));
    g_autofree char *timeout = json_field(set, "job_timeout_seconds")
                                   ? text_duration(json_int(set, "job_timeout_seconds"))
                                   : NULL;
    g_autofree char *preferences =
        preferences_text(json_field(set, "default_operation_preferences"));
    print_field("Name", json_text(set, "stack_set_name"));
    print_field("Id", json_text(set, "stack_set_id"));
    print_field("Description", json_text(set, "stack_set_description"));
    print_field("Status", json_text(set, "status"));
    print_field("Instances", instances);
    print_field("Revision", revisions);
    print_field("Regions", regions);
    print_field("OUs", units);
    print_field("Permission model", json_text(set, "permission_model"));
    print_field("Administration", json_text_or(set, "administration_agency_name",
                                               json_text(set, "administration_agency_urn")));
    print_field("Managed agency", json_text(set, "managed_agency_name"));
    print_field("Executor", json_text(set, "executor"));
    print_field("Auto rollback", json_flag(set, "enable_auto_rollback") ? "on" : "off");
    print_field("Parallel operations",
                json_flag(json_field(set, "managed_operation"), "enable_parallel_operation")
                    ? "on"
                    : "off");
    print_field("Job timeout", timeout);
    print_field("Preferences", preferences);
    print_values("Variables", json_field(set, "variables"));
    return true;
}

const CliCommand SET_COMMANDS[] = {
    {"set create", "NAME",
     ONE(FLAG_TEMPLATE) | ONE(FLAG_PERMISSION_MODEL) | SETTING_FLAGS | VAR_FLAGS | PREFERENCE_FLAGS,
     create_set, "Store a template and its variables",
     "Checks the template with tofu, and deploys nothing. Preferences given here are the defaults "
     "of\n"
     "the set's operations.",
     "set create baseline --template ./baseline --var retention_days=90\n"
     "set create audit --template audit.zip --var-env token=AUDIT_TOKEN --max-concurrent 10% "
     "--tolerance 10%"},
    {"set list", "", 0, list_sets, "List the stack sets", NULL,
     "set list\nset list --as-account 012345678901 --call-identity DELEGATED_ADMIN"},
    {"set show", "NAME", 0, show_set, "Show a set's settings and variables",
     "Sensitive values are masked.", "set show baseline"},
    {"set update", "NAME", SETTING_FLAGS | PREFERENCE_FLAGS, update_set, "Change a set's settings",
     "Changes only what is given. 'deploy' changes the template and the variables.",
     "set update baseline --max-concurrent 8 --tolerance 7\nset update baseline "
     "--parallel-operations --timeout 30m"},
    {"set delete", "NAME", 0, delete_set, "Delete a set that has no instances",
     "Its revisions and operations go with it. States that it retained can still be pulled.",
     "set delete baseline"},
    {0},
};
