#include "cli/output/report_html.h"

#include "cli/output/place_list.h"
#include "cli/output/provenance_text.h"
#include "support/list.h"
#include "support/text.h"

static const char HEAD[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Stackfan compliance report</title>\n<style>\n"
    "body { font: 14px/1.45 system-ui, sans-serif; color: #1b1f24; max-width: 80rem; margin: auto; "
    "padding: 1rem }\n"
    "h2 { margin: 2rem 0 .25rem } section { overflow-x: auto } p { margin: .25rem 0 }\n"
    "table { border-collapse: collapse; width: 100%; min-width: 60rem; margin-top: .5rem }\n"
    "th, td { border: 1px solid #c8ccd2; padding: .3rem .5rem; text-align: left; vertical-align: "
    "top }\n"
    "th { background: #f1f3f5 } tr { break-inside: avoid }\n"
    "bdi { white-space: pre-wrap } td:last-child { overflow-wrap: anywhere; min-width: 14rem }\n"
    ".good { color: #116329 } .bad { color: #b3261e; font-weight: 600 } .warn { color: #7d4e00; "
    "font-weight: 600 }\n"
    "</style>\n<main>\n<h1>Compliance report</h1>\n";

/* All text reaches the file through here, so none of it can become markup. */
static void element(const char *tag, Style style, const char *text)
{
    g_autofree char *printable = text_printable(text_or(text, ""));
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    const char *class = style == GREEN    ? " class=\"good\""
                        : style == RED    ? " class=\"bad\""
                        : style == YELLOW ? " class=\"warn\""
                                          : "";
    (void)printf("<%s%s><bdi>%s</bdi></%s>", tag, class, escaped, tag);
}

/* Takes the text. */
static void own_element(const char *tag, Style style, char *text)
{
    element(tag, style, text);
    g_free(text);
}

static void markup(const char *text)
{
    (void)fputs(text, stdout);
}

/* The file is read elsewhere and later, so its times stay in UTC. */
static char *utc_text(const char *time)
{
    return time ? g_strdup_printf("%.10s %.8s UTC", time, time + sizeof "0000-00-00")
                : g_strdup("an unknown time");
}

static void print_people(const json_t *entry)
{
    const json_t *deployment = json_field(entry, "deployment");
    if (!deployment) {
        markup(json_field(entry, "revision")
                   ? "<td colspan=\"3\">Its operation is no longer kept</td>"
                   : "<td colspan=\"3\"></td>");
        return;
    }
    const json_t *approvers = json_field(deployment, "approvers");
    g_autofree char *time = utc_text(json_text(deployment, "time"));
    own_element("td", PLAIN,
                g_strdup_printf("%s %.8s\n%s", json_text(deployment, "kind"),
                                json_text(deployment, "stack_set_operation_id"), time));
    if (!approvers) {
        markup("<td colspan=\"2\">Needs rf:stackSet:showOperation</td>");
        return;
    }
    element("td", PLAIN, json_text_or(deployment, "requester", "not recorded"));
    own_element("td", PLAIN,
                json_array_size(approvers) ? list_text(approvers) : g_strdup("nobody"));
}

/* The table of sources has the rest. */
static char *revision_text(const json_t *report, const json_t *entry)
{
    if (!json_field(entry, "revision"))
        return g_strdup("none");
    const json_t *provenance = provenance_in_report(report, entry);
    const char *commit = json_text(provenance, "commit");
    return g_strdup_printf("%d%s%.12s%s", (int)json_int(entry, "revision"), commit ? "\n" : "",
                           text_or(commit, ""),
                           json_flag(provenance, "dirty") ? "\nuncommitted changes" : "");
}

static void print_instance(const json_t *report, const json_t *entry)
{
    const json_t *facts = json_field(entry, "facts");
    g_autoptr(GPtrArray) notes = facts_outstanding(facts);
    g_autofree char *activity = facts_activity_text(facts);
    g_autofree char *overrides = list_text(json_field(entry, "overrides"));
    if (activity)
        g_ptr_array_add(notes, g_strconcat("It is ", activity, ".", NULL));
    if (*overrides)
        g_ptr_array_add(notes, g_strconcat("It overrides ", overrides, ".", NULL));
    markup("<tr>");
    element("td", PLAIN, json_text(entry, "stack_set_name"));
    element("td", PLAIN, json_text(entry, "region"));
    own_element("td", facts_style(json_text(entry, "state")),
                g_strdelimit(g_strdup(json_text(entry, "state")), "_", ' '));
    own_element("td", PLAIN, revision_text(report, entry));
    print_people(entry);
    own_element("td", PLAIN,
                facts_drift_text(facts, json_text(entry, "drift_check_time"), utc_text));
    own_element("td", PLAIN, notes->len ? strings_join(notes, "\n") : g_strdup("nothing"));
    markup("</tr>\n");
}

static void print_account(const json_t *report, const json_t *account)
{
    const char *word = facts_compliance_word(account);
    markup("<section tabindex=\"0\">");
    own_element("h2", PLAIN, account_text(account));
    element("p", PLAIN, json_text(account, "ou_path"));
    own_element("p", facts_style(word), g_strconcat("Compliant: ", word, NULL));
    markup("\n<table>\n<tr><th>Set<th>Region<th>State<th>Revision<th>Deployed by<th>Asked "
           "by<th>Approved by<th>Drift<th>Outstanding</tr>\n");
    JSON_EACH (entry, json_field(account, "instances"))
        print_instance(report, entry);
    markup("</table></section>\n");
}

static void print_summary(const json_t *report, const ComplianceTotal *total)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%F %T UTC");
    own_element("p", PLAIN,
                g_strdup_printf(
                    "Made at %s, from what the last deployments and drift checks recorded.", time));
    own_element("h2", PLAIN, facts_compliance_total(total));
    if (total->never_checked)
        own_element("p", YELLOW,
                    g_strdup_printf("Instances that have never been checked for drift: %d.",
                                    (int)total->never_checked));
    JSON_EACH (set, json_field(report, "sets")) {
        bool is_noop = g_strcmp0(json_text(set, "executor"), "noop") == 0;
        own_element(
            "p", is_noop ? YELLOW : PLAIN,
            g_strdup_printf("The set %s is at revision %d.%s", json_text(set, "stack_set_name"),
                            (int)json_int(set, "latest_revision"),
                            is_noop ? " Its executor is noop, which deploys nothing." : ""));
    }
    JSON_EACH (hold, json_field(report, "promotion_holds"))
        own_element(
            "p", YELLOW,
            g_strconcat(json_text(hold, "stack_set_name"), ": ", json_text(hold, "message"), NULL));
}

