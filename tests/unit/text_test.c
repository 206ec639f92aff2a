#include "cli/options/specs.h"
#include "expect.h"
#include "model/grouping.h"
#include "support/text.h"
#include "workers/plan/tfstate.h"

Test(text, overlapping_secrets_are_masked_whole)
{
    g_autoptr(json_t) list = parse("['abcdef', 'defghi', 'is']");
    g_autoptr(GPtrArray) secrets = json_to_strings(list);
    g_autofree char *redacted = text_redact("it is abcdefghi, abcdef", secrets);
    expect_text(redacted, "it is <sensitive>, <sensitive>");
}

Test(text, width_truncation_and_escapes_respect_characters)
{
    cr_expect_eq(text_width("a物流"), 5);
    char text[] = "物流物流";
    text_truncate(text, 10);
    expect_text(text, "物流...");
    g_autofree char *shown = text_printable("a\033[0m\r\xc2\x9b\xff\n");
    expect_text(shown, "a\\u001b[0m\\u000d\\u009b\uFFFD\n");
}

Test(text, durations)
{
    static const struct {
        const char *text;
        int seconds;
    } rows[] = {
        {"90", 90}, {"15m", 900}, {"6H", 21600}, {"7d", 604800}, {"8d", 0},
        {"0", 0},   {"-1s", 0},   {"1.5h", 0},   {"", 0},        {"99999999999999999999999s", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int seconds = 0;
        cr_expect_eq(text_parse_duration(rows[i].text, &seconds, NULL), rows[i].seconds > 0, "%s",
                     rows[i].text);
        cr_expect_eq(seconds, rows[i].seconds);
    }
}

Test(text, a_wave_is_shown_as_it_can_be_typed)
{
    static const char *const rows[][2] = {{"1,bake=304", "1,bake=304s"},
                                          {"1,bake=900s", "1,bake=15m"},
                                          {"1,bake=3601", "1,bake=3601s"},
                                          {"1,bake=7d", "1,bake=168h"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(json_t) wave = spec_wave(rows[i][0], NULL);
        g_autofree char *shown = spec_wave_text(wave);
        expect_text(shown, rows[i][1]);
    }
}

Test(text, json_limits_count_values_and_levels_but_not_text)
{
    const char *text = "{\"a,[\\\"{\": [1, [], {\"b\": \"\\\\\"}]}";
    GError *error = NULL;
    g_autoptr(json_t) value = json_decode_within(text, 0, (JsonLimits){6, 3}, "t", NULL);
    cr_expect_eq(json_count(value), 6);
    cr_expect_null(json_decode_within(text, 0, (JsonLimits){5, 3}, "t", &error));
    expect_error(&error, "t has more than the limit of 5 values");
    cr_expect_null(json_decode_within(text, 0, (JsonLimits){6, 2}, "t", &error));
    expect_error(&error, "t is nested deeper than the limit of 2 levels");
}

Test(text, failures_that_differ_only_by_instance_share_a_cause)
{
    Task one = {.account_id = "a1", .region = "eu-1", .account_name = "lab"};
    Task two = {.account_id = "b22", .region = "cn-north-4", .account_name = "物流"};
    g_autofree char *first =
        failure_group_of(&one, "403 label logs-a1-eu-1 of lab, request 9f8e7d6c at 10:00:01");
    g_autofree char *second = failure_group_of(
        &two, "403 label logs-b22-cn-north-4 of 物流, request 01ab23cd at 11:22:33");
    g_autofree char *other =
        failure_group_of(&one, "409 label logs-a1-eu-1 of lab, request 9f8e7d6c at 10:00:01");
    expect_text(first, second);
    cr_expect_str_neq(first, other);
}

Test(tfstate, counts_resources_finds_providers_and_takes_any_number)
{
    g_autoptr(TfState) state = tfstate_parse(
        "{\"version\": 4, \"serial\": 3, \"lineage\": \"l\", \"big\": 1e2, \"huge\": "
        "123456789012345678901234567890,"
        " \"outputs\": {\"key\": {\"value\": [\"hidden\"], \"sensitive\": true}, \"open\": "
        "{\"value\": \"x\"}},"
        " \"resources\": [{\"mode\": \"managed\", \"provider\": "
        "\"module.m.provider[\\\"h/n/b\\\"].alias\", \"instances\": [{}, {}]},"
        " {\"mode\": \"data\", \"instances\": [{\"provider\": "
        "\"provider[\\\"h/n/a\\\"].x[\\\"k\\\"]\"}]},"
        " {\"mode\": \"managed\", \"provider\": "
        "\"provider[\\\"terraform.io/builtin/terraform\\\"]\", \"instances\": [{}]}]}",
        NULL);
    cr_assert(state);
    cr_expect(state->serial == 3 && state->resource_count == 3);
    g_autofree char *providers = strings_join(state->providers, " ");
    expect_text(providers, "h/n/a h/n/b");
    expect_json(state->outputs, "{'key': '<sensitive>', 'open': 'x'}");
    cr_expect_null(tfstate_parse("{\"version\": 3, \"lineage\": \"l\"}", NULL));
    cr_expect_null(tfstate_parse("", NULL));
}
