#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/output/facts_text.h"
#include "cli/output/place_list.h"
#include "cli/output/table.h"
#include "model/status.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

enum {
    SHOWN_MESSAGE_BYTES = 80
};

/* Sets *only_failed for "failed", which also takes in the failures that a later status hides. */
static bool add_status(const Cli *cli, json_t *query, bool *only_failed, GError **error)
{
    /* In the order of InstanceStatus. */
    static const char *const short_names[] = {"waiting", "running",   "complete",
                                              "failed",  "cancelled", NULL};
    const char *status = NULL;
    if (arguments_choice(cli->arguments, FLAG_STATUS, short_names, &status, NULL) && status) {
        *only_failed = status == short_names[INSTANCE_FAILED];
        status =
            *only_failed ? NULL : INSTANCE_STATUS_NAMES[enum_from_name(short_names, status, 0)];
    } else if (!arguments_choice(cli->arguments, FLAG_STATUS, INSTANCE_STATUS_NAMES, &status,
                                 error)) {
        return false;
    }
    json_put_text(query, "status", status);
    return true;
}

static bool has_failed(const json_t *instance)
{
    InstanceStatus status = enum_from_name(INSTANCE_STATUS_NAMES, json_text(instance, "status"), 0);
    return status == INSTANCE_FAILED ||
           (status != INSTANCE_INOPERABLE && json_field(json_field(instance, "facts"), "failure"));
}

/* Returns the first line of its failure, or else of its status's message or of what is outstanding.
 */
static char *message_of(const json_t *instance)
{
    const json_t *facts = json_field(instance, "facts");
    g_autoptr(GPtrArray) outstanding = facts_outstanding(facts);
    const char *message = json_text(instance, "status_message");
    if (outstanding->len > 0 && (!message || g_str_equal(json_text(instance, "status"),
                                                         INSTANCE_STATUS_NAMES[INSTANCE_COMPLETE])))
        message = outstanding->pdata[0];
    message = json_text_or(json_field(facts, "failure"), "reason", text_or(message, ""));
    char *line = g_strndup(message, strcspn(message, "\n"));
    text_truncate(line, SHOWN_MESSAGE_BYTES);
    return line;
}

static bool list_instances(Cli *cli, GError **error)
{
    g_autofree char *path = cli_rfs_path(cli, "/stack-instances");
    g_autoptr(json_t) query = json_object();
    bool only_failed = false;
    g_autoptr(GPtrArray) instances = add_status(cli, query, &only_failed, error)
                                         ? place_list_read(cli, path, query, "stack_instances",
                                                           only_failed ? has_failed : NULL, error)
                                         : NULL;
    if (!instances || place_list_print_json(cli, "stack_instances", instances, NULL))
        return instances != NULL;
    if (instances->len == 0) {
        print(stdout, "No instances%s.\n", json_object_size(query) || only_failed ? " match" : "");
        return true;
    }
    Table *table = table_new(PLACE_HEADINGS "\tSTATUS\tREVISION\tDRIFT\tSTATE\tMESSAGE");
    FOR_EACH (const PlaceItem, item, instances) {
        g_autoptr(json_t) instance = place_item_json(item);
        g_autofree char *message = message_of(instance);
        const char *state = json_text(json_field(instance, "facts"), "state");
        table_place(table, instance);
        table_cell(table, style_for(json_text(instance, "status")), json_text(instance, "status"));
        bool behind = json_flag(instance, "behind");
        g_autofree char *revision =
            g_strdup_printf("%d%s", (int)json_int(instance, "revision"), behind ? " (behind)" : "");
        const char *drift = json_text_or(instance, "drift_status", "not_checked");
        table_cell(table, behind ? YELLOW : PLAIN,
                   json_field(instance, "revision") ? revision : "-");
        table_cell(table, g_str_equal(drift, "drifted") ? RED : PLAIN,
                   g_str_equal(drift, "not_checked") ? "-" : drift);
        table_cell(table, facts_style(state), state);
        table_cell(table, PLAIN, message);
    }
    table_finish(table, stdout);
    return true;
}

static void print_events(const json_t *events)
{
    if (json_array_size(events) == 0)
        return;
    print_styled(stdout, BOLD, "\nEvents of its last job\n");
    Table *table = table_new("TIME\tEVENT\tMESSAGE");
    JSON_EACH (event, events) {
        table_time(table, json_text(event, "time"));
        table_cell(table, PLAIN, json_text(event, "event_type"));
        table_cell(table, PLAIN, json_text(event, "event_message"));
    }
    table_finish(table, stdout);
}

