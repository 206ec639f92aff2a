#include "expect.h"
#include "model/digests.h"
#include "model/grouping.h"
#include "model/plan_groups.h"
#include "support/bounds.h"
#include "support/text.h"
#include "workers/plan/changes.h"

static json_t *read_plan(size_t index, void *plans)
{
    return json_deep_copy(json_array_get(plans, index));
}

static json_t *instance_at(int number)
{
    return json_pack("{so so ss}", "stack_domain_id", json_sprintf("a%d", number), "account_name",
                     json_sprintf("team%d", number), "region", number % 2 ? "eu-1" : "cn-north-4");
}

/* Groups plans that each set one attribute to one of `values`. If `secrets` is NULL, the plans are
   as an earlier release stored them. Returns the only group's attribute. */
static json_t *compare_in(const GPtrArray *values, const GPtrArray *secrets, size_t room)
{
    g_autoptr(json_t) instances = json_array();
    g_autoptr(json_t) plans = json_array();
    FOR_EACH (const char, value, values) {
        json_t *changes = json_array();
        changes_add_attribute(changes_add(changes, "t.a", "t", "create"), "x", NULL,
                              json_string(value));
        if (secrets)
            changes_tidy(changes, secrets);
        json_array_append_new(plans, changes);
        json_array_append_new(instances, instance_at((int)value_index));
        if (secrets)
            digests_put(changes, json_array_get(instances, value_index));
    }
    g_autoptr(json_t) groups = plan_groups(instances, read_plan, plans, room);
    cr_assert_eq(json_array_size(groups), 1);
    g_autofree char *text = json_encode(groups, 0);
    expect_lacks(text, CHANGES_DIGEST);
    expect_lacks(text, "hunter");
    const json_t *change = json_array_get(json_field(json_array_get(groups, 0), "changes"), 0);
    return json_incref(json_array_get(json_field(change, "attributes"), 0));
}

/* `list` is the values, joined by commas. */
static json_t *compare(const char *list, bool is_from_the_release)
{
    g_auto(GStrv) parts = g_strsplit(list, ",", -1);
    g_autoptr(GPtrArray) values = strings_new();
    for (char **part = parts; *part; part++)
        strings_add(values, *part);
    g_autoptr(GPtrArray) secrets = strings_new();
    strings_add(secrets, "hunter1");
    strings_add(secrets, "hunter2");
    return compare_in(values, is_from_the_release ? NULL : secrets, MAX_VARIANTS_BYTES);
}

/* `wanted` lists each variant's accounts, as in "a2 | a0 a1". */
static void expect_variants(const char *list, const char *wanted)
{
    g_autoptr(json_t) attribute = compare(list, false);
    g_autoptr(GString) got = g_string_new(NULL);
    JSON_EACH (variant, json_field(attribute, "variants"))
        JSON_EACH (instance, json_field(variant, "instances"))
            g_string_append_printf(got, "%s%s",
                                   instance_index  ? " "
                                   : variant_index ? " | "
                                                   : "",
                                   json_text(instance, "stack_domain_id"));
    expect_text(got->str, wanted);
}

Test(grouping, values_that_look_generated_are_listed_rarest_first)
{
    expect_variants("200000000001,200000000001,999999999999", "a2 | a0 a1");
    expect_variants("0b1c2d3e-1111-2222-3333-44445555aaaa,ffffffff-abcd-abcd-abcd-abcdabcdabcd",
                    "a0 | a1");
    expect_variants("2026-01-01T10:00:01Z,2026-01-01T11:22:33Z", "a0 | a1");
}

Test(grouping, only_an_instances_own_words_are_set_aside)
{
    expect_variants("logs-a0-cn-north-4,logs-a1-eu-1", "");
    expect_variants("trust a1,trust a1,trust a1", "");
    expect_variants("a0:role/team1,a1:role/team1,a2:role/team1", "");
    expect_variants("a0,team1,a2", "a1 | a0 a2");
    expect_variants("a0,a0,a2,a3,a4", "a1 | a0 a2 a3 a4");
    expect_variants("xa0,xa1", "a0 | a1");
    expect_variants("a0,a1,${account_id}", "a2 | a0 a1");
    g_autoptr(json_t) attribute = compare("$ a0,$ a1", false);
    expect_json(attribute,
                "{'name': 'x', 'after': '$ a0', 'pattern': {'after': '$$ ${account_id}'}}");
}

