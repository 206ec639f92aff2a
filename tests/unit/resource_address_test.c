#include "expect.h"
#include "fuzz/fuzz.h"
#include "model/resource_address.h"
#include "support/bounds.h"

enum {
    CASES = 150
};

Test(resource_address, modules_resources_and_their_instances_are_addresses)
{
    static const char *const texts[] = {
        "aws_s3_bucket.logs", "a.b[0]",           "a.b[\"x.y:z\"]",  "a.b[\"\\\"]\"]", "data.a.b",
        "module.net",         "module.a[\"k\"]",  "module.data.a.b", "_a.b-c",         "a.物流",
        "a.module",           "module.a.data.b.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cr_expect(resource_address_check(texts[i], NULL), "%s", texts[i]);
}

Test(resource_address, anything_else_is_refused_with_its_cause)
{
    static const char *const texts[] = {"",          "a",           "a.",          "a.b.c",
                                        "data.a",    "module",      "module.a.b",  "a.b[-1]",
                                        "a.b[0][1]", "a.b[\"x]",    "a.b[*]",      "a.b[]",
                                        "a.b\n",     " a.b",        "-a.b",        "1a.b",
                                        "a.b:c",     "a.b[\u0663]", "a.b[\"\n\"]", "a.b[\"\\\n\"]"};
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        cr_expect_not(resource_address_check(texts[i], &error), "%s", texts[i]);
        expect_error(&error, "is not an address");
    }
    cr_expect_not(resource_address_check("a.b[key]", &error));
    expect_error(&error, "needs double quotes");
    cr_expect_not(resource_address_check("a.b[\"\xff\"]", &error));
    expect_error(&error, "UTF-8");
    g_autofree char *longest = g_strnfill(MAX_LABEL_BYTES + 1, 'a');
    longest[1] = '.';
    cr_expect_not(resource_address_check(longest, &error));
    expect_error(&error, "at most 1024 bytes");
    longest[MAX_LABEL_BYTES] = '\0';
    cr_expect(resource_address_check(longest, NULL));
}

Test(resource_address, an_attribute_is_written_as_plans_show_it)
{
    static const char *const rows[][3] = {
        {"a.b", "a.b", NULL},
        {"a.b[\"x:y\"]", "a.b[\"x:y\"]", NULL},
        {"a.b[\"x:y\"]:tags.Owner", "a.b[\"x:y\"]", "tags.Owner"},
        {"module.m:tags[\"Owner\"]", "module.m", "tags.Owner"},
        {"a.b:tags[\"aws:x\"]", "a.b", "tags[\"aws:x\"]"},
        {"a.b:rule[0][\"k\"].port", "a.b", "rule[0].k.port"},
        {"a.b:tags[\"x[\\\"y\\\"]\"]", "a.b", "tags[\"x[\\\"y\\\"]\"]"},
        {"a.b:tags[\"x[\"].y[\"]\"]", "a.b", "tags[\"x[\"].y[\"]\"]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *attribute = NULL;
        g_autofree char *address = resource_address_split(rows[i][0], &attribute, NULL);
        expect_text(address, rows[i][1]);
        expect_text(attribute, rows[i][2]);
    }
    static const char *const refused[] = {"a.b:", "a.b:tags.", "a.b:tags.a:b", "a.b:[0]",
                                          "a.b:x\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        GError *error = NULL;
        char *attribute = NULL;
        cr_expect_null(resource_address_split(refused[i], &attribute, &error), "%s", refused[i]);
        expect_error(&error, "is not an attribute");
    }
}

/* The steps of an address. Each name or key is the start of another, to tempt a match by prefix. */
static GPtrArray *random_steps(GRand *random, GString *block)
{
    static const char *const names[] = {"a", "ab", "a-b"};
    static const char *const keys[] = {"[1]", "[10]", "[\"1\"]", "[\"a\\\"].b[0]\"]"};
    GPtrArray *steps = strings_new();
    int modules = pick(random, 3);
    int count = modules + (modules == 0 || pick(random, 2));
    for (int i = 0; i < count; i++) {
        char *step = g_strconcat(i ? "." : "", i < modules ? "module." : "t.",
                                 names[pick(random, G_N_ELEMENTS(names))], NULL);
        g_string_append(block, step);
        g_ptr_array_add(steps, step);
        if (pick(random, 2))
            strings_add(steps, keys[pick(random, G_N_ELEMENTS(keys))]);
    }
    return steps;
}

static bool starts_with(const GPtrArray *steps, const GPtrArray *first)
{
    FOR_EACH (const char, step, first)
        if (step_index >= steps->len || !g_str_equal(step, steps->pdata[step_index]))
            return false;
    return true;
}

Test(resource_address, an_address_covers_exactly_those_that_continue_its_steps)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    int covered = 0;
    for (int i = 0; i < CASES; i++) {
        g_autoptr(GString) block = g_string_new(NULL);
        g_autoptr(GPtrArray) steps = random_steps(random, block);
        g_autofree char *address = strings_join(steps, "");
        g_autofree char *without_keys = resource_address_of_block(address);
        cr_assert(resource_address_check(address, NULL), "%s", address);
        expect_text(without_keys, block->str);
        for (int j = 0; j < 40; j++) {
            g_autoptr(GPtrArray) outer_steps = random_steps(random, block);
            g_autofree char *outer = strings_join(outer_steps, "");
            bool covers = resource_address_covers(outer, address);
            cr_assert_eq(covers, starts_with(steps, outer_steps), "%s and %s", outer, address);
            covered += covers;
        }
        g_autofree char *whole = g_strconcat(address, ":tags[\"a\"]", NULL);
        g_autofree char *mangled = mutate(random, whole, ".[]\"\\:\n0a");
        fuzz_resource_address(mangled);
    }
    cr_expect_gt(covered, CASES / 2);
}
