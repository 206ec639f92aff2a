#include "cli/options/specs.h"
#include "expect.h"

/* `wanted` is the JSON, or else a part of the error. Takes `value`. */
static void expect_read(json_t *value, GError **error, const char *wanted)
{
    if (*wanted == '{')
        expect_json(value, wanted);
    else
        expect_error(error, wanted);
    cr_expect_eq(value != NULL, *wanted == '{', "%s", wanted);
    g_clear_error(error);
    json_decref(value);
}

Test(specs, waves)
{
    static const char *const rows[][2] = {
        {"1,gate", "{'count': 1, 'gate': true}"},
        {"10%, bake=15m", "{'percentage': 10, 'bake_seconds': 900}"},
        {"ou=/a,tag:k=v,tag:j,region=r,tolerance=0",
         "{'when': {'ou': '/a', 'tags': ['k=v', 'j'], 'region': 'r'}, 'tolerance': 0}"},
        {"rest,health=smoke", "{'health': 'smoke'}"},
        {"", "empty"},
        {"1,", "is not N"},
        {"ou=", "is not N"},
        {"-1", "is not N"},
        {"0", "from 1"},
        {"101%", "to 100"},
        {"1.5%", "whole number"},
        {"1,2", "twice"},
        {"ou=/a,ou=/b", "twice"},
        {"1,bake=soon", "soon"},
        {"rest,ou=/a", "takes no number or condition"},
        {"5, rest", "takes no number or condition"},
        {"gate", "nothing comes after"},
        {"rest,gate", "nothing comes after"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        expect_read(spec_wave(rows[i][0], &error), &error, rows[i][1]);
    }
}

Test(specs, conditions)
{
    static const char *const rows[][2] = {
        {"ou=/a b, tag:k=v=w", "{'ou': '/a b', 'tags': ['k=v=w']}"},
        {"", "empty"},
        {" ", "is not ou="},
        {"tag:", "is not ou="},
        {"/prod", "is not ou="},
        {"region=a,region=b", "twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        expect_read(spec_condition(rows[i][0], &error), &error, rows[i][1]);
    }
}

Test(specs, dependencies)
{
    static const struct {
        const char *text;
        bool with_output;
        const char *wanted;
    } rows[] = {
        {"net", false, "{'set': 'net'}"},
        {"网络@007", false, "{'set': '网络', 'stack_domain_id': '007'}"},
        {"net@/r", false, "{'set': 'net', 'region': 'r'}"},
        {"v=net.id@a/r", true,
         "{'set': 'net', 'stack_domain_id': 'a', 'region': 'r', 'outputs': {'v': 'id'}}"},
        {"", false, "is not a set"},
        {"net@", false, "is not a set"},
        {"net@a/", false, "is not a set"},
        {"net@/", false, "is not a set"},
        {"net.id", false, "is not a set"},
        {"net.id", true, "is not NAME="},
        {"v=net", true, "is not NAME="},
        {"v=net.a.b", true, "is not NAME="},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        expect_read(spec_dependency(rows[i].text, rows[i].with_output, &error), &error,
                    rows[i].wanted);
    }
}

Test(specs, amounts)
{
    static const char *const rows[][2] = {{"7", "{'x_count': 7}"},
                                          {"100%", "{'x_percentage': 100}"},
                                          {"0", "from 1 up"},
                                          {"101%", "up to 100"},
                                          {"%", "whole number"},
                                          {"", "whole number"},
                                          {"99999999999", "whole number"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        g_autoptr(json_t) fields = json_object();
        expect_read(spec_amount(rows[i][0], "x", 1, fields, &error) ? json_incref(fields) : NULL,
                    &error, rows[i][1]);
    }
}

Test(specs, whatever_is_read_as_a_wave_is_printed_as_the_same_wave)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int accepted = 0;
    for (int round = 0; round < 1000; round++) {
        g_autofree char *text =
            mutate(random, "25%,ou=/a,tag:k=v,tolerance=2,bake=90s,health=h,gate", "019%,=:/ mh");
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) wave = spec_wave(text, &error);
        cr_assert_eq(!wave, error != NULL, "%s", text);
        if (!wave)
            continue;
        accepted++;
        g_autofree char *printed = spec_wave_text(wave);
        g_autoptr(json_t) again = spec_wave(printed, NULL);
        cr_expect(json_equal(wave, again), "%s became %s", text, printed);
    }
    cr_expect_gt(accepted, 50);
}