Test(grouping, masked_and_cut_values_are_told_apart)
{
    expect_variants("hunter1,hunter1", "");
    expect_variants("key hunter1,key hunter2,key hunter1", "a1 | a0 a2");
    g_autofree char *filler = g_strnfill(MAX_CHANGE_VALUE_BYTES, 'x');
    g_autofree char *list = g_strdup_printf("%s 1,%s 1,%s 2", filler, filler, filler);
    expect_variants(list, "a2 | a0 a1");
    g_autoptr(json_t) attribute = compare(list, false);
    JSON_EACH (variant, json_field(attribute, "variants")) {
        cr_expect(g_str_has_suffix(json_text(variant, "after"), variant_index ? "x 1" : "x 2"));
        cr_expect_not(json_flag(variant, "hidden_part_differs"));
    }
    cr_expect_not(json_flag(attribute, "not_compared"));
}

static bool rarest_differs_unseen(const char *list)
{
    g_autoptr(json_t) attribute = compare(list, false);
    return json_flag(json_array_get(json_field(attribute, "variants"), 0), "hidden_part_differs");
}

Test(grouping, a_variant_says_if_its_hidden_part_differs_too)
{
    cr_expect(rarest_differs_unseen("a0 hunter1 x,a1 hunter1 x,a2 hunter2 y"));
    cr_expect_not(rarest_differs_unseen("a0 hunter1 x,a1 hunter1 x,a2 hunter1 y"));
    g_autofree char *filler = g_strnfill(2 * MAX_CHANGE_VALUE_BYTES, 'x');
    g_autofree char *twice = g_strdup_printf("1 %s 1,1 %s 1,2 %s 2", filler, filler, filler);
    g_autofree char *once = g_strdup_printf("1 %s a0,1 %s a1,2 %s a2", filler, filler, filler);
    cr_expect(rarest_differs_unseen(twice));
    cr_expect_not(rarest_differs_unseen(once));
}

Test(grouping, own_words_never_bury_the_odd_value_in_a_long_or_masked_text)
{
    g_autoptr(GPtrArray) secrets = strings_new();
    strings_add(secrets, "hunter1");
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *head = g_strnfill((gsize)pick(random, 3000), '.');
        g_autofree char *tail = g_strnfill((gsize)pick(random, 3000), '.');
        const char *secret = pick(random, 2) ? "hunter1" : "";
        int count = 3 + pick(random, 12);
        int odd = pick(random, count);
        g_autoptr(GPtrArray) values = strings_new();
        for (int i = 0; i < count; i++)
            g_ptr_array_add(values, g_strdup_printf("a%d %s %s team%d trust=%s %s a%d", i, secret,
                                                    head, i, i == odd ? "9999" : "2000", tail, i));
        g_autoptr(json_t) attribute = compare_in(values, secrets, MAX_VARIANTS_BYTES);
        const json_t *variants = json_field(attribute, "variants");
        cr_assert_eq(json_array_size(variants), 2, "seed %u", seed);
        JSON_EACH (variant, variants) {
            expect_has(json_text(variant, "after"), variant_index ? "trust=2000" : "trust=9999");
            cr_expect_leq(strlen(json_text(variant, "after")), MAX_CHANGE_VALUE_BYTES);
        }
    }
}

Test(grouping, masked_values_from_an_earlier_release_are_not_called_equal)
{
    g_autoptr(json_t) masked = compare("<sensitive>,<sensitive>", true);
    g_autoptr(json_t) plain = compare("1,1", true);
    cr_expect(json_flag(masked, "not_compared"));
    expect_json(plain, "{'name': 'x', 'after': '1'}");
}

Test(grouping, omitted_attributes_are_compared_too)
{
    g_autoptr(json_t) instances = json_array();
    g_autoptr(json_t) plans = json_array();
    g_autoptr(GPtrArray) secrets = strings_new();
    for (int i = 0; i < 3; i++) {
        json_t *changes = json_array();
        json_t *change = changes_add(changes, "t.a", "t", "create");
        for (int j = 0; j < MAX_CHANGE_ATTRIBUTES; j++)
            changes_add_attribute(change, "n", NULL, json_integer(j));
        changes_add_attribute(change, "z", NULL, json_boolean(i == 1));
        changes_tidy(changes, secrets);
        json_array_append_new(plans, changes);
        json_array_append_new(instances, instance_at(i));
        digests_put(changes, json_array_get(instances, (size_t)i));
    }
    g_autoptr(json_t) groups = plan_groups(instances, read_plan, plans, MAX_VARIANTS_BYTES);
    const json_t *change = json_array_get(json_field(json_array_get(groups, 0), "changes"), 0);
    expect_json(json_array_get(json_field(change, "variants"), 0),
                "{'hidden_part_differs': true, 'instances': [{'stack_domain_id': 'a1', "
                "'account_name': 'team1', 'region': 'eu-1'}]}");
}

