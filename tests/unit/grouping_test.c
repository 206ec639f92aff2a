#include "expect.h"
#include "model/grouping.h"

static const Task ONE = {.account_id = "a1", .region = "eu-1", .account_name = "lab"};
static const Task OTHER = {.account_id = "b22", .region = "cn-north-4", .account_name = "物流"};

static char *shape_of(const Task *task, const char *action, const char *before, const char *after)
{
    g_autoptr(json_t) changes =
        json_pack("[{ss ss s[{ss ss ss}]}]", "action", action, "address", "a.b", "attributes",
                  "name", "x", "before", before, "after", after);
    return changes_shape(task, changes);
}

Test(grouping, only_an_instances_own_words_and_generated_ids_are_set_aside)
{
    static const struct {
        const char *one;
        const char *other;
        bool alike;
    } rows[] = {
        {"logs-a1-eu-1", "logs-b22-cn-north-4", true},
        {"for lab.", "for 物流.", true},
        {"audit-9f8e7d6c", "audit-01ab23cd", true},
        {"0b1c2d3e-1111-2222-3333-44445555aaaa", "FFFFFFFF-abcd-abcd-abcd-abcdabcdabcd", true},
        {"x7Kp2mQ9zLw4Rt", "Bq3nV8sD1yHc5J", true},
        {"2026-01-01T10:00:01Z", "2026-01-01T11:22:33Z", true},
        {"label", "物流el", false},
        {"30", "365", false},
        {"1048576", "2097152", false},
        {"10.0.0.0/8", "0.0.0.0/0", false},
        {"c6.2xlarge", "c6.4xlarge", false},
        {"Mon 03:00:00", "Mon 15:00:00", false},
        {"AmazonS3ReadOnlyAccess", "AmazonS3FullAccess", false},
        {"readonlyuser1", "administrator1", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *one = shape_of(&ONE, "update", "", rows[i].one);
        g_autofree char *other = shape_of(&OTHER, "update", "", rows[i].other);
        cr_expect_eq(g_str_equal(one, other), rows[i].alike, "%s\n%s", one, other);
    }
}

Test(grouping, what_does_not_change_is_ignored_but_the_action_is_not)
{
    g_autofree char *one = shape_of(&ONE, "update", "red days=30 x", "red days=90 x");
    g_autofree char *other = shape_of(&OTHER, "update", "blue days=30 y", "blue days=90 y");
    g_autofree char *longer = shape_of(&ONE, "update", "red days=130 x", "red days=190 x");
    g_autofree char *replaced = shape_of(&ONE, "replace", "red days=30 x", "red days=90 x");
    expect_text(one, other);
    cr_expect_str_neq(one, longer);
    cr_expect_str_neq(one, replaced);
    cr_expect_null(changes_shape(&ONE, NULL));
}

Test(grouping, only_deleting_and_replacing_are_destructive)
{
    static const char *const actions[] = {"delete", "replace", "deleted", "create", "update",
                                          "forget", "import",  "move",    "changed"};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        g_autoptr(json_t) changes =
            json_pack("[{ss} {ss}]", "action", "create", "action", actions[i]);
        cr_expect_eq(changes_are_destructive(changes), i < 3, "%s", actions[i]);
    }
}

Test(grouping, a_changed_setting_shows_in_any_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    for (int round = 0; round < 500; round++) {
        g_autofree char *text =
            mutate(random, "lab 01T10:00:01 0b1c2d3e-1111-2222-3333-44445555aaaa 物流", "a1-: T\"");
        g_autofree char *before = g_strconcat(text, " days=30 ", text, NULL);
        g_autofree char *after = g_strconcat(text, " days=90 ", text, NULL);
        g_autofree char *shape = shape_of(&ONE, "update", before, after);
        g_autofree char *plain = shape_of(&OTHER, "update", "30", "90");
        g_autofree char *longer = shape_of(&ONE, "update", text, after);
        g_autofree char *shorter = shape_of(&ONE, "update", text, before);
        expect_text(shape, plain);
        cr_expect_str_neq(longer, shorter);
    }
}
