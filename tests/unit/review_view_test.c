/* A review's Markdown: its size, what survives a cut, and users' text in it. */
#include "cli/output/outline.h"
#include "cli/output/review_view.h"
#include "expect.h"

#define ID "3f2a91c4-0000-4000-8000-000000000000"
/* Every text of a user has this word, which must never stand outside a code block. */
#define USERS "USERS"

static json_t *users_text(GRand *random, int most_parts)
{
    static const char *const parts[] = {"```",   "\n```\n", "\n/merge\n",   "@everyone",
                                        "<img>", "\n## x",  "\r/close\r",   "````````",
                                        "物流😀", "~~~",     "[a](http://b)"};
    g_autoptr(GString) text = g_string_new(pick(random, 2) ? "/" USERS : USERS);
    for (int i = pick(random, (size_t)most_parts); i > 0; i--)
        g_string_append(text, parts[pick(random, G_N_ELEMENTS(parts))]);
    return json_string(g_string_append(text, USERS)->str);
}

/* Mostly short, and now and then larger than a whole comment. */
static json_t *any_text(GRand *random)
{
    return users_text(random, pick(random, 400) ? 6 : 20000);
}

static json_t *any_task(GRand *random, const char *result, const char *cause)
{
    return json_pack("{ss so ss ss ss so}", "stack_domain_id", "a1", "account_name",
                     any_text(random), "region", "r1", "result", result, "cause", cause, "reason",
                     any_text(random));
}

static json_t *any_group(GRand *random, bool destructive)
{
    json_t *changes = json_array();
    for (int i = pick(random, pick(random, 30) ? 3 : 200); i >= 0; i--)
        json_array_append_new(changes, json_pack("{ss so s[{ss so}]}", "action",
                                                 destructive ? "delete" : "update", "address",
                                                 any_text(random), "attributes", "name", USERS,
                                                 "after", any_text(random)));
    return json_pack("{sb s[o] so}", "destructive", destructive, "instances",
                     any_task(random, "complete", ""), "changes", changes);
}

/* Each set has a harmless group and three instances with no plan. The last `grave` sets also
   destroy something and weaken a guard. */
static json_t *any_review(GRand *random, int set_count, int grave)
{
    json_t *sets = json_array();
    json_t *steps = json_array();
    for (int i = 0; i < set_count; i++) {
        g_autofree char *name = g_strdup_printf(USERS "%d", i);
        json_t *groups = json_pack("[o]", any_group(random, false));
        json_array_append_new(
            steps, json_pack("{ss so}", "stack_set_name", name, "description", any_text(random)));
        if (i >= set_count - grave) {
            json_array_append_new(groups, any_group(random, true));
            json_array_append_new(steps, json_pack("{ss ss s[{ss so}]}", "stack_set_name", name,
                                                   "description", "weaken", "loosens", "field",
                                                   "waves", "before", any_text(random)));
        }
        json_array_append_new(sets, json_pack("{ss s{si} so s[ooo] s[{so}]}", "stack_set_name",
                                              name, "counts", "failed", 300, "groups", groups,
                                              "unplanned", any_task(random, "failed", "x"),
                                              any_task(random, "skipped", "deferred"),
                                              any_task(random, "skipped", "suspended"), "warnings",
                                              "message", any_text(random)));
    }
    return json_pack("{ss ss so so s{so} s{si si} so so}", "review_id", ID, "status", "incomplete",
                     "reason", any_text(random), "manifest_name", any_text(random), "provenance",
                     "repository", any_text(random), "counts", "changing", set_count + grave,
                     "destructive", grave, "steps", steps, "sets", sets);
}

/* Reads fences as CommonMark does. */
static void expect_users_text_fenced(const char *markdown, int seed)
{
    g_auto(GStrv) lines = g_strsplit(markdown, "\n", -1);
    size_t open = 0;
    bool is_safe = g_utf8_validate(markdown, -1, NULL) && !strchr(markdown, '\r');
    for (char **line = lines; *line && is_safe; line++) {
        const char *start = *line + MIN(strspn(*line, " "), 3);
        size_t ticks = strspn(start, "`");
        is_safe = **line != '/' && (open || !(strstr(*line, USERS) || strpbrk(*line, "@<")));
        if (!open)
            open = ticks >= 3 ? ticks : 0;
        else if (ticks >= open && !start[ticks + strspn(start + ticks, " ")])
            open = 0;
    }
    cr_expect(is_safe && !open, "seed %d", seed);
}

static int occurrences(const char *text, const char *part)
{
    g_auto(GStrv) pieces = g_strsplit(text, part, -1);
    return (int)g_strv_length(pieces) - 1;
}

/* Returns how many entries the section says that it leaves out. */
static int left_out(const char *markdown, const char *heading)
{
    const char *start = strstr(markdown, heading);
    const char *note = g_strstr_len(start, strstr(start, "\n### ") - start, "**Cut to fit:** ");
    return note ? (int)g_ascii_strtoll(note + strlen("**Cut to fit:** "), NULL, 10) : 0;
}

