#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/options/specs.h"
#include "cli/output/promotion_view.h"
#include "cli/output/provenance_text.h"
#include "cli/output/table.h"
#include "cli/output/versions_view.h"
#include "model/status.h"
#include "support/text.h"

static bool add_number(const Cli *cli, Flag flag, int minimum, json_t *object, const char *field,
                       GError **error)
{
    const char *given = arguments_value(cli->arguments, flag);
    gint64 number = 0;
    if (given && !g_ascii_string_to_signed(given, 10, minimum, G_MAXINT, &number, NULL))
        return fail(error, ERR_INVALID, "--%s takes a whole number from %d up, not '%s'",
                    flag_info(flag)->name, minimum, given);
    if (given)
        json_put_int(object, field, number);
    return true;
}

static bool add_auto_deploy(const Cli *cli, json_t *body, GError **error)
{
    static const char *const fates[] = {"retain", "destroy", NULL};
    const char *fate = NULL;
    g_autoptr(json_t) settings = json_object();
    if (!arguments_choice(cli->arguments, FLAG_LEAVERS, fates, &fate, error) ||
        !request_add_switch(cli, FLAG_AUTO_DEPLOY, FLAG_NO_AUTO_DEPLOY, settings, "enabled", error))
        return false;
    json_put_text(settings, "leavers", fate);
    if (!add_number(cli, FLAG_MAX_DESTROY, 0, settings, "max_destroy", error))
        return false;
    if (json_object_size(settings) > 0)
        json_object_set(body, "auto_deploy", settings);
    return true;
}

static bool add_setting(const Cli *cli, const Setting *setting, json_t *body, GError **error)
{
    Flag flag = flag_of_setting(setting, false);
    Flag off = setting->type == SETTING_SWITCH ? flag_of_setting(setting, true) : FLAG_NONE;
    if (!arguments_has_any(cli->arguments, FLAGS(flag, off)))
        return true;
    json_t *parent = setting_parent(setting, body);
    const char *text = arguments_value(cli->arguments, flag);
    int seconds = 0;
    switch (setting->type) {
    case SETTING_SWITCH:
        return request_add_switch(cli, flag, off, parent, setting->field, error);
    case SETTING_NUMBER:
        return add_number(cli, flag, setting->minimum, parent, setting->field, error);
    case SETTING_DURATION:
        if (!text_parse_duration(text, &seconds, error)) {
            g_prefix_error(error, "--%s: ", flag_info(flag)->name);
            return false;
        }
        if (seconds)
            json_put_int(parent, setting->field, seconds);
        return true;
    case SETTING_TEXTS:
        json_object_set_new(parent, setting->field, arguments_texts(cli->arguments, flag));
        if (g_str_equal(text, "none") && json_array_size(json_field(parent, setting->field)) == 1)
            json_array_clear(json_field(parent, setting->field));
        return true;
    default:
        if (setting->choices &&
            !arguments_choice(cli->arguments, flag, setting->choices, &text, error))
            return false;
        json_put_text(parent, setting->field, text);
        return true;
    }
}

static bool add_settings(const Cli *cli, json_t *body, GError **error)
{
    FOR_EACH_SETTING (setting)
        if (!add_setting(cli, setting, body, error))
            return false;
    json_put_text(body, "manifest", cli_has(cli, FLAG_NO_MANIFEST) ? "" : NULL);
    return request_add_stages(cli, body, error) && add_auto_deploy(cli, body, error) &&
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
    if (self_managed && !cli_has(cli, flag_named("administration-agency-urn")))
        json_put_text(body, "administration_agency_name", DEFAULT_ADMINISTRATION_AGENCY);
    if (!add_settings(cli, body, error) || !request_add_variables(cli, body, error) ||
        !request_add_rules_and_dependencies(cli, body, error) ||
        !request_add_template(cli, NULL, body, error))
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
    if (!set || cli_print_json(cli, NULL, set))
        return set != NULL;
    print(stdout, "Updated the stack set %s.\n", cli->set_name);
    if (cli_has(cli, FLAG_ENGINE))
        print(stdout, "Its instances keep their engine until 'stackfan deploy %s'.\n",
              cli->set_name);
    return true;
}

static void print_rename(const char *old_name, const json_t *set)
{
    const char *name = json_text(set, "stack_set_name");
    g_autofree char *dependents = list_text(json_field(set, "dependents"));
    print(stdout, "Renamed the stack set %s to %s. Nothing was deployed.\n", old_name, name);
    if (json_text(set, "first_name"))
        print(stdout, "Its templates still get '%s' as stackfan_set_name.\n",
              json_text(set, "first_name"));
    if (json_array_size(json_field(set, "dependents")) > 0)
        print(stdout, "These sets now depend on it by the new name: %s.\n", dependents);
    if (json_text(set, "manifest"))
        print_styled(stdout, YELLOW,
                     "Rename it in the manifest '%s' too, or the next 'apply' will drop it.\n",
                     json_text(set, "manifest"));
}

