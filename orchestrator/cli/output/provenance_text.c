#include "cli/output/provenance_text.h"

#include "cli/output/print.h"

char *provenance_text(const json_t *provenance)
{
    const char *commit = json_text(provenance, "commit");
    const char *link = json_text(provenance, "pull_request");
    g_autoptr(GString) text = g_string_new(json_text(provenance, "repository"));
    if (commit)
        g_string_append_printf(text, "%s %s", text->len ? " at" : "commit", commit);
    if (json_flag(provenance, "dirty"))
        g_string_append(text, text->len ? ", with uncommitted changes" : "uncommitted files");
    else if (commit && !json_field(provenance, "dirty"))
        g_string_append(text, ", not checked for changes");
    if (link)
        g_string_append_printf(text, "%s%s", text->len ? ", from " : "", link);
    return text->len ? g_strdelimit(g_strdup(text->str), "\n", ' ') : NULL;
}

void print_provenance_fields(const json_t *provenance)
{
    g_autofree char *text = provenance_text(provenance);
    g_autofree char *field = text ? g_strconcat(text, " (" PROVENANCE_CAVEAT ")", NULL) : NULL;
    print_field("Source", field);
}

void print_revisions_provenance(const json_t *revisions)
{
    bool has_heading = false;
    JSON_EACH (revision, revisions) {
        g_autofree char *text = provenance_text(json_field(revision, "provenance"));
        if (!text)
            continue;
        if (!has_heading)
            print_styled(stdout, BOLD, "\nSources, " PROVENANCE_CAVEAT "\n");
        has_heading = true;
        print(stdout, "  Revision %d: %s\n", (int)json_int(revision, "revision"), text);
    }
}

const json_t *provenance_in_report(const json_t *report, const json_t *instance)
{
    const json_t *by_number = json_field(json_field(report, "revision_provenance"),
                                         json_text_or(instance, "stack_set_name", ""));
    if (!by_number)
        return NULL;
    char number[24];
    g_snprintf(number, sizeof number, "%" G_GINT64_FORMAT, json_int(instance, "revision"));
    return json_field(by_number, number);
}
