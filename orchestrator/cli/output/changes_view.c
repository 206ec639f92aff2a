#include "cli/output/changes_view.h"

#include "cli/output/attributes_view.h"
#include "cli/output/markdown.h"
#include "cli/output/summary.h"
#include "cli/output/versions_view.h"
#include "support/list.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_GROUPS = 20,
    RAREST_GROUPS = 10,
    SHOWN_CHANGES = 50,
};

typedef struct {
    const char *action;
    const char *mark;
    Style style;
} Look;

static const Look LOOKS[] = {{"delete", "-", RED},     {"replace", "!", RED},
                             {"deleted", "-", RED},    {"invoke", "!", RED},
                             {"changed", "~", YELLOW}, {"update", "~", YELLOW},
                             {"create", "+", GREEN},   {"import", ">", PLAIN},
                             {"move", ">", PLAIN},     {"forget", ".", YELLOW}};

static Look look_of(const json_t *change)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKS); i++)
        if (g_strcmp0(json_text(change, "action"), LOOKS[i].action) == 0)
            return LOOKS[i];
    return (Look){json_text_or(change, "action", ""), "?", PLAIN};
}

/* Prints the most serious changes first, so that a long list is not cut before its deletions. A
 * change whose values differ among instances is never cut. */
void changes_print_list(FILE *stream, const json_t *changes, bool diff)
{
    g_autoptr(json_t) by_action = json_group_by(changes, "action");
    size_t shown = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKS); i++) {
        JSON_EACH (change, json_field(by_action, LOOKS[i].action)) {
            if (shown >= SHOWN_CHANGES && !diff && !attributes_differ(change))
                continue;
            shown++;
            Look look = look_of(change);
            print_styled(stream, look.style, "    %s %s", look.mark, look.action);
            print(stream, " %s",
                  json_text_or(change, "address_pattern", json_text(change, "address")));
            if (json_flag(change, "deposed"))
                print(stream, " (deposed object)");
            const char *previous = json_text_or(change, "previous_address_pattern",
                                                json_text(change, "previous_address"));
            print(stream, "%s%s%s%s\n", json_field(change, "address_pattern") ? PATTERN_MARK : "",
                  previous ? ", which was " : "", previous ? previous : "",
                  json_field(change, "previous_address_pattern") ? PATTERN_MARK : "");
            attributes_print(stream, change, diff);
        }
    }
    if (shown < json_array_size(changes))
        print(stream, "    and %zu more; --diff lists all\n", json_array_size(changes) - shown);
}

/* Returns a line such as "198 instances in 99 accounts: 1 to create", with no text from users. */
static char *headline(const json_t *group)
{
    const json_t *instances = json_field(group, "instances");
    g_autoptr(json_t) accounts = json_group_by(instances, "stack_domain_id");
    g_autoptr(json_t) by_action = json_group_by(json_field(group, "changes"), "action");
    gint64 count = (gint64)json_array_size(instances);
    gint64 account_count = (gint64)json_object_size(accounts);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d instance%s in %d account%s", (int)count, text_plural(count),
                    (int)account_count, text_plural(account_count));
    const char *separator = ": ";
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKS); i++) {
        size_t many = json_array_size(json_field(by_action, LOOKS[i].action));
        bool happened = g_str_has_suffix(LOOKS[i].action, "ed");
        if (many)
            g_string_append_printf(text, "%s%zu %s%s", separator, many, happened ? "" : "to ",
                                   LOOKS[i].action);
        separator = many ? ", " : separator;
    }
    return g_string_free(text, FALSE);
}

static bool is_drift(const json_t *operation)
{
    return g_strcmp0(json_text(operation, "kind"), "drift") == 0;
}

static void print_body(FILE *stream, const json_t *group, bool diff)
{
    summary_print_members(stream, json_field(group, "instances"));
    changes_print_list(stream, json_field(group, "changes"), diff);
    g_autoptr(json_t) outputs = json_array();
    JSON_EACH (output, json_field(group, "output_changes"))
        if (diff || !attributes_are_unknown(output) || attributes_differ(output))
            json_array_append(outputs, output);
    changes_print_list(stream, outputs, diff);
}

