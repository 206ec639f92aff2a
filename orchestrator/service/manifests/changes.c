#include "service/manifests/changes.h"

#include "model/settings.h"
#include "service/manifests/renames.h"
#include "service/views/differences.h"
#include "service/views/versions.h"

static void append_lines(GString *lines, const json_t *differences,
                         char *(*describe)(const json_t *difference))
{
    JSON_EACH (difference, differences) {
        g_autofree char *text = describe(difference);
        g_string_append_printf(lines, "\n%s", text);
    }
}

char *manifest_setting_changes(const StackSet *present, const StackSet *wanted)
{
    GString *lines = g_string_new(NULL);
    g_autoptr(json_t) before = settings_for_diff(present);
    g_autoptr(json_t) after = settings_for_diff(wanted);
    g_autoptr(json_t) differences = differences_of_fields(before, after);
    append_lines(lines, differences, difference_whole_text);
    return g_string_free(lines, FALSE);
}

/* Dependencies get their new names, so that a step reads the same before and after a rename. */
static json_t *compare_values(const Comparison *comparison, const Draft *latest)
{
    const json_t *renames = comparison->wanted->renames;
    Revision had = latest ? *latest->revision : (Revision){0};
    Revision has = *comparison->draft->revision;
    g_autoptr(json_t) old_wiring =
        manifest_rename_dependencies(had.rules_and_dependencies, renames);
    g_autoptr(json_t) new_wiring =
        manifest_rename_dependencies(has.rules_and_dependencies, renames);
    had.rules_and_dependencies = old_wiring;
    has.rules_and_dependencies = new_wiring;
    return differences_of_values(comparison->call->org,
                                 latest ? &(Draft){&had, .template = latest->template} : NULL,
                                 &(Draft){&has, .template = comparison->draft->template});
}

char *manifest_revision_changes(const Comparison *comparison, const Draft *latest)
{
    const Draft *wanted = comparison->draft;
    GString *lines = g_string_new(NULL);
    g_autoptr(json_t) files = latest ? differences_of_own_files(latest, wanted) : NULL;
    JSON_EACH (file, files)
        g_string_append_printf(lines, "\ntemplate: %s is %s", json_text(file, "field"),
                               !json_field(file, "before") ? "new"
                               : json_field(file, "after") ? "changed"
                                                           : "removed");
    g_autoptr(json_t) versions = latest ? differences_of_versions(latest, wanted) : NULL;
    JSON_EACH (difference, versions) {
        g_autofree char *text = versions_describe_change(difference);
        g_string_append_printf(lines, "\n%s", text);
    }
    g_autoptr(json_t) values = compare_values(comparison, latest);
    append_lines(lines, values, difference_text);
    return g_string_free(lines, FALSE);
}
