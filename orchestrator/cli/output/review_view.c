#include "cli/output/review_view.h"

#include "cli/manifest/apply_view.h"
#include "cli/output/review_sections.h"
#include "cli/output/table.h"
#include "support/list.h"
#include "support/text.h"

/* A link stands outside a code block, so only a plain address gets one. */
#define PLAIN_ADDRESS "^(https?://(?:[A-Za-z0-9.:/_-]|\\[[0-9A-Fa-f:]{2,45}\\]){1,200}?)/*\\z"

static bool has_status(const json_t *review, const char *status)
{
    return g_strcmp0(json_text(review, "status"), status) == 0;
}

static int count_unplanned(const json_t *counts)
{
    return (int)(json_int(counts, "failed") + json_int(counts, "deferred") +
                 json_int(counts, "skipped") + json_int(counts, "cancelled"));
}

/* Adds `before`, the count and its noun, and `after`, unless the count is 0. */
static void add_count(GPtrArray *parts, const char *before, gint64 count, const char *noun,
                      const char *after)
{
    if (count > 0)
        g_ptr_array_add(parts, g_strdup_printf("%s%d %s%s%s", before, (int)count, noun,
                                               text_plural(count), after));
}

static char *title_of(const json_t *review)
{
    const json_t *counts = json_field(review, "counts");
    const json_t *steps = json_field(review, "steps");
    gint64 guards = 0;
    JSON_EACH (step, steps)
        guards += (gint64)json_array_size(json_field(step, "loosens"));
    gint64 destructive = json_int(counts, "destructive");
    g_autoptr(GPtrArray) parts = strings_new();
    add_count(parts, "weakens ", guards, "guard", "");
    add_count(parts, "destroys or replaces resources in ", destructive, "instance", "");
    review_name_removals(parts, review);
    add_count(parts, "changes ", json_int(counts, "changing") - destructive,
              destructive ? "other instance" : "instance", "");
    add_count(parts, "has no plan for ", count_unplanned(counts), "instance", "");
    add_count(parts, "has yet to plan ", json_int(counts, "unfinished"), "instance", "");
    if (parts->len == 0)
        strings_add(parts, json_array_size(steps) ? "changes no resources"
                                                  : "everything matches the manifest");
    g_autofree char *all = strings_join(parts, "; ");
    g_autofree char *status = has_status(review, "complete")
                                  ? g_strdup("")
                                  : g_strdup_printf(" (%s)", json_text(review, "status"));
    return g_strdup_printf("Review %.8s%s: %s", json_text(review, "review_id"), status, all);
}

static void add_field(GString *text, const char *label, const char *value)
{
    g_autofree char *line = value ? g_strdelimit(g_strdup(value), "\n", ' ') : NULL;
    if (line)
        g_string_append_printf(text, "%-14s%s\n", label, line);
}

static void add_origin(Outline *outline, const json_t *review, const char *endpoint)
{
    const json_t *provenance = json_field(review, "provenance");
    const char *id = json_text(review, "review_id");
    g_autofree char *address = endpoint ? text_capture(PLAIN_ADDRESS, 0, endpoint) : NULL;
    outline_section(outline, RANK_NOTABLE, "This review");
    outline_say(outline, "Its id is %s.", id);
    if (address)
        outline_say(outline, "The dashboard has it at <%s/#/reviews/%s>", address, id);
    g_autoptr(GString) text = g_string_new(NULL);
    add_field(text, "Manifest:", json_text(review, "manifest_name"));
    add_field(text, "Requester:", json_text(review, "requester"));
    add_field(text, "Reason:", json_text(review, "reason"));
    add_field(text, "Made:", json_text(review, "create_time"));
    add_field(text, "Plans lapse:", json_text(review, "plans_expire_time"));
    if (provenance)
        g_string_append(text, "As stated by the caller:\n");
    add_field(text, "  Repository", json_text(provenance, "repository"));
    add_field(text, "  Commit", json_text(provenance, "commit"));
    add_field(text, "  Tree", json_flag(provenance, "dirty") ? "has uncommitted changes" : NULL);
    add_field(text, "  Request", json_text(provenance, "pull_request"));
    JSON_EACH (rollout, json_field(review, "operations"))
        g_string_append_printf(
            text, "Applied to %s by operation %.8s: %s\n", json_text(rollout, "stack_set_name"),
            json_text(rollout, "stack_set_operation_id"), json_text(rollout, "status"));
    outline_add_text(outline, text->str);
}