Test(grouping, ten_thousand_values_are_listed_or_counted)
{
    g_autoptr(GPtrArray) values = strings_new();
    for (int i = 0; i < 10020; i++)
        g_ptr_array_add(values, g_strdup_printf("v%d", MAX(i, 19)));
    g_autoptr(json_t) whole = compare_in(values, NULL, MAX_VARIANTS_BYTES);
    cr_expect_eq(json_array_size(json_field(whole, "variants")), 10001);
    g_autoptr(json_t) shortened = compare_in(values, NULL, KIB(64));
    cr_expect_eq(json_array_size(json_field(shortened, "variants")), FEW_VARIANTS);
    cr_expect_eq(json_int(shortened, "omitted_variants"), 10001 - FEW_VARIANTS);
    const json_t *commonest = json_array_get(json_field(shortened, "variants"), FEW_VARIANTS - 1);
    expect_text(json_text(commonest, "after"), "v19");
    cr_expect_eq(json_int(commonest, "omitted_instances"), 20 - FEW_VARIANTS);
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

/* Fills in a pattern as docs/reference/changes.md describes. */
static json_t *filled(json_t *pattern, const json_t *instance)
{
    if (!json_is_string(pattern))
        return json_incref(pattern);
    const char *const words[][2] = {{"$$", "$"},
                                    {"${account_id}", json_text(instance, "stack_domain_id")},
                                    {"${account_name}", json_text(instance, "account_name")},
                                    {"${region}", json_text(instance, "region")}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = json_string_value(pattern); *at;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(words) && !g_str_has_prefix(at, words[i][0]))
            i++;
        bool found = i < G_N_ELEMENTS(words);
        g_string_append_len(text, found ? words[i][1] : at, found ? -1 : 1);
        at += found ? strlen(words[i][0]) : 1;
    }
    return json_string(text->str);
}

static json_t *name_for(const json_t *item, const char *key, const json_t *instance)
{
    g_autofree char *pattern = g_strconcat(key, "_pattern", NULL);
    return json_field(item, pattern) ? filled(json_field(item, pattern), instance)
                                     : json_incref(json_field(item, key));
}

static const json_t *variant_for(const json_t *attribute, const json_t *instance)
{
    const json_t *found = json_field(attribute, "variants") ? NULL : attribute;
    size_t previous = 0;
    JSON_EACH (variant, json_field(attribute, "variants")) {
        cr_assert_geq(json_array_size(json_field(variant, "instances")), previous);
        previous = json_array_size(json_field(variant, "instances"));
        JSON_EACH (member, json_field(variant, "instances"))
            if (json_equal(member, instance)) {
                cr_assert_null(found);
                found = variant;
            }
    }
    cr_assert(found);
    return found;
}

/* Returns an instance's changes as sorted lines. `changes` are a group's, or its own. */
static char *rebuild(const json_t *changes, const json_t *instance)
{
    g_autoptr(GPtrArray) lines = strings_new();
    JSON_EACH (change, changes) {
        g_autoptr(json_t) head =
            json_pack("[o O]", name_for(change, "address", instance), json_field(change, "action"));
        g_ptr_array_add(lines, json_encode(head, 0));
        JSON_EACH (attribute, json_field(change, "attributes")) {
            const json_t *values = variant_for(attribute, instance);
            const json_t *pattern = json_field(values, "pattern");
            json_t *before = pattern ? filled(json_field(pattern, "before"), instance)
                                     : json_incref(json_field(values, "before"));
            json_t *after = pattern ? filled(json_field(pattern, "after"), instance)
                                    : json_incref(json_field(values, "after"));
            if (g_strcmp0(json_string_value(after), CHANGES_UNKNOWN) == 0)
                g_clear_pointer(&before, json_decref);
            g_autoptr(json_t) line =
                json_pack("[O o o? o? b]", head, name_for(attribute, "name", instance), before,
                          after, json_flag(attribute, "forces_replacement"));
            g_ptr_array_add(lines, json_encode(line, 0));
        }
    }
    strings_sort(lines);
    return strings_join(lines, "\n");
}