void changes_print_group(FILE *stream, const char *set_name, const json_t *group, bool diff)
{
    g_autofree char *heading = headline(group);
    print_styled(stream, BOLD, "%s: %s\n", set_name, heading);
    print_body(stream, group, diff);
}

void changes_print_group_members(FILE *stream, const char *set_name, const json_t *group,
                                 bool diff G_GNUC_UNUSED)
{
    g_autofree char *heading = headline(group);
    print_styled(stream, BOLD, "%s: %s\n", set_name, heading);
    summary_print_all_members(stream, json_field(group, "instances"));
}

static int rarest_first(gconstpointer a, gconstpointer b)
{
    return (int)json_array_size(json_field(*(json_t *const *)a, "instances")) -
           (int)json_array_size(json_field(*(json_t *const *)b, "instances"));
}

/* Returns the first groups, and then the rarest of the others, borrowed. */
static GPtrArray *shown_groups(const json_t *operation)
{
    GPtrArray *shown = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    JSON_EACH (group, json_field(operation, "groups"))
        g_ptr_array_add(group_index < FIRST_GROUPS ? shown : others, group);
    g_ptr_array_sort(others, rarest_first);
    for (guint i = MIN(others->len, RAREST_GROUPS); i > 0; i--)
        g_ptr_array_add(shown, others->pdata[i - 1]);
    return shown;
}

/* Without groups, "no changes" is true only of the instances that have a plan. */
static void print_no_groups(FILE *stream, const json_t *operation)
{
    int planned = (int)json_int(operation, "planned_count");
    int inactive = (int)json_int(operation, "inactive_count");
    int unplanned = (int)json_int(operation, "unplanned_count") - inactive;
    const char *done = is_drift(operation) ? "checked" : "planned";
    if (planned)
        print(stream, "\n%s in the %d instance%s %s.\n",
              is_drift(operation) ? "No drift was found" : "There are no changes", planned,
              text_plural(planned), done);
    if (inactive)
        print(stream, "\n%d instance%s skipped, since %s not active.\n", inactive,
              inactive == 1 ? " was" : "s were",
              inactive == 1 ? "its account is" : "their accounts are");
    if (unplanned)
        print_styled(stream, YELLOW, "\n%d instance%s not %s, so %s is unknown.\n", unplanned,
                     unplanned == 1 ? " was" : "s were", done,
                     is_drift(operation) ? "the drift there" : "what would change there");
}

static void print_remainder(FILE *stream, const json_t *operation, const GPtrArray *shown)
{
    const json_t *groups = json_field(operation, "groups");
    if (json_array_size(groups) == 0)
        print_no_groups(stream, operation);
    size_t destructive = 0;
    JSON_EACH (group, groups)
        destructive += json_flag(group, "destructive");
    FOR_EACH (const json_t, group, shown)
        destructive -= json_flag(group, "destructive");
    if (json_array_size(groups) > shown->len)
        print(stream, "\nand %zu more groups, %zu of them destructive; --json lists all.\n",
              json_array_size(groups) - shown->len, destructive);
}

char *changes_price_text(const json_t *billing, const char *amount_key, const char *currency)
{
    if (!json_text(billing, "period_type"))
        return g_strdup("free");
    g_autofree char *period = g_ascii_strdown(json_text(billing, "period_type"), -1);
    int count = (int)json_int(billing, "period_count");
    /* An amount with many digits is held as text; see json_numbers.h. */
    g_autofree char *digits = json_display(json_field(billing, amount_key));
    double amount = digits ? g_ascii_strtod(digits, NULL) : 0;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%.2f", amount);
    return g_str_equal(json_text(billing, "charge_mode"), "PRE_PAID")
               ? g_strdup_printf("%s %s for %d %s%s", number, currency, count, period,
                                 text_plural(count))
               : g_strdup_printf("%s %s per %s", number, currency, period);
}

