#include "cli/commands/commands.h"

#include "cli/options/request.h"
#include "cli/output/place_list.h"
#include "cli/output/table.h"
#include "model/status.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

enum {
    SHOWN_MESSAGE_BYTES = 80
};

static bool add_status(const Cli *cli, json_t *query, GError **error)
{
    /* In the order of InstanceStatus. */
    static const char *const short_names[] = {"waiting", "running",   "complete",
                                              "failed",  "cancelled", NULL};
    const char *status = NULL;
    if (arguments_choice(cli->arguments, FLAG_STATUS, short_names, &status, NULL) && status)
        status = INSTANCE_STATUS_NAMES[enum_from_name(short_names, status, 0)];
    else if (!arguments_choice(cli->arguments, FLAG_STATUS, INSTANCE_STATUS_NAMES, &status, error))
        return false;
    json_put_text(query, "status", status);
    return true;
}

static bool list_instances(Cli *cli, GError **error)
{
    g_autofree char *path = cli_rfs_path(cli, "/stack-instances");
    g_autoptr(json_t) query = json_object();
    g_autoptr(GPtrArray) instances =
        add_status(cli, query, error) ? place_list_read(cli, path, query, "stack_instances", error)
                                      : NULL;
    if (!instances || place_list_print_json(cli, "stack_instances", instances))
        return instances != NULL;
    if (instances->len == 0) {
        print(stdout, "No instances%s.\n", json_object_size(query) ? " match" : "");
        return true;
    }
    Table *table = table_new(PLACE_HEADINGS "\tSTATUS\tREVISION\tDRIFT\tMESSAGE");
    FOR_EACH (const PlaceItem, item, instances) {
        g_autoptr(json_t) instance = place_item_json(item);
        g_autofree char *message = g_strdup(json_text_or(instance, "status_message", ""));
        message[strcspn(message, "\n")] = '\0';
        text_truncate(message, SHOWN_MESSAGE_BYTES);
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
    print_values("Overrides", json_field(instance, "overrides"));
    print_values("Outputs", json_field(instance, "outputs"));
    print_events(json_field(instance, "stack_events"));
    return true;
}

static bool list_outputs(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/outputs");
    g_autoptr(json_t) query = json_object();
    g_autoptr(GPtrArray) instances = place_list_read(cli, path, query, "instances", error);
    if (!instances || place_list_print_json(cli, "instances", instances))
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
     "List a set's instances", "REVISION is that of the instance's last successful deployment.",
     "instances list baseline\ninstances list baseline --status failed --json"},
    {"instances show", "NAME", FLAGS(PLACE_FLAGS), show_instance,
     "Show an instance's overrides, outputs and events", NULL,
     "instances show baseline --account 012345678901 --region cn-north-4"},
    {"outputs", "NAME", FLAGS(PLACE_FLAGS), list_outputs, "List every instance's outputs",
     "Sensitive values are masked.",
     "outputs baseline\noutputs baseline --region cn-north-4 --json"},
    {0},
};