static const char *advice_to_apply(const json_t *review)
{
    if (json_array_size(json_field(review, "operations")) > 0)
        return "This applies whatever is left of it:";
    return has_status(review, "complete")
               ? "The review itself changes nothing. This applies it:"
               : "Fix what has no plan, and preview the manifest again. Or apply it as it is:";
}

static void add_next(Outline *outline, const json_t *review, const char *next)
{
    outline_section(outline, RANK_NOTABLE, "Next");
    if (has_status(review, "planning")) {
        outline_say(outline, "Its plans show once all of them are made. Look again then.");
    } else if (has_status(review, "interrupted") || has_status(review, "stopped")) {
        outline_say(outline, "Its planning did not finish. Preview the manifest again.");
    } else if (json_array_size(json_field(review, "steps")) > 0) {
        outline_say(outline, "%s", advice_to_apply(review));
        outline_add_text(outline, next);
    }
}

static Outline *outline_of(json_t *review, const char *endpoint, const char *next, bool diff)
{
    g_autofree char *title = title_of(review);
    g_autofree char *whole = g_strdup_printf("`stackfan review show %.8s --diff` has them all.",
                                             json_text(review, "review_id"));
    Outline *outline = outline_new(title, whole);
    review_add_sections(outline, review, diff);
    add_origin(outline, review, endpoint);
    add_next(outline, review, next);
    return outline;
}

char *review_markdown(json_t *review, const char *endpoint, const char *next, bool diff)
{
    g_autoptr(Outline) outline = outline_of(review, endpoint, next, diff);
    return outline_markdown(outline, diff, OUTLINE_MARKDOWN_BYTES);
}

void review_print(const Cli *cli, json_t *review)
{
    if (cli_print_json(cli, NULL, review))
        return;
    const char *endpoint = arguments_value(cli->arguments, FLAG_ENDPOINT);
    g_autofree char *next = apply_reviewed_command(cli, json_text(review, "review_id"));
    if (cli->markdown) {
        g_autofree char *text = review_markdown(review, endpoint, next, cli_has(cli, FLAG_DIFF));
        (void)fputs(text, stdout);
        return;
    }
    g_autoptr(Outline) outline = outline_of(review, endpoint, next, cli_has(cli, FLAG_DIFF));
    outline_print(outline, stdout, cli_has(cli, FLAG_DIFF));
}

void review_print_refusal(const GError *error)
{
    g_autoptr(Outline) outline =
        outline_new(error_kind(error) == ERR_INVALID ? "The manifest is refused"
                                                     : "The manifest could not be reviewed",
                    "The command's error output has it all.");
    outline_section(outline, RANK_VITAL, "Why");
    outline_add_text(outline, error->message);
    outline_section(outline, RANK_VITAL, "Next");
    outline_say(outline, "Nothing was changed, and this run made no review to apply. Fix the "
                         "cause, and preview the manifest again.");
    g_autofree char *text = outline_markdown(outline, false, OUTLINE_MARKDOWN_BYTES);
    (void)fputs(text, stdout);
}

void review_print_list(const json_t *reviews)
{
    if (json_array_size(reviews) == 0) {
        print(stdout, "No reviews. 'stackfan apply -f FILE --preview' makes one.\n");
        return;
    }
    Table *table =
        table_new("ID\tMADE\tMANIFEST\tSTATUS\tCHANGING\tDESTRUCTIVE\tNO PLAN\tCOMMIT\tREQUESTER");
    JSON_EACH (review, reviews) {
        const json_t *counts = json_field(review, "counts");
        const json_t *provenance = json_field(review, "provenance");
        g_autofree char *id = g_strndup(json_text(review, "review_id"), 8);
        g_autofree char *commit = g_strdup_printf("%.12s%s", json_text_or(provenance, "commit", ""),
                                                  json_flag(provenance, "dirty") ? " (dirty)" : "");
        table_cell(table, PLAIN, id);
        table_time(table, json_text(review, "create_time"));
        table_cell(table, PLAIN, json_text(review, "manifest_name"));
        table_cell(table, has_status(review, "complete") ? GREEN : YELLOW,
                   json_text(review, "status"));
        table_number(table, json_int(counts, "changing"));
        table_number(table, json_int(counts, "destructive"));
        table_number(table, count_unplanned(counts));
        table_cell(table, PLAIN, commit);
        table_cell(table, PLAIN, json_text(review, "requester"));
    }
    table_finish(table, stdout);
}
