#include "cli/output/restrictions_view.h"

#include "cli/output/table.h"
#include "support/list.h"
#include "support/text.h"

enum {
    SHOWN_BYTES = 100
};

char *restriction_text(const json_t *restriction, char *(*format_time)(const char *time))
{
    const char *end = json_text(restriction, "end_time");
    const char *reason = json_text_or(restriction, "reason", "");
    g_autofree char *until = end ? format_time(end) : NULL;
    return g_strdup_printf("by %s%s%s%s%s", json_text(restriction, "creator"), end ? " until " : "",
                           text_or(until, ""), *reason ? ": " : "", reason);
}

char *restriction_scope_text(const json_t *restriction)
{
    static const char *const parts[][2] = {{"organizational_unit_ids", "OU"},
                                           {"domain_ids", "account"},
                                           {"tags", "tag"},
                                           {"excluded_tags", "without tag"},
                                           {"regions", "region"}};
    const json_t *targets = json_field(restriction, "deployment_targets");
    const char *filter = json_text_or(targets, "domain_id_filter_type", "");
    GString *text = g_string_new(json_text_or(restriction, "stack_set_name",
                                              g_str_equal(json_text(restriction, "covers"), "home")
                                                  ? "the whole home"
                                                  : "all your sets"));
    if (json_text(restriction, "address"))
        g_string_append_printf(text, ", %s%s%s", json_text(restriction, "address"),
                               json_text(restriction, "attribute") ? ":" : "",
                               json_text_or(restriction, "attribute", ""));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *list = list_text(json_field(targets, parts[i][0]));
        const char *joint = i != 1                              ? ""
                            : g_str_equal(filter, "DIFFERENCE") ? "but not "
                            : g_str_equal(filter, "UNION")      ? "and also "
                                                                : "";
        if (*list)
            g_string_append_printf(text, ", %s%s %s", joint, parts[i][1], list);
    }
    if (!targets && json_flag(restriction, "has_targets"))
        g_string_append(text, ", in part");
    return g_string_free(text, FALSE);
}

char *restriction_time_text(const json_t *restriction)
{
    const char *start = json_text(restriction, "period_start_time");
    const char *end = json_text(restriction, "period_end_time");
    GString *text = g_string_new(NULL);
    g_autofree char *from = start && !json_flag(restriction, "in_force") ? time_text(start) : NULL;
    g_autofree char *until = end ? time_text(end) : NULL;
    if (from)
        g_string_append_printf(text, "from %s ", from);
    g_string_append_printf(text, "until %s", text_or(until, "it is removed"));
    g_autofree char *length = text_typed_duration(json_int(restriction, "duration_seconds"));
    if (json_text(restriction, "cron"))
        g_string_append_printf(text, ", and for %s at '%s' %s", length,
                               json_text(restriction, "cron"),
                               json_text_or(restriction, "time_zone", "UTC"));
    return g_string_free(text, FALSE);
}

void restriction_warn_of_tags(const json_t *restriction)
{
    JSON_EACH (tag, json_field(restriction, "unused_tags"))
        print_styled(stderr, YELLOW, "None of your accounts has the tag %s; check its spelling.\n",
                     json_string_value(tag));
}

void restrictions_print(const json_t *restrictions, const char *id_key)
{
    Table *table = table_new("ID\tCOVERS\tIN FORCE\tWHEN\tBY\tREASON");
    JSON_EACH (restriction, restrictions) {
        g_autofree char *id = g_strndup(json_text(restriction, id_key), 8);
        g_autofree char *scope = restriction_scope_text(restriction);
        g_autofree char *time = restriction_time_text(restriction);
        bool in_force = json_flag(restriction, "in_force");
        text_truncate(scope, SHOWN_BYTES);
        table_cell(table, PLAIN, id);
        table_cell(table, PLAIN, scope);
        table_cell(table, in_force ? YELLOW : DIM, in_force ? "yes" : "no");
        table_cell(table, PLAIN, time);
        table_cell(table, PLAIN, json_text(restriction, "creator"));
        table_cell(table, PLAIN, json_text(restriction, "reason"));
    }
    table_finish(table, stdout);
    (void)fflush(stdout);
    JSON_EACH (restriction, restrictions)
        restriction_warn_of_tags(restriction);
}