static void print_sources(const json_t *by_set)
{
    if (json_object_size(by_set) == 0)
        return;
    markup("<section tabindex=\"0\"><h2>Sources of the revisions</h2>\n"
           "<p>Each is " PROVENANCE_CAVEAT
           " who made the revision. Stackfan has not checked them.</p>\n"
           "<table>\n<tr><th>Set<th>Revision<th>Repository<th>Commit<th>Uncommitted "
           "changes<th>Pull request</tr>\n");
    JSON_EACH_FIELD (set, by_number, by_set)
        JSON_EACH_FIELD (number, provenance, by_number) {
            bool is_dirty = json_flag(provenance, "dirty");
            markup("<tr>");
            element("td", PLAIN, set);
            element("td", PLAIN, number);
            element("td", PLAIN, json_text(provenance, "repository"));
            element("td", PLAIN, json_text(provenance, "commit"));
            element("td", is_dirty ? YELLOW : PLAIN,
                    is_dirty                          ? "yes"
                    : json_field(provenance, "dirty") ? "no"
                                                      : "not known");
            element("td", PLAIN, json_text(provenance, "pull_request"));
            markup("</tr>\n");
        }
    markup("</table></section>\n");
}

void report_print_html(const json_t *report, const GPtrArray *accounts,
                       const ComplianceTotal *total)
{
    markup(HEAD);
    print_summary(report, total);
    print_sources(json_field(report, "revision_provenance"));
    FOR_EACH (const PlaceItem, item, accounts) {
        g_autoptr(json_t) account = place_item_json(item);
        print_account(report, account);
    }
    markup("</main>\n</html>\n");
}