Test(review_view, markdown_fits_and_accounts_for_all_that_is_grave)
{
    static const int sizes[] = {1, 3, 10, 40, 150, 900};
    for (int seed = 0; seed < 18; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
        int sets = sizes[(size_t)seed % G_N_ELEMENTS(sizes)];
        int grave = seed / 6 == 0 ? 1 : seed / 6 == 1 ? sets : 1 + pick(random, (size_t)sets);
        g_autoptr(json_t) review = any_review(random, sets, grave);
        g_autofree char *text = review_markdown(review, "http://@" USERS, "/" USERS, seed % 5);
        cr_expect_leq(strlen(text), OUTLINE_MARKDOWN_BYTES, "seed %d", seed);
        expect_users_text_fenced(text, seed);
        g_autofree char *title = g_strdup_printf("## Review 3f2a91c4 (incomplete): weakens %d "
                                                 "guard%s; destroys or replaces resources in %d ",
                                                 grave, grave > 1 ? "s" : "", grave);
        cr_expect(g_str_has_prefix(text, title), "seed %d", seed);
        expect_has(text, ID);
        int hidden = left_out(text, "### Destroyed");
        cr_expect_eq(occurrences(text, " to delete\n") + hidden, grave, "seed %d", seed);
        cr_expect_eq(occurrences(text, ": weaken, with no") + left_out(text, "### Weakened"),
                     grave);
        cr_expect_eq(occurrences(text, " to update\n") + left_out(text, "### Other changes"), sets);
        cr_expect(grave > 150 || hidden == 0, "seed %d", seed);
        cr_expect(hidden == 0 || !strstr(text, " to update\n"), "seed %d", seed);
        cr_expect(grave < 900 || hidden > 0, "seed %d", seed);
    }
}

Test(review_view, an_outline_keeps_to_any_limit_and_is_whole_if_it_fits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Outline) outline = outline_new("Title", "See elsewhere.");
    for (int i = 0; i < 30; i++) {
        if (i % 10 == 0)
            outline_section(outline, (Rank)(i / 10), "Heading");
        g_autoptr(json_t) text = users_text(random, i == 4 ? 900 : 20);
        outline_add_text(outline, json_string_value(text));
    }
    g_autofree char *whole = outline_markdown(outline, false, G_MAXSIZE);
    for (size_t limit = strlen(whole); limit > 400; limit -= 53) {
        g_autofree char *text = outline_markdown(outline, false, limit);
        cr_expect_leq(strlen(text), limit);
        cr_expect_eq(g_str_equal(text, whole), limit == strlen(whole));
        cr_expect_eq(!strstr(text, "**Cut to fit:**"), limit == strlen(whole));
        expect_users_text_fenced(text, (int)limit);
    }
}

Test(review_view, the_title_says_what_is_removed)
{
    g_autoptr(json_t) review = parse(
        "{'review_id': '" ID "', 'status': 'complete', 'steps': ["
        "{'stack_set_name': 'a', 'method': 'POST', 'path': '/a/stack-instances/deletion'},"
        "{'stack_set_name': 'a', 'method': 'POST', 'path': '/a/stack-instances/deletion'},"
        "{'stack_set_name': 'a', 'method': 'DELETE', 'path': '/v1/stack-sets/a'},"
        "{'stack_set_name': 'schedules', 'method': 'DELETE', 'path': '/v1/stack-sets/schedules'},"
        "{'stack_set_name': 'b', 'method': 'DELETE', 'path': '/v1/stack-sets/b/schedules/x'}]}");
    JSON_EACH (step, json_field(review, "steps"))
        json_object_update_new(step, json_pack("{sb ss}", "removes", true, "description", "x"));
    g_autofree char *text = review_markdown(review, NULL, "", false);
    expect_has(text, ": removes instances from 1 set; deletes 2 sets; removes 1 schedule\n");
}

static json_t *review_destroying_in(int accounts)
{
    json_t *instances = json_array();
    for (int i = 1; i <= accounts; i++)
        json_array_append_new(instances, json_pack("{so ss}", "stack_domain_id",
                                                   json_sprintf("account-%d", i), "region", "r1"));
    return json_pack("{ss ss s[{ss s[{sb so s[{ss ss s[{ss ss}]}]}]}]}", "review_id", ID, "status",
                     "complete", "sets", "stack_set_name", "s", "groups", "destructive", true,
                     "instances", instances, "changes", "action", "replace", "address", "x.y",
                     "attributes", "name", "size", "after", "large");
}

Test(review_view, diff_names_every_account_that_loses_resources_but_changes_come_first)
{
    g_autoptr(json_t) some = review_destroying_in(11);
    g_autofree char *whole = review_markdown(some, NULL, "", true);
    expect_has(whole, "  account-11 in r1\n");
    g_autoptr(json_t) few = review_destroying_in(10);
    g_autofree char *once = review_markdown(few, NULL, "", true);
    cr_expect_eq(occurrences(once, "account-1 "), 1);
    g_autoptr(json_t) many = review_destroying_in(5000);
    g_autofree char *cut = review_markdown(many, NULL, "", true);
    expect_has(cut, "size: \"large\"");
    expect_has(cut, "0 left out and 1 shortened");
}

Test(review_view, only_a_plain_endpoint_is_linked)
{
    static const char *const rows[][2] = {
        {"https://sf.example:7440/", "<https://sf.example:7440/#/"},
        {"http://[::1]:7440", "<http://[::1]:7440/#/reviews/" ID},
        {"https://me:secret@sf.example", NULL},
        {"https://sf.example/>\n/merge", NULL},
        {NULL, NULL}};
    g_autoptr(json_t) review = parse("{'review_id': '" ID "', 'status': 'complete'}");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = review_markdown(review, rows[i][0], "", false);
        if (rows[i][1])
            expect_has(text, rows[i][1]);
        else
            expect_lacks(text, "http");
    }
}