static bool rename_set(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_pack("{ss}", "new_name", cli->operand);
    g_autofree char *path = cli_own_path(cli, "/rename");
    g_autoptr(json_t) answer = cli_call(cli, "POST", path, body, error);
    cli->changed = answer != NULL;
    if (answer && !cli_print_json(cli, NULL, answer))
        print_rename(cli->set_name, answer);
    return answer != NULL;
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
    versions_print_history(revisions);
    print_revisions_provenance(revisions);
    return true;
}

/* 'set show' prints these settings before the preferences, and the others after the approval. */
static const char *const SHOWN_FIRST[] = {"managed_agency",      "executor", "auto_rollback",
                                          "parallel_operations", "timeout",  NULL};

static void print_setting(const Setting *setting, const json_t *set)
{
    g_autofree char *text = setting_display(setting, set);
    print_field(setting->label, text);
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
        g_strconcat(setting_text(set, "approval"),
                    setting_is_on(set, "separate_approver") ? ", by someone else" : "", NULL);
    g_autofree char *cap = g_strdup_printf("destroyed, up to %d accounts a day",
                                           (int)json_int(automatic, "max_destroy"));
    g_autofree char *following = g_strdup_printf(
        "on, as %s; leavers are %s", json_text_or(set, "auto_deploy_principal", ""),
        g_strcmp0(json_text(automatic, "leavers"), "destroy") == 0 ? cap : "retained");
    print_field("Approval", approval);
    FOR_EACH_SETTING (setting)
        if (setting->label && !g_strv_contains(SHOWN_FIRST, setting->name))
            print_setting(setting, set);
    print_field("Waves", waves->str);
    print_field("On failure", setting_is_on(set, "rollback_on_failure") ? "roll back" : NULL);
    print_field("Auto-deploy", automatic ? following : "off");
    print_field("Manifest", setting_text(set, "manifest"));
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
    g_autofree char *preferences =
        preferences_text(json_field(set, "default_operation_preferences"));
    const char *first_name = json_text(set, "first_name");
    g_autofree char *origin =
        first_name ? g_strconcat(first_name, ", which stays its stackfan_set_name", NULL) : NULL;
    print_field("Name", json_text(set, "stack_set_name"));
    print_field("Created as", origin);
    print_field("Id", json_text(set, "stack_set_id"));
    print_field("Description", json_text(set, "stack_set_description"));
    print_field("Status", json_text(set, "status"));
    print_field("Instances", instances);
    print_field("Revision", revisions);
    print_provenance_fields(json_field(set, "latest_revision_provenance"));
    print_field("Regions", regions);
    print_field("OUs", units);
    print_field("Permission model", json_text(set, "permission_model"));
    print_field("Administration", json_text_or(set, "administration_agency_name",
                                               json_text(set, "administration_agency_urn")));
    for (const char *const *name = SHOWN_FIRST; *name; name++)
        print_setting(setting_named(*name), set);
    print_field("Preferences", preferences);
    print_policy(set);
    versions_print(set);
    print_values("Variables", json_field(set, "variables"));
    versions_print_notes(set);
    print_rules_and_dependencies(set);
    if (json_field(set, "promotion_hold"))
        promotion_print_hold(cli->set_name, json_field(set, "promotion_hold"));
    return true;
}

const CliCommand SET_COMMANDS[] = {
    {"set create", "NAME",
     FLAGS(FLAG_TEMPLATE, FLAG_PERMISSION_MODEL, SETTING_FLAGS, STAGE_FLAGS, VAR_FLAGS, FLAG_WHEN,
           FLAG_VAR_FROM, FLAG_DEPENDS_ON, PREFERENCE_FLAGS, FLAG_REASON),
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
    {"set update", "NAME",
     FLAGS(FLAG_NO_MANIFEST, SETTING_FLAGS, STAGE_FLAGS, PREFERENCE_FLAGS, FLAG_REASON), update_set,
     "Change a set's settings",
     "Changes only what is given. 'deploy' changes the template and the variables.",
     "set update baseline --max-concurrent 8 --tolerance 7\nset update baseline "
     "--parallel-operations --timeout 30m"},
    {"set rename", "NAME NEW_NAME", FLAGS(FLAG_REASON), rename_set, "Give a set another name",
     "Its instances, states, history and schedules follow, and so do other sets' dependencies.\n"
     "stackfan_set_name keeps the name that the set was created with, so nothing is replaced.",
     "set rename baseline security-baseline"},
    {"set promote", "NAME", FLAGS(FLAG_REVISION, FLAG_REASON), promote_revision,
     "Promote a revision by hand",
     "Auto-deploy gives the promoted revision to accounts that join. 'set show' says what holds "
     "the\nlatest one back. This deploys nothing.",
     "set promote baseline\nset promote baseline --revision 3"},
    {"set delete", "NAME", FLAGS(FLAG_REASON), delete_set, "Delete a set that has no instances",
     "Its revisions and operations go with it. States that it retained can still be pulled.",
     "set delete baseline"},
    {0},
};
