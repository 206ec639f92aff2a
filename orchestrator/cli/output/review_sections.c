#include "cli/output/review_sections.h"

#include "cli/manifest/apply_view.h"
#include "cli/output/changes_view.h"
#include "cli/output/summary.h"
#include "model/status.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

static const char *name_of(const json_t *set_or_step)
{
    return json_text(set_or_step, "stack_set_name");
}

static int count_of(const json_t *review_or_set, const char *key)
{
    return (int)json_int(json_field(review_or_set, "counts"), key);
}

/* Says "N instances" and then `rest`, unless there are none. */
static void say_count(Outline *outline, int count, const char *rest)
{
    if (count > 0)
        outline_say(outline, "%d instance%s %s", count, text_plural(count), rest);
}

static void print_loosening(FILE *stream, const char *set, const json_t *step,
                            bool diff G_GNUC_UNUSED)
{
    const char *description = json_text(step, "description");
    print_styled(stream, YELLOW, "%s: %.*s%s\n", set, (int)strcspn(description, "\n"), description,
                 json_flag(step, "needs_approval") ? "" : ", with no approval");
    JSON_EACH (guard, json_field(step, "loosens")) {
        const json_t *before = json_field(guard, "before");
        const json_t *after = json_field(guard, "after");
        g_autofree char *from = before ? json_encode(before, JSON_SORT_KEYS) : g_strdup("(none)");
        g_autofree char *to = after ? json_encode(after, JSON_SORT_KEYS) : g_strdup("(none)");
        print(stream, "    %s: %s -> %s\n", json_text(guard, "field"), from, to);
    }
}

static void add_loosenings(Outline *outline, const json_t *steps)
{
    int approved = 0;
    int unapproved = 0;
    outline_section(outline, RANK_VITAL, "Weakened guards");
    JSON_EACH (step, steps) {
        if (!json_field(step, "loosens"))
            continue;
        approved += json_flag(step, "needs_approval");
        unapproved += !json_flag(step, "needs_approval");
        outline_add(outline, print_loosening, name_of(step), step);
    }
    if (approved)
        outline_say(outline, "Approval is needed for %d step%s, as the present guards ask.",
                    approved, text_plural(approved));
    if (unapproved)
        outline_say(outline,
                    "No approval is needed for %d step%s: the present guards ask for none.",
                    unapproved, text_plural(unapproved));
}

static void print_removal(FILE *stream, const char *set, const json_t *step,
                          bool diff G_GNUC_UNUSED)
{
    const char *description = json_text(step, "description");
    int first = (int)strcspn(description, "\n");
    print_styled(stream, RED, "%s: %.*s\n", set, first, description);
    print_indented(stream, 2, description + first + (description[first] != '\0'));
}

static void add_groups(Outline *outline, const json_t *review, bool destructive)
{
    JSON_EACH (set, json_field(review, "sets"))
        JSON_EACH (group, json_field(set, "groups"))
            if (json_flag(group, "destructive") == destructive)
                outline_add(outline, changes_print_group, name_of(set), group);
}

static void name_removal(GPtrArray *parts, const char *verb, size_t count, const char *noun)
{
    if (count > 0)
        g_ptr_array_add(
            parts, g_strdup_printf("%s %zu %s%s", verb, count, noun, text_plural((gint64)count)));
}

void review_name_removals(GPtrArray *parts, const json_t *review)
{
    g_autoptr(json_t) shrunk = json_object();
    size_t sets = 0;
    size_t schedules = 0;
    size_t freezes = 0;
    size_t exemptions = 0;
    JSON_EACH (step, json_field(review, "steps")) {
        if (!json_flag(step, "removes"))
            continue;
        const char *path = json_text_or(step, "path", "");
        if (g_strcmp0(json_text(step, "method"), "DELETE") != 0)
            json_object_set_new(shrunk, name_of(step), json_true());
        else if (g_regex_match_simple("/stack-sets/[^/]+/schedules/", path, 0, 0))
            schedules++;
        else if (g_str_has_prefix(path, "/stackfan/v1/freezes/"))
            freezes++;
        else if (g_str_has_prefix(path, "/stackfan/v1/exemptions/"))
            exemptions++;
        else
            sets++;
    }
    name_removal(parts, "removes instances from", json_object_size(shrunk), "set");
    name_removal(parts, "deletes", sets, "set");
    name_removal(parts, "removes", schedules, "schedule");
    name_removal(parts, "ends", freezes, "freeze");
    name_removal(parts, "ends", exemptions, "exemption");
}

