#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/options/specs.h"
#include "cli/output/promotion_view.h"
#include "cli/output/table.h"
#include "model/status.h"
#include "support/text.h"

static bool add_auto_deploy(const Cli *cli, json_t *body, GError **error)
{
    static const char *const fates[] = {"retain", "destroy", NULL};
    const char *fate = NULL;
    const char *cap = arguments_value(cli->arguments, FLAG_MAX_DESTROY);
    gint64 number = 0;
    g_autoptr(json_t) settings = json_object();
    if (!arguments_choice(cli->arguments, FLAG_LEAVERS, fates, &fate, error) ||
        !request_add_switch(cli, FLAG_AUTO_DEPLOY, FLAG_NO_AUTO_DEPLOY, settings, "enabled", error))
        return false;
    if (cap && !g_ascii_string_to_signed(cap, 10, 0, G_MAXINT, &number, NULL))
        return fail(error, ERR_INVALID, "--max-destroy takes a whole number from 0 up, not '%s'",
                    cap);
    json_put_text(settings, "leavers", fate);
    if (cap)
        json_put_int(settings, "max_destroy", number);
    if (json_object_size(settings) > 0)
        json_object_set(body, "auto_deploy", settings);
    return true;
}

static bool add_policy(const Cli *cli, json_t *body, GError **error)
{
    static const char *const levels[] = {"never", "destructive", "always", NULL};
    const char *level = NULL;
    const char *promotion = NULL;
    if (!arguments_choice(cli->arguments, FLAG_APPROVAL, levels, &level, error) ||
        !arguments_choice(cli->arguments, FLAG_PROMOTE, PROMOTE_CHOICES, &promotion, error))
        return false;
    json_put_text(body, "promote", promotion);
    json_put_text(body, "approval", level);
    json_put_text(body, "manifest", cli_has(cli, FLAG_NO_MANIFEST) ? "" : NULL);
    return request_add_switch(cli, FLAG_SEPARATE_APPROVER, FLAG_NO_SEPARATE_APPROVER, body,
                              "separate_approver", error) &&
           request_add_stages(cli, body, error) && add_auto_deploy(cli, body, error);
}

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
           request_add_switch(cli, FLAG_AUTO_ROLLBACK, FLAG_NO_AUTO_ROLLBACK, body,
                              "enable_auto_rollback", error) &&
           add_policy(cli, body, error) &&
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
        !request_add_variables(cli, body, error) ||
        !request_add_rules_and_dependencies(cli, body, error))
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

