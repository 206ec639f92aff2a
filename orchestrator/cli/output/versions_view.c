#include "cli/output/versions_view.h"

#include "cli/output/print.h"
#include "modules/frozen.h"
#include "support/list.h"

static void print_versions(const json_t *versions)
{
    g_autoptr(GPtrArray) providers = strings_new();
    g_autoptr(GPtrArray) modules = strings_new();
    JSON_EACH (provider, json_field(versions, "providers"))
        g_ptr_array_add(providers, frozen_describe(provider));
    JSON_EACH (module, json_field(versions, "modules")) {
        g_autofree char *text = frozen_describe(module);
        g_ptr_array_add(modules, g_strconcat(json_text(module, "name"), ": ", text, NULL));
    }
    g_autofree char *origin = frozen_describe(json_field(versions, "template"));
    g_autofree char *provider_lines = strings_join(providers, "\n");
    g_autofree char *module_lines = strings_join(modules, "\n");
    print_field("Template", origin);
    print_field("Runs on", json_text(versions, "engine"));
    print_field("Providers", provider_lines);
    print_field("Modules", module_lines);
}

void versions_print(const json_t *owner)
{
    print_versions(json_field(owner, "versions"));
}

static void print_note(const char *text)
{
    print_styled(stdout, YELLOW, "\nNote: ");
    print(stdout, "%s\n", text);
}

void versions_print_notes(const json_t *owner)
{
    g_autofree char *names = list_text(json_field(owner, "file_variables"));
    if (json_array_size(json_field(owner, "file_variables")))
        print_styled(stdout, DIM, "  From the template's .tfvars files: %s\n", names);
    JSON_EACH (notice, json_field(owner, "template_notices"))
        print_note(json_string_value(notice));
    if (json_text(owner, "engine_notice"))
        print_note(json_text(owner, "engine_notice"));
}

char *versions_changes_text(const json_t *changes)
{
    GString *text = g_string_new(NULL);
    JSON_EACH (change, changes)
        g_string_append_printf(text, "%s: %s -> %s\n", json_text(change, "field"),
                               json_text_or(change, "before", "(none)"),
                               json_text_or(change, "after", "(none)"));
    return g_string_free(text, FALSE);
}

void versions_print_history(const json_t *revisions)
{
    JSON_EACH (revision, revisions) {
        const json_t *versions = json_field(revision, "versions");
        const json_t *changes = json_field(revision, "version_changes");
        bool is_oldest = revision_index + 1 == json_array_size(revisions);
        bool has_any = json_field(versions, "template") ||
                       json_array_size(json_field(versions, "providers")) ||
                       json_array_size(json_field(versions, "modules"));
        if (is_oldest ? has_any : json_array_size(changes) > 0)
            print_styled(stdout, BOLD, "\nRevision %d %s\n", (int)json_int(revision, "revision"),
                         is_oldest ? "has" : "changed");
        if (is_oldest && has_any)
            print_versions(versions);
        g_autofree char *text = versions_changes_text(changes);
        if (*text)
            print_indented(stdout, 2, g_strchomp(text));
    }
}