/* Instances that draw from equal generators get the same text, but for their own words. */
static char *random_words(GRand *random, const json_t *instance)
{
    const char *const pieces[] = {json_text(instance, "stack_domain_id"),
                                  json_text(instance, "account_name"),
                                  json_text(instance, "region"),
                                  "a1",
                                  "team2",
                                  "eu-1",
                                  "-",
                                  "/",
                                  " ",
                                  "$",
                                  "${region}",
                                  "物流",
                                  "200000000001",
                                  "999999999999",
                                  "9f8e7d6c"};
    GString *text = g_string_new(NULL);
    for (int count = pick(random, 5); count > 0; count--)
        g_string_append(text, pieces[pick(random, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static json_t *random_value(GRand *random, const json_t *instance)
{
    g_autofree char *text = random_words(random, instance);
    switch (pick(random, 8)) {
    case 0:
        return NULL;
    case 1:
        return json_integer(pick(random, 3));
    case 2:
        return json_string(CHANGES_UNKNOWN);
    default:
        return json_string(text);
    }
}

/* Mostly follows `seed`, which a fleet shares, and sometimes `odd`. */
static json_t *random_plan(guint32 seed, GRand *odd, const json_t *instance)
{
    g_autoptr(GRand) shared = g_rand_new_with_seed(seed);
    json_t *changes = json_array();
    for (int count = 1 + pick(shared, 3); count > 0; count--) {
        g_autofree char *key = random_words(shared, instance);
        g_autofree char *address = g_strdup_printf("t.a[\"%s\"]", key);
        json_t *change = changes_add(changes, address, "t", pick(odd, 20) ? "update" : "replace");
        for (int left = pick(shared, 4); left > 0; left--) {
            g_autofree char *name = random_words(shared, instance);
            g_autoptr(GRand) values = g_rand_new_with_seed(
                g_rand_int(shared) + (pick(odd, 4) ? 0 : (guint32)pick(odd, 3)));
            json_t *before = random_value(values, instance);
            json_t *attribute =
                changes_add_attribute(change, name, before, random_value(values, instance));
            if (pick(odd, 40) == 0)
                json_object_set_new(attribute, "forces_replacement", json_true());
        }
    }
    g_autoptr(GPtrArray) secrets = strings_new();
    changes_tidy(changes, secrets);
    digests_put(changes, instance);
    return changes;
}

Test(grouping, every_instances_changes_can_be_rebuilt_from_the_groups)
{
    static const char *const names[] = {"a1", "eu-1", "eu", "", "物流", "$", "team2"};
    size_t group_count = 0;
    size_t instance_count = 0;
    for (guint32 seed = 0; seed < 1000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(~seed);
        g_autoptr(json_t) instances = json_array();
        g_autoptr(json_t) plans = json_array();
        g_autoptr(json_t) unseen = json_object();
        for (int i = pick(random, 12); i >= 0; i--) {
            json_t *instance = instance_at(i);
            if (pick(random, 4) == 0)
                json_put_text(instance, "account_name", names[pick(random, G_N_ELEMENTS(names))]);
            json_t *plan = random_plan(seed, random, instance);
            json_array_append_new(instances, instance);
            json_array_append_new(plans, plan);
            json_object_set(unseen, json_text(instance, "stack_domain_id"), plan);
        }
        g_autoptr(json_t) groups = plan_groups(instances, read_plan, plans, MAX_VARIANTS_BYTES);
        JSON_EACH (group, groups) {
            JSON_EACH (instance, json_field(group, "instances")) {
                const char *id = json_text(instance, "stack_domain_id");
                g_autofree char *real = rebuild(json_field(unseen, id), instance);
                g_autofree char *rebuilt = rebuild(json_field(group, "changes"), instance);
                cr_assert(g_str_equal(real, rebuilt), "seed %u, %s:\n%s\n\n%s", seed, id, real,
                          rebuilt);
                json_object_del(unseen, id);
            }
        }
        cr_assert_eq(json_object_size(unseen), 0, "seed %u", seed);
        group_count += json_array_size(groups);
        instance_count += json_array_size(instances);
    }
    /* A group for each instance would pass too. */
    cr_expect_lt(group_count * 3, instance_count * 2, "%zu of %zu", group_count, instance_count);
}
