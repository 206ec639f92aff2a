#include "expect.h"
#include "model/passing_errors.h"

static const char *const PASSING[] = {
    "api error ThrottlingException: Rate exceeded",
    "api error RequestLimitExceeded: Request limit exceeded.",
    "https response error StatusCode: 503, RequestID: 1",
    "Error: {\"error_code\":\"APIGW.0308\"}",
    "dial tcp 192.0.2.1:443: i/o timeout",
    "timeout while waiting for state to become 'ACTIVE'",
    "read: connection reset by peer",
    "api error OptInRequired: You are not subscribed to this service",
    "Your account is currently being verified",
    "User: x is not authorized to perform: sts:AssumeRole on resource: y",
    "InvalidParameterValueException: The role defined for the function cannot be assumed by Lambda",
    "MalformedPolicyDocument: Invalid principal in policy",
    "the agency 'deployer' does not exist",
};

static const char *const LASTING[] = {
    "",
    "AccessDenied: User: x is not authorized to perform: s3:CreateBucket",
    "https response error StatusCode: 403, RequestID: 429503",
    "https response error StatusCode: 4290",
    "api error BucketAlreadyExists",
    "api error VpcLimitExceeded: The maximum number of VPCs has been reached.",
    "An argument named \"timeout\" is not expected here.",
    "An argument named \"throttling_rate_limit\" is not expected here.",
    ("Error: Invalid value\n\n  with aws_x.throttled,\n  on throttling.tf line 3, in resource "
     "\"aws_x\" \"throttled\":\n   3:   note = \"timed out\"\n\nIt is too long."),
};

Test(passing_errors, only_errors_that_go_away_by_themselves_pass)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PASSING); i++)
        cr_expect(error_is_passing(PASSING[i], NULL), "%s", PASSING[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(LASTING); i++)
        cr_expect_not(error_is_passing(LASTING[i], NULL), "%s", LASTING[i]);
    cr_expect_not(error_is_passing(NULL, NULL));
}

Test(passing_errors, one_is_found_among_other_lines_and_broken_bytes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    for (int i = 0; i < 60; i++) {
        const char *before = LASTING[pick(random, G_N_ELEMENTS(LASTING))];
        const char *after = LASTING[pick(random, G_N_ELEMENTS(LASTING))];
        const char *passing = i % 2 ? PASSING[pick(random, G_N_ELEMENTS(PASSING))] : "";
        g_autofree char *message = g_strconcat(before, "\n\xff\xc3\n", passing, "\n", after, NULL);
        cr_assert_eq(error_is_passing(message, NULL), *passing != '\0', "case %d", i);
    }
}

Test(passing_errors, patterns_add_to_them_and_match_any_line_in_any_case)
{
    g_autoptr(json_t) patterns = parse("['^error: locked$', 'with aws_x[.]flaky', '物.']");
    cr_expect(passing_patterns_check(patterns, NULL));
    cr_expect(error_is_passing("first\nError: Locked\nlast", patterns));
    cr_expect(error_is_passing("Error: no\n\n  with aws_x.flaky,\n", patterns));
    cr_expect(error_is_passing("\xff物流", patterns));
    cr_expect(error_is_passing(PASSING[0], patterns));
    cr_expect_not(error_is_passing("Error: locked out", patterns));
}

Test(passing_errors, a_bad_pattern_is_refused_with_its_cause)
{
    static const char *const rows[][2] = {
        {"(", "takes regular expressions"},
        {"", "even an empty message"},
        {"a|", "even an empty message"},
        {".*", "even an empty message"},
        {"(*LIMIT_MATCH=4000000000)a", "may not start with"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        g_autoptr(json_t) patterns = json_pack("[s s]", "fine", rows[i][0]);
        cr_expect_not(passing_patterns_check(patterns, &error), "%s", rows[i][0]);
        expect_error(&error, rows[i][1]);
    }
}

/* Without the limit it would match, by its second branch, after some million steps. */
Test(passing_errors, a_pattern_that_backtracks_gives_up)
{
    g_autoptr(json_t) patterns = parse("['^(?:(a+)+$|a)']");
    cr_expect(error_is_passing("aaaa!", patterns));
    cr_expect_not(error_is_passing("aaaaaaaaaaaaaaaaaaaa!", patterns));
}
