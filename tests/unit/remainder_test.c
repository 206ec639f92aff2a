#include "expect.h"
#include "model/digests.h"
#include "model/remainder.h"
#include "workers/plan/changes.h"

enum {
    CASES = 300
};

#define ENTRY(action, attributes, more)                                                            \
    "{'address': 'a.b', 'type': 'a', 'action': '" action "', 'attributes': [" attributes "]" more  \
    "}"
#define CHANGE(action, attributes) ENTRY(action, attributes, "")
#define DEPOSED ENTRY("delete", "", ", 'deposed': true")
#define X "{'name': 'x', 'before': 1, 'after': 2}"
#define NEW_X "{'name': 'x', 'after': 2}"
#define OTHER_X "{'name': 'x', 'before': 1, 'after': 3}"
#define Y "{'name': 'y', 'after': true}"
#define OTHER_Y "{'name': 'y', 'before': false, 'after': true}"
#define UNKNOWN(name) "{'name': '" name "', 'after': '(known after apply)'}"
#define OLD_ID "{'name': 'id', 'before': 'i', 'after': '(known after apply)'}"

Test(remainder, a_retry_may_only_finish_the_approved_work)
{
    static const struct {
        const char *approved;
        const char *planned;
        bool is_remainder;
    } rows[] = {
        {CHANGE("delete", ""), "", true},
        {"", CHANGE("delete", ""), false},
        {"", "{'address': 'output.o', 'type': 'output', 'action': 'update'}", true},
        {CHANGE("update", X "," Y), CHANGE("update", Y), true},
        {CHANGE("update", X), CHANGE("update", X "," Y), false},
        {CHANGE("update", X), CHANGE("update", OTHER_X), false},
        {CHANGE("update", X), CHANGE("update", "{'name': 'x', 'before': 1}"), false},
        {CHANGE("update", X), CHANGE("update", UNKNOWN("x")), false},
        {CHANGE("update", X), ENTRY("update", X, ", 'omitted_attributes': 1"), false},
        {CHANGE("update", X), CHANGE("replace", X), false},
        {CHANGE("update", X), CHANGE("create", NEW_X), false},
        {CHANGE("forget", ""), CHANGE("delete", ""), false},
        /* What was unknown may have become known. */
        {CHANGE("update", UNKNOWN("x")), CHANGE("update", "{'name': 'x[0].y', 'after': 1}"), true},
        {CHANGE("update", UNKNOWN("x")), CHANGE("update", "{'name': 'xy', 'after': 1}"), false},
        /* A creation has left a half-made object. */
        {CHANGE("create", NEW_X), CHANGE("replace", NEW_X "," OLD_ID), true},
        {CHANGE("create", NEW_X), CHANGE("create", NEW_X "," Y), false},
        {CHANGE("create", NEW_X), CHANGE("delete", ""), false},
        /* A replacement has come as far as one of its halves. */
        {CHANGE("replace", X), CHANGE("create", NEW_X "," Y), true},
        {CHANGE("replace", X), CHANGE("replace", X "," Y "," OLD_ID), true},
        {CHANGE("replace", X), DEPOSED, true},
        {CHANGE("replace", X), CHANGE("delete", ""), false},
        {CHANGE("replace", X), CHANGE("replace", OTHER_X), false},
        {CHANGE("replace", X), CHANGE("replace", X "," OTHER_Y), false},
        {DEPOSED, DEPOSED, true},
        {DEPOSED, CHANGE("delete", ""), false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = g_strdup_printf("[[%s], [%s]]", rows[i].planned, rows[i].approved);
        g_autoptr(json_t) both = parse(text);
        cr_expect_eq(plan_is_remainder(json_array_get(both, 0), json_array_get(both, 1)),
                     rows[i].is_remainder, "%s", text);
    }
}

/* Returns a plan as it is stored, with one attribute whose values are masked. */
static json_t *plan_of_secret(const char *action, const char *before, const char *after)
{
    json_t *changes = json_array();
    json_t *attribute =
        changes_add_attribute(changes_add(changes, "a.b", "a", action), "password",
                              before ? json_string(before) : NULL, json_string(after));
    changes_mask_side(attribute, "before");
    changes_mask_side(attribute, "after");
    g_autoptr(json_t) instance =
        parse("{'stack_domain_id': 'a0', 'account_name': 'shop', 'region': 'r0'}");
    digests_put(changes, instance);
    return changes;
}

Test(remainder, a_hidden_value_must_be_the_approved_one)
{
    static const struct {
        const char *approved[3];
        const char *planned[3];
        bool is_remainder;
    } rows[] = {
        {{"update", "old", "new"}, {"update", "old", "new"}, true},
        {{"update", "old", "new"}, {"update", "old", "other"}, false},
        {{"create", NULL, "new"}, {"replace", NULL, "new"}, true},
        {{"create", NULL, "new"}, {"create", NULL, "other"}, false},
        {{"create", NULL, "new"}, {"replace", "new", "other"}, false},
        {{"replace", "old", "new"}, {"create", NULL, "new"}, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *const *first = rows[i].approved;
        const char *const *second = rows[i].planned;
        g_autoptr(json_t) approved = plan_of_secret(first[0], first[1], first[2]);
        g_autoptr(json_t) planned = plan_of_secret(second[0], second[1], second[2]);
        cr_expect_eq(plan_is_remainder(planned, approved), rows[i].is_remainder, "row %zu", i);
    }
}

static json_t *random_plan(GRand *random)
{
    static const char *const actions[] = {"create", "update", "replace", "delete"};
    json_t *changes = json_array();
    for (int i = 1 + pick(random, 5); i > 0; i--) {
        g_autofree char *address = g_strdup_printf("a.b[%d]", i);
        int action = pick(random, G_N_ELEMENTS(actions));
        json_t *change = changes_add(changes, address, "a", actions[action]);
        for (int j = action == 3 ? 0 : 1 + pick(random, 3); j > 0; j--)
            changes_add_attribute(change, (char[]){(char)('a' + j), 0},
                                  action ? json_integer(-1) : NULL, json_integer(pick(random, 9)));
    }
    return changes;
}

/* Takes out what an attempt might have done before it failed. */
static json_t *apply_in_part(GRand *random, const json_t *approved)
{
    json_t *left = json_array();
    JSON_EACH (whole, approved) {
        g_autoptr(json_t) change = json_deep_copy(whole);
        const char *action = json_text(whole, "action");
        if (g_str_equal(action, "update") && pick(random, 2))
            json_array_remove(json_field(change, "attributes"), 0);
        if (g_str_equal(action, "replace") && pick(random, 2)) {
            json_put_text(change, "action", "create");
            JSON_EACH (attribute, json_field(change, "attributes"))
                json_object_del(attribute, "before");
        }
        if (json_array_size(left) == 0 || pick(random, 3))
            json_array_append(left, change);
    }
    return left;
}

static void go_beyond(GRand *random, json_t *change)
{
    json_t *attribute = json_array_get(json_field(change, "attributes"), 0);
    bool deletes = g_str_equal(json_text(change, "action"), "delete");
    int roll = pick(random, attribute ? 3 : 2);
    if (roll == 0)
        json_put_text(change, "address", "a.b[10]");
    else if (roll == 1)
        json_put_text(change, "action", deletes ? "replace" : "delete");
    else
        json_put_int(attribute, "after", 10);
}

Test(remainder, any_part_of_a_plan_is_one_and_any_addition_is_not)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    for (int i = 0; i < CASES; i++) {
        g_autoptr(json_t) approved = random_plan(random);
        g_autoptr(json_t) left = apply_in_part(random, approved);
        cr_assert(plan_is_remainder(left, approved), "case %d", i);
        go_beyond(random, json_array_get(left, pick(random, json_array_size(left))));
        cr_assert_not(plan_is_remainder(left, approved), "case %d", i);
    }
}