static void print_remarks(FILE *stream, const json_t *operation)
{
    JSON_EACH (warning, json_field(operation, "warnings")) {
        int count = (int)json_int(warning, "instance_count");
        print_styled(stream, YELLOW, "\n%s (%d instance%s)\n", json_text(warning, "message"), count,
                     text_plural(count));
    }
    JSON_EACH (known, json_field(operation, "known_drift")) {
        int count = (int)json_int(known, "instance_count");
        print(stream, "%s  %s (%d instance%s)\n",
              known_index ? "" : "\nKnown drift, which is ignored:\n", json_text(known, "name"),
              count, text_plural(count));
    }
    const json_t *price = json_field(operation, "price");
    g_autoptr(GPtrArray) parts = strings_new();
    JSON_EACH (total, json_field(price, "totals"))
        g_ptr_array_add(parts, changes_price_text(total, "price", json_text(price, "currency")));
    int unpriced = (int)json_int(price, "unpriced_count");
    if (unpriced)
        g_ptr_array_add(
            parts, g_strdup_printf("%d resource%s with no price", unpriced, text_plural(unpriced)));
    g_autofree char *all = strings_join(parts, "; ");
    if (json_text(price, "problem"))
        print_styled(stream, YELLOW, "\nNo prices: %s\n", json_text(price, "problem"));
    else if (parts->len)
        print(stream, "\nAdded cost: %s.\n", all);
}

void changes_print_groups(FILE *stream, const json_t *operation, bool diff)
{
    g_autoptr(GPtrArray) groups = shown_groups(operation);
    FOR_EACH (const json_t, group, groups) {
        g_autofree char *heading = headline(group);
        print_styled(stream, BOLD, "\n%s", heading);
        print_styled(stream, RED, "%s\n",
                     json_flag(group, "destructive") && !is_drift(operation) ? "  [destructive]"
                                                                             : "");
        print_body(stream, group, diff);
    }
    print_remainder(stream, operation, groups);
    print_remarks(stream, operation);
}

/* Frees `text`. */
static void print_fenced(char *text)
{
    g_autofree char *block = markdown_fenced(text);
    (void)fputs(block, stdout);
    free(text);
}

/* An outcome can quote a user, so it is fenced unless it has only words and plain punctuation. */
static void print_outcome(const json_t *operation)
{
    const char *outcome =
        summary_only_reads(operation) ? json_text_or(operation, "outcome", "not finished.") : "";
    bool is_plain = g_regex_match_simple("^(?:[A-Za-z0-9 ,;()]|[.:](?![^ ]))*+\\z", outcome, 0, 0);
    print(stdout, "Operation `%.8s`%s%s\n", json_text(operation, "stack_set_operation_id"),
          *outcome ? ": " : "", is_plain ? outcome : "");
    if (!is_plain)
        print_fenced(g_strconcat(outcome, "\n", NULL));
}

void changes_print_markdown(const json_t *operation, bool diff)
{
    g_autoptr(GPtrArray) groups = shown_groups(operation);
    char *text = NULL;
    size_t size = 0;
    const char *subject = is_drift(operation) ? "Drift check" : "Preview";
    print(stdout, "### %s of `%s`\n\n", summary_changes_guards(operation) ? "Guards" : subject,
          json_text(operation, "stack_set_name"));
    print_outcome(operation);
    JSON_EACH (guard, summary_changes_guards(operation) ? json_field(operation, "notices") : NULL)
        print_fenced(g_strdup(json_string_value(guard)));
    if (json_field(operation, "version_changes")) {
        print(stdout, "\n#### Versions\n");
        print_fenced(versions_changes_text(json_field(operation, "version_changes")));
    }
    FOR_EACH (const json_t, group, groups) {
        g_autofree char *heading = headline(group);
        print(stdout, "\n#### %s%s\n",
              json_flag(group, "destructive") && !is_drift(operation) ? "Destructive: " : "",
              heading);
        FILE *buffer = open_memstream(&text, &size);
        print_body(buffer, group, diff);
        (void)fclose(buffer);
        print_fenced(text);
    }
    print_remainder(stdout, operation, groups);
    FILE *remarks = open_memstream(&text, &size);
    print_remarks(remarks, operation);
    (void)fclose(remarks);
    if (size > 0)
        print_fenced(text);
    else
        free(text);
    if (json_array_size(json_field(operation, "failed_tasks")) +
            json_array_size(json_field(operation, "skipped_tasks")) ==
        0)
        return;
    print(stdout, "\n#### Not checked\n");
    FILE *buffer = open_memstream(&text, &size);
    summary_print_problems(buffer, operation);
    (void)fclose(buffer);
    print_fenced(text);
}
