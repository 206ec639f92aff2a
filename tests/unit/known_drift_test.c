#include "expect.h"
#include "model/known_drift.h"
#include "model/resource_address.h"
#include "workers/plan/changes.h"

enum {
    CASES = 100
};

/* Adds a rule from the text that a user would type. */
static void add_rule(GPtrArray *rules, const char *text)
{
    g_autofree char *attribute = NULL;
    g_autofree char *address = resource_address_split(text, &attribute, NULL);
    cr_assert(address, "%s", text);
    Restriction *rule = g_new0(Restriction, 1);
    rule->definition = json_pack("{ss ss*}", "address", address, "attribute", attribute);
    g_ptr_array_add(rules, rule);
}

/* Returns each finding as its address and its attributes' names, with spaces between them all. */
static char *describe(const json_t *findings)
{
    g_autoptr(GPtrArray) words = strings_new();
    JSON_EACH (finding, findings) {
        strings_add(words, json_text(finding, "address"));
        JSON_EACH (attribute, json_field(finding, "attributes"))
            strings_add(words, json_text(attribute, "name"));
    }
    return strings_join(words, " ");
}

static void expect_sorted(const char *rule, const json_t *findings, const char *counted,
                          const char *known)
{
    g_autoptr(GPtrArray) rules = list_new(restriction_free);
    add_rule(rules, rule);
    g_autoptr(json_t) set_apart = json_array();
    g_autoptr(json_t) left = known_drift_sort_out(findings, rules, set_apart);
    g_autofree char *left_text = describe(left);
    g_autofree char *set_apart_text = describe(set_apart);
    expect_text(left_text, counted);
    expect_text(set_apart_text, known);
}

Test(known_drift, other_drift_in_the_same_resource_still_counts)
{
    static const char *const rows[][4] = {
        /* The rule, the attributes that drifted in a.b[0], what counts, and what is known. */
        {"a.b", "acl tags.Scan", "", "a.b[0] acl tags.Scan"},
        {"a.b[1]", "acl", "a.b[0] acl", ""},
        {"a.b:tags.Scan", "tags.Scan", "", "a.b[0] tags.Scan"},
        {"a.b:tags.Scan", "acl tags.Scan", "a.b[0] acl", "a.b[0] tags.Scan"},
        {"a.b:tags.Scan", "tags.Scanned tags.scan", "a.b[0] tags.Scanned tags.scan", ""},
        {"a.b:tags.Scan", "tags", "a.b[0] tags", ""},
        {"a.b:tags[\"Scan\"]", "tags_all.Scan tags_all.X", "a.b[0] tags_all.X",
         "a.b[0] tags_all.Scan"},
        {"a.b:tags", "tags[\"a:b\"] tags_old", "a.b[0] tags_old", "a.b[0] tags[\"a:b\"]"},
        {"a.b:tags_all.Scan", "tags.Scan", "a.b[0] tags.Scan", ""},
        {"a.b:rule[1]", "rule[1].port rule[10].port", "a.b[0] rule[10].port",
         "a.b[0] rule[1].port"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(json_t) findings = json_array();
        json_t *finding = changes_add(findings, "a.b[0]", "a", "changed");
        g_auto(GStrv) names = g_strsplit(rows[i][1], " ", -1);
        for (char **name = names; *name; name++)
            changes_add_attribute(finding, *name, NULL, json_true());
        expect_sorted(rows[i][0], findings, rows[i][2], rows[i][3]);
    }
}

Test(known_drift, a_rule_for_an_attribute_hides_no_deletion_and_nothing_that_was_left_out)
{
    g_autoptr(json_t) deleted =
        parse("[{'address': 'a.b', 'action': 'deleted', 'attributes': []}]");
    expect_sorted("a.b:tags", deleted, "a.b", "");
    expect_sorted("a.b", deleted, "", "a.b");
    g_autoptr(json_t) cut =
        parse("[{'address': 'a.b', 'attributes': [{'name': 'tags.x'}], 'omitted_attributes': 1}]");
    expect_sorted("a.b:tags", cut, "a.b", "a.b tags.x");
}

static const char *const ADDRESSES[] = {"a.b", "a.bc", "module.m.a.b"};
static const char *const NAMES[] = {"acl", "acl_id", "tags.A", "tags.AB"};

/* Returns a bit for each pair of an address and a name. */
static guint pairs_in(const json_t *findings)
{
    guint pairs = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ADDRESSES) * G_N_ELEMENTS(NAMES); i++)
        JSON_EACH (finding, findings)
            JSON_EACH (attribute, json_field(finding, "attributes"))
                pairs |= (guint)(g_str_equal(json_text(finding, "address"), ADDRESSES[i / 4]) &&
                                 g_str_equal(json_text(attribute, "name"), NAMES[i % 4]))
                         << i;
    return pairs;
}

Test(known_drift, each_drifted_attribute_counts_unless_a_rule_names_it)
{
    static const struct {
        const char *text;
        guint pairs;
    } choices[] = {{"a.b", 0x00f},          {"a.b:acl", 0x001},  {"a.b:tags.A", 0x004},
                   {"a.bc:tags", 0x0c0},    {"module.m", 0xf00}, {"module.m:acl_id", 0x200},
                   {"module.m.a.bc", 0x000}};
    g_autoptr(GRand) random = g_rand_new_with_seed(10);
    for (int i = 0; i < CASES; i++) {
        g_autoptr(json_t) findings = json_array();
        for (size_t j = 0; j < G_N_ELEMENTS(ADDRESSES); j++) {
            json_t *finding = changes_add(findings, ADDRESSES[j], "a", "changed");
            for (int names = 1 + pick(random, 15), k = 0; names; names >>= 1, k++)
                if (names & 1)
                    changes_add_attribute(finding, NAMES[k], NULL, json_true());
        }
        guint drifted = pairs_in(findings);
        guint ignored = 0;
        g_autoptr(GPtrArray) rules = list_new(restriction_free);
        for (int count = pick(random, 4); count > 0; count--) {
            int choice = pick(random, G_N_ELEMENTS(choices));
            add_rule(rules, choices[choice].text);
            ignored |= choices[choice].pairs;
        }
        g_autoptr(json_t) known = json_array();
        g_autoptr(json_t) counted = known_drift_sort_out(findings, rules, known);
        cr_assert_eq(pairs_in(counted), drifted & ~ignored, "case %d", i);
        cr_assert_eq(pairs_in(known), drifted & ignored, "case %d", i);
        cr_assert_eq(json_array_size(counted) > 0, (drifted & ~ignored) != 0, "case %d", i);
        cr_assert_eq(pairs_in(findings), drifted, "case %d", i);
    }
}