static void add_destruction(Outline *outline, const json_t *review)
{
    outline_section(outline, RANK_VITAL, "Destroyed, replaced or removed");
    say_count(outline, count_of(review, "destructive"),
              "will have resources destroyed or replaced.");
    g_autoptr(GPtrArray) removals = strings_new();
    review_name_removals(removals, review);
    FOR_EACH (const char, removal, removals)
        outline_say(outline, "The manifest %s.", removal);
    JSON_EACH (step, json_field(review, "steps"))
        if (json_flag(step, "removes"))
            outline_add(outline, print_removal, name_of(step), step);
    add_groups(outline, review, true);
}

/* A group names only its first accounts, and production may be among the others. These lists are
   apart from the groups, so that a long one cannot crowd out what is destroyed. */
static void add_all_losers(Outline *outline, const json_t *review)
{
    outline_section(outline, RANK_ORDINARY, "All the accounts of the large destructive groups");
    JSON_EACH (set, json_field(review, "sets"))
        JSON_EACH (group, json_field(set, "groups"))
            if (json_flag(group, "destructive") &&
                summary_hides_members(json_field(group, "instances")))
                outline_add(outline, changes_print_group_members, name_of(set), group);
}

static void print_warning(FILE *stream, const char *set, const json_t *warning,
                          bool diff G_GNUC_UNUSED)
{
    int count = (int)json_int(warning, "instance_count");
    print_styled(stream, YELLOW, "%s: %d instance%s\n", set, count, text_plural(count));
    print_indented(stream, 4, json_text(warning, "message"));
}

static void add_other_changes(Outline *outline, const json_t *review)
{
    int destructive = count_of(review, "destructive");
    outline_section(outline, RANK_ORDINARY, destructive ? "Other changes" : "Changes");
    say_count(outline, count_of(review, "changing") - destructive,
              "will change, with nothing destroyed.");
    say_count(outline, count_of(review, "without_changes"), "had a plan with no changes.");
    say_count(outline, count_of(review, "unchanged"),
              "needed no plan, since the template and values are the deployed ones.");
    add_groups(outline, review, false);
    outline_section(outline, RANK_NOTABLE, "Warnings from hooks");
    JSON_EACH (set, json_field(review, "sets"))
        JSON_EACH (warning, json_field(set, "warnings"))
            outline_add(outline, print_warning, name_of(set), warning);
}

/* Returns the key of the review's counts that the task falls under. */
static const char *counted_as(const json_t *task)
{
    return g_strcmp0(json_text(task, "cause"), CAUSE_DEFERRED) == 0 ? CAUSE_DEFERRED
                                                                    : json_text(task, "result");
}

static void print_unplanned(FILE *stream, const char *set, const json_t *tasks,
                            bool diff G_GNUC_UNUSED)
{
    const json_t *first = json_array_get(tasks, 0);
    int count = (int)json_array_size(tasks);
    print_styled(stream, style_for(json_text(first, "result")), "%s: %d instance%s %s\n", set,
                 count, text_plural(count), counted_as(first));
    summary_print_members(stream, tasks);
    print_indented(stream, 4, json_text_or(first, "reason", ""));
}

/* `key` is one of the review's counts. */
static void add_unplanned(Outline *outline, const json_t *review, const char *key)
{
    JSON_EACH (set, json_field(review, "sets")) {
        g_autoptr(json_t) tasks = json_array();
        JSON_EACH (task, json_field(set, "unplanned"))
            if (g_str_equal(counted_as(task), key))
                json_array_append(tasks, task);
        /* A deferral's reason names its output, and a cancellation has no cause. */
        bool has_causes = g_str_equal(key, "failed") || g_str_equal(key, "skipped");
        g_autoptr(json_t) groups = json_group_by(tasks, has_causes ? "cause" : "reason");
        int unlisted = count_of(set, key);
        JSON_EACH_FIELD (cause, members, groups) {
            outline_add(outline, print_unplanned, name_of(set), members);
            unlisted -= (int)json_array_size(members);
        }
        g_autofree char *rest = g_strdup_printf("%s: %d instance%s %s, and not listed here",
                                                name_of(set), unlisted, text_plural(unlisted), key);
        if (unlisted > 0)
            outline_add_text(outline, rest);
    }
}