static bool promote_revision(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    g_autofree char *path = cli_own_path(cli, "/promotion");
    g_autoptr(json_t) answer = request_add_revision(cli, FLAG_REVISION, body, error)
                                   ? cli_call(cli, "POST", path, body, error)
                                   : NULL;
    cli->changed = answer != NULL;
    if (answer && !cli_print_json(cli, NULL, answer))
        print(stdout, "Revision %d of %s is promoted, so auto-deploy gives it to new accounts.\n",
              (int)json_int(answer, "promoted_revision"), cli->set_name);
    return answer != NULL;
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

static bool list_revisions(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/revisions");
    g_autoptr(json_t) revisions = cli_list(cli, path, NULL, "revisions", error);
    if (!revisions || cli_print_json(cli, "revisions", revisions))
        return revisions != NULL;
    Table *table = table_new("REVISION\tMADE\tINSTANCES\tLATEST\tPROMOTED\tWITHDRAWN");
    JSON_EACH (revision, revisions) {
        table_number(table, json_int(revision, "revision"));
        table_time(table, json_text(revision, "create_time"));
        table_number(table, json_int(revision, "instance_count"));
        table_cell(table, PLAIN, json_flag(revision, "latest") ? "yes" : NULL);
        table_cell(table, GREEN, json_flag(revision, "promoted") ? "yes" : NULL);
        table_cell(table, PLAIN, json_flag(revision, "withdrawn") ? "yes" : NULL);
    }
    table_finish(table, stdout);
    return true;
}

static void print_policy(const json_t *set)
{
    const json_t *automatic = json_field(set, "auto_deploy");
    g_autoptr(GString) waves = g_string_new(NULL);
    JSON_EACH (wave, json_field(set, "waves")) {
        g_autofree char *spec = spec_wave_text(wave);
        g_string_append_printf(waves, "%s%s", wave_index ? "\n" : "", spec);
    }
    g_autofree char *approval =
        g_strconcat(json_text_or(set, "approval", "never"),
                    json_flag(set, "separate_approver") ? ", by someone else" : "", NULL);
    g_autofree char *cap = g_strdup_printf("destroyed, up to %d accounts a day",
                                           (int)json_int(automatic, "max_destroy"));
    g_autofree char *following = g_strdup_printf(
        "on, as %s; leavers are %s", json_text_or(set, "auto_deploy_principal", ""),
        g_strcmp0(json_text(automatic, "leavers"), "destroy") == 0 ? cap : "retained");
    print_field("Approval", approval);
    print_field("Promote", json_text_or(set, "promote", PROMOTE_CHOICES[0]));
    print_field("Waves", waves->str);
    print_field("On failure", json_flag(set, "rollback_on_failure") ? "roll back" : NULL);
    print_field("Auto-deploy", automatic ? following : "off");
    print_field("Manifest", json_text(set, "manifest"));
}

static void print_rules_and_dependencies(const json_t *set)
{
    JSON_EACH (rule, json_field(set, "rules")) {
        g_autofree char *heading = g_strconcat("When ", json_text(rule, "label"), NULL);
        print_values(heading, json_field(rule, "variables"));
    }
    JSON_EACH (dependency, json_field(set, "dependencies")) {
        print_styled(stdout, BOLD, "\nDepends on %s", json_text(dependency, "set"));
        print(stdout, ", in %s and %s\n",
              json_text_or(dependency, "stack_domain_id", "the same account"),
              json_text_or(dependency, "region", "the same region"));
        JSON_EACH_FIELD (variable, output, json_field(dependency, "outputs"))
            print(stdout, "  %s = its output %s\n", variable, json_string_value(output));
    }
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
    print_policy(set);
    print_values("Variables", json_field(set, "variables"));
    print_rules_and_dependencies(set);
    if (json_field(set, "promotion_hold"))
        promotion_print_hold(cli->set_name, json_field(set, "promotion_hold"));
    return true;
}

const CliCommand SET_COMMANDS[] = {
    {"set create", "NAME",
     ONE(FLAG_TEMPLATE) | ONE(FLAG_PERMISSION_MODEL) | SETTING_FLAGS | VAR_FLAGS |
         RANGE(FLAG_WHEN, FLAG_DEPENDS_ON) | PREFERENCE_FLAGS,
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
    {"set revisions", "NAME", 0, list_revisions,
     "List its revisions, and how many instances are on each", NULL, "set revisions baseline"},
    {"set update", "NAME", ONE(FLAG_NO_MANIFEST) | SETTING_FLAGS | PREFERENCE_FLAGS, update_set,
     "Change a set's settings",
     "Changes only what is given. 'deploy' changes the template and the variables.",
     "set update baseline --max-concurrent 8 --tolerance 7\nset update baseline "
     "--parallel-operations --timeout 30m"},
    {"set promote", "NAME", ONE(FLAG_REVISION), promote_revision, "Promote a revision by hand",
     "Auto-deploy gives the promoted revision to accounts that join. 'set show' says what holds "
     "the\nlatest one back. This deploys nothing.",
     "set promote baseline\nset promote baseline --revision 3"},
    {"set delete", "NAME", 0, delete_set, "Delete a set that has no instances",
     "Its revisions and operations go with it. States that it retained can still be pulled.",
     "set delete baseline"},
    {0},
};
