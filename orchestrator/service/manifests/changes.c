#include "service/manifests/changes.h"

#include "model/settings.h"
#include "service/views/differences.h"
#include "service/views/versions.h"

static void append_lines(GString *lines, const json_t *differences)
{
    JSON_EACH (difference, differences) {
        g_autofree char *text = difference_text(difference);
        g_string_append_printf(lines, "\n%s", text);
    }
}

char *manifest_setting_changes(const StackSet *present, const StackSet *wanted)
{
    GString *lines = g_string_new(NULL);
    g_autoptr(json_t) before = settings_for_diff(present);
    g_autoptr(json_t) after = settings_for_diff(wanted);
    g_autoptr(json_t) differences = differences_of_fields(before, after);
    append_lines(lines, differences);
    return g_string_free(lines, FALSE);
}

char *manifest_revision_changes(const Org *org, const Draft *present, const Draft *wanted)
{
    GString *lines = g_string_new(NULL);
    g_autoptr(json_t) files = present ? differences_of_own_files(present, wanted) : NULL;
    JSON_EACH (file, files)
        g_string_append_printf(lines, "\ntemplate: %s is %s", json_text(file, "field"),
                               !json_field(file, "before") ? "new"
                               : json_field(file, "after") ? "changed"
                                                           : "removed");
    g_autoptr(json_t) versions = present ? differences_of_versions(present, wanted) : NULL;
    JSON_EACH (difference, versions) {
        g_autofree char *text = versions_describe_change(difference);
        g_string_append_printf(lines, "\n%s", text);
    }
    g_autoptr(json_t) values = differences_of_values(org, present, wanted);
    append_lines(lines, values);
    return g_string_free(lines, FALSE);
}
