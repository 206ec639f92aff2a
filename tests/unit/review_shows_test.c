#include "expect.h"
#include "model/digests.h"
#include "model/review.h"
#include "workers/plan/changes.h"

enum {
    CASES = 250
};

#define CHANGE(action, attributes)                                                                 \
    "{'address': 'a.b', 'type': 'a', 'action': '" action "', 'attributes': [" attributes "]}"
#define X "{'name': 'x', 'before': 1, 'after': 2}"
#define Y "{'name': 'y', 'after': true}"
#define MASKED "{'name': 'x', 'after': '<sensitive>'}"

Test(review_shows, only_an_update_may_have_less_to_do)
{
    static const struct {
        const char *shown;
        const char *changes;
        bool is_shown;
    } cases[] = {
        {"[]", "[]", true},
        {"[" CHANGE("delete", "") "]", "[]", true},
        {"[]", "[" CHANGE("delete", "") "]", false},
        {"[" CHANGE("create", X "," Y) "]", "[" CHANGE("create", Y "," X) "]", true},
        {"[" CHANGE("update", X "," Y) "]", "[" CHANGE("update", X) "]", true},
        {"[" CHANGE("create", X "," Y) "]", "[" CHANGE("create", X) "]", false},
        {"[" CHANGE("replace", X "," Y) "]", "[" CHANGE("replace", X) "]", false},
        {"[" CHANGE("update", X) "]", "[" CHANGE("update", X "," Y) "]", false},
        {"[" CHANGE("update", X) "]", "[" CHANGE("replace", X) "]", false},
        {"[" CHANGE("delete", "") "]", "[" CHANGE("delete", "") "," CHANGE("delete", "") "]",
         false},
        {"[" CHANGE("update", MASKED) "]", "[" CHANGE("update", MASKED) "]", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) shown = parse(cases[i].shown);
        g_autoptr(json_t) changes = parse(cases[i].changes);
        cr_expect_eq(review_shows(shown, changes), cases[i].is_shown, "%s in %s", cases[i].changes,
                     cases[i].shown);
    }
}

/* Its values are plain, secret, or too long to be shown whole. */
static json_t *any_plan(GRand *random)
{
    static const char *const actions[] = {"create", "update", "replace", "delete"};
    json_t *changes = json_array();
    for (int i = pick(random, 3); i >= 0; i--) {
        g_autofree char *address = g_strdup_printf("a.b%d", i);
        json_t *change =
            changes_add(changes, address, "a", actions[pick(random, G_N_ELEMENTS(actions))]);
        for (int j = pick(random, 3); j >= 0; j--) {
            g_autofree char *name = g_strdup_printf("n%d", j);
            g_autofree char *padding = g_strnfill(pick(random, 40) ? 1 : 100000, 'x');
            changes_add_attribute(
                change, name, json_string("old"),
                json_sprintf("%s %s", padding, pick(random, 2) ? "secret-one" : "plain"));
        }
    }
    return changes;
}

static json_t *as_stored(const json_t *plan)
{
    json_t *changes = json_deep_copy(plan);
    g_autoptr(json_t) instance =
        parse("{'stack_domain_id': 'id1', 'account_name': 'shop', 'region': 'r1'}");
    g_autoptr(GPtrArray) secrets = strings_new();
    strings_add(secrets, "secret-one");
    strings_add(secrets, "secret-two");
    changes_tidy(changes, secrets);
    digests_put(changes, instance);
    return changes;
}

static void alter(GRand *random, json_t *plan)
{
    json_t *change = json_array_get(plan, (size_t)pick(random, json_array_size(plan)));
    json_t *attributes = json_field(change, "attributes");
    json_t *attribute =
        json_array_get(attributes, (size_t)pick(random, json_array_size(attributes)));
    g_autoptr(GString) value = g_string_new(json_text(attribute, "after"));
    g_string_replace(value, "secret-one", "secret-two", 0);
    g_string_replace(value, "plain", "other", 0);
    const struct {
        json_t *object;
        const char *key;
        const char *text;
    } edits[] = {{attribute, "after", value->str}, {attribute, "before", "older"},
                 {attribute, "name", "new"},       {change, "action", "forget"},
                 {change, "address", "a.c"},       {change, "previous_address", "a.c"}};
    int edit = pick(random, 2) ? 0 : pick(random, G_N_ELEMENTS(edits));
    json_put_text(edits[edit].object, edits[edit].key, edits[edit].text);
}

Test(review_shows, any_altered_value_is_noticed_even_if_it_is_masked_or_cut)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < CASES; i++) {
        g_autoptr(json_t) plan = any_plan(random);
        g_autoptr(json_t) shown = as_stored(plan);
        g_autoptr(json_t) rest = as_stored(plan);
        cr_assert(review_shows(shown, rest), "case %d", i);
        json_array_remove(rest, (size_t)pick(random, json_array_size(rest)));
        cr_assert(review_shows(shown, rest) && !review_shows(rest, shown), "case %d", i);
        alter(random, plan);
        g_autoptr(json_t) altered = as_stored(plan);
        cr_assert(!review_shows(shown, altered) && !review_shows(altered, shown), "case %d", i);
    }
}