static void print_facts(const json_t *instance)
{
    const json_t *facts = json_field(instance, "facts");
    if (!facts)
        return;
    g_autofree char *drift =
        facts_drift_text(facts, json_text(instance, "drift_check_time"), time_text);
    g_autofree char *activity = facts_activity_text(facts);
    g_autoptr(GPtrArray) sentences = facts_outstanding(facts);
    /* The status's message has been printed, and may be the failure's reason. */
    const char *message = json_text(instance, "status_message");
    for (guint i = sentences->len; message && i-- > 0;)
        if (g_str_has_suffix(sentences->pdata[i], message))
            g_ptr_array_remove_index(sentences, i);
    g_autofree char *outstanding = strings_join(sentences, "\n");
    print_field("State", json_text(facts, "state"));
    print_field("Last job", json_text(facts, "last_job"));
    print_field("Drift", drift);
    print_field("In hand", activity);
    print_field("Outstanding", outstanding);
}

static bool show_instance(Cli *cli, GError **error)
{
    g_autoptr(json_t) place = json_object();
    if (!request_add_place(cli, place, true, error))
        return false;
    g_autofree char *address =
        g_strconcat(json_text(place, "region"), "/", json_text(place, "stack_domain_id"), NULL);
    g_autofree char *escaped = g_uri_escape_string(address, NULL, FALSE);
    g_autofree char *rest = g_strconcat("/stack-instances/", escaped, NULL);
    g_autofree char *path = cli_rfs_path(cli, rest);
    g_autoptr(json_t) instance = cli_call(cli, "GET", path, NULL, error);
    if (!instance || cli_print_json(cli, NULL, instance))
        return instance != NULL;
    g_autofree char *account = account_text(instance);
    g_autofree char *revision = json_field(instance, "revision")
                                    ? value_text(json_field(instance, "revision"))
                                    : g_strdup("none yet");
    g_autofree char *resources = value_text(json_field(instance, "resource_count"));
    print_field("Account", account);
    print_field("Region", json_text(instance, "region"));
    print_field("Status", json_text(instance, "status"));
    print_field("Message", json_text(instance, "status_message"));
    print_field("Revision", revision);
    print_field("Resources", resources);
    print_field("Latest operation", json_text(instance, "latest_stack_set_operation_id"));
    print_facts(instance);
    print_values("Overrides", json_field(instance, "overrides"));
    print_values("Outputs", json_field(instance, "outputs"));
    print_events(json_field(instance, "stack_events"));
    return true;
}

static bool list_outputs(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/outputs");
    g_autoptr(json_t) query = json_object();
    g_autoptr(GPtrArray) instances = place_list_read(cli, path, query, "instances", NULL, error);
    if (!instances || place_list_print_json(cli, "instances", instances, NULL))
        return instances != NULL;
    Table *table = NULL;
    FOR_EACH (const PlaceItem, item, instances) {
        g_autoptr(json_t) instance = place_item_json(item);
        JSON_EACH_FIELD (name, value, json_field(instance, "outputs")) {
            g_autofree char *text = value_text(value);
            table = table ? table : table_new(PLACE_HEADINGS "\tOUTPUT\tVALUE");
            table_place(table, instance);
            table_cell(table, PLAIN, name);
            table_cell(table, PLAIN, text);
        }
    }
    if (table)
        table_finish(table, stdout);
    else
        print(stdout, "No outputs.\n");
    return true;
}

const CliCommand INSTANCE_COMMANDS[] = {
    {"instances list", "NAME", FLAGS(FLAG_STATUS, PLACE_FLAGS), list_instances,
     "List a set's instances",
     "REVISION is that of the instance's last successful deployment. STATUS is RFS's, and "
     "follows\nthe latest operation. STATE is as in the report.",
     "instances list baseline\ninstances list baseline --status failed --json"},
    {"instances show", "NAME", FLAGS(PLACE_FLAGS), show_instance,
     "Show an instance's overrides, outputs and events", NULL,
     "instances show baseline --account 012345678901 --region cn-north-4"},
    {"outputs", "NAME", FLAGS(PLACE_FLAGS), list_outputs, "List every instance's outputs",
     "Sensitive values are masked.",
     "outputs baseline\noutputs baseline --region cn-north-4 --json"},
    {0},
};