static void add_all_unplanned(Outline *outline, const json_t *review)
{
    static const struct {
        const char *key;
        Rank rank;
        const char *heading;
        const char *lead;
    } kinds[] = {
        {"failed", RANK_NOTABLE, "Failed",
         "could not be planned, so what would change there is unknown."},
        {CAUSE_DEFERRED, RANK_NOTABLE, "Deferred",
         "cannot be planned without an output that does not exist yet. Applying the review makes "
         "the plans, and their changes then wait for approval."},
        {"cancelled", RANK_ORDINARY, "Cancelled",
         "had no plan when the planning stopped, so what would change there is unknown."},
        {"skipped", RANK_ORDINARY, "Skipped", "got no plan, for these reasons."}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        outline_section(outline, kinds[i].rank, kinds[i].heading);
        say_count(outline, count_of(review, kinds[i].key), kinds[i].lead);
        add_unplanned(outline, review, kinds[i].key);
    }
}

static void print_steps(FILE *stream, const char *set, const json_t *steps, bool diff G_GNUC_UNUSED)
{
    int count = (int)json_array_size(steps);
    print_styled(stream, BOLD, "%s: %d step%s\n", set, count, text_plural(count));
    JSON_EACH (step, steps)
        apply_print_step(stream, step);
}

static void print_overrides(FILE *stream, const char *label G_GNUC_UNUSED, const json_t *overrides,
                            bool diff G_GNUC_UNUSED)
{
    apply_print_overrides(stream, overrides);
}

static void add_other_steps(Outline *outline, const json_t *review)
{
    g_autoptr(json_t) others = json_array();
    JSON_EACH (step, json_field(review, "steps"))
        if (!json_flag(step, "removes") && !json_field(step, "loosens"))
            json_array_append(others, step);
    g_autoptr(json_t) by_set = json_group_by(others, "stack_set_name");
    bool are_all = json_array_size(others) == json_array_size(json_field(review, "steps"));
    outline_section(outline, RANK_ORDINARY, are_all ? "Steps" : "Other steps");
    if (json_array_size(others) > 0)
        outline_say(outline, "Only a step that deploys or creates instances has plans. The rest "
                             "are carried out as listed.");
    JSON_EACH_FIELD (name, steps, by_set)
        outline_add(outline, print_steps, name_of(json_array_get(steps, 0)), steps);
    if (json_array_size(json_field(review, "overrides")) > 0)
        outline_add(outline, print_overrides, NULL, json_field(review, "overrides"));
}

static GPtrArray *reasons_to_wait(const json_t *set, const json_t *steps)
{
    GPtrArray *reasons = strings_new();
    const char *approval = json_text_or(set, "approval", "never");
    if (g_str_equal(approval, "always") && count_of(set, "changing") > 0)
        strings_add(reasons, "for its plans (approval: always)");
    else if (g_str_equal(approval, "destructive") && count_of(set, "destructive") > 0)
        strings_add(reasons, "for its plans (approval: destructive)");
    if (count_of(set, CAUSE_DEFERRED) + count_of(set, "failed") + count_of(set, "cancelled") > 0)
        strings_add(reasons, "for any change to an instance that has no plan here");
    if (json_flag(set, "has_gate") && count_of(set, "total") > count_of(set, "unchanged"))
        strings_add(reasons, "at each gate that its waves reach");
    JSON_EACH (step, steps)
        if (json_flag(step, "needs_approval"))
            strings_add_once(reasons, "for its weakened guards");
    return reasons;
}

static void add_waits(Outline *outline, const json_t *review)
{
    g_autoptr(json_t) steps = json_group_by(json_field(review, "steps"), "stack_set_name");
    int count = 0;
    outline_section(outline, RANK_NOTABLE, "Approval");
    JSON_EACH (set, json_field(review, "sets")) {
        g_autoptr(GPtrArray) reasons = reasons_to_wait(set, json_field(steps, name_of(set)));
        g_autofree char *all = strings_join(reasons, "; ");
        g_autofree char *line = g_strdup_printf("%s: %s", name_of(set), all);
        if (reasons->len > 0)
            outline_add_text(outline, line);
        count += reasons->len > 0;
    }
    if (count)
        outline_say(outline, "When the review is applied, %d set%s will wait for approval.", count,
                    text_plural(count));
}

void review_add_sections(Outline *outline, const json_t *review, bool diff)
{
    add_loosenings(outline, json_field(review, "steps"));
    add_destruction(outline, review);
    add_other_changes(outline, review);
    add_all_unplanned(outline, review);
    add_other_steps(outline, review);
    add_waits(outline, review);
    if (diff)
        add_all_losers(outline, review);
}
