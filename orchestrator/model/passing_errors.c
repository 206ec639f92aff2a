#include "model/passing_errors.h"

/* A denied action is left out, since it is nearly always a policy that will stay. Only a role that
   cannot be assumed may just be new. */
static const char *const KNOWN[] = {
    /* Throttling, but not the name of an argument such as throttling_rate_limit. */
    "throttl(ed|ing)(?!_)|\\brate ?exceeded|rate.?limit(ed| exceeded)|too ?many ?requests",
    "RequestLimitExceeded|SlowDown|APIGW\\.0308",
    /* A timeout, a broken connection, or a service that is briefly down. */
    "timed out|i/o timeout|handshake timeout|Client\\.Timeout|RequestTimeout|timeout while waiting",
    "deadline exceeded|connection reset|Service ?Unavailable|Bad Gateway|Gateway Time-?out",
    "\\b(status ?code|status|HTTP):? ?(429|50[234])\\b",
    /* A new account. */
    "OptInRequired|PendingVerification|SubscriptionRequired|NotSignedUp",
    "account\\b[^\\n]{0,80}\\b(not (yet )?ready|being (verified|activated|initialized))",
    /* A role or a key that has not spread. */
    "not authorized to perform:? sts:AssumeRole|cannot be assumed|(cannot|unable to) assume",
    "InvalidClientTokenId|Invalid IAM Instance Profile|invalid principal in policy",
    "\\bagency\\b[^\\n]{0,80}\\b(not found|does not exist)",
};

/* The limit keeps a pattern that backtracks from holding up the engine. */
static GRegex *compile(const char *pattern, GError **error)
{
    g_autofree char *bounded = g_strconcat("(*NO_JIT)(*LIMIT_MATCH=200000)", pattern, NULL);
    return g_regex_new(bounded, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, error);
}

static bool matches(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = compile(pattern, NULL);
    g_autoptr(GError) gave_up = NULL;
    return regex && g_regex_match_full(regex, text, -1, 0, 0, NULL, &gave_up);
}

bool error_is_passing(const char *message, const json_t *patterns)
{
    g_autofree char *text = g_utf8_make_valid(message ? message : "", -1);
    JSON_EACH (pattern, patterns)
        if (matches(json_string_value(pattern), text))
            return true;
    /* Tofu quotes the template below an error, and its words say nothing of the cause. */
    g_autoptr(GRegex) excerpt =
        g_regex_new("^ +(\\d+: |on .* line \\d+|with \\S+,$).*$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *said = g_regex_replace_literal(excerpt, text, -1, 0, "", 0, NULL);
    for (size_t i = 0; said && i < G_N_ELEMENTS(KNOWN); i++)
        if (matches(KNOWN[i], said))
            return true;
    return false;
}

bool passing_patterns_check(const json_t *patterns, GError **error)
{
    JSON_EACH (item, patterns) {
        const char *pattern = json_string_value(item);
        if (g_str_has_prefix(pattern, "(*"))
            return fail(error, ERR_INVALID,
                        "the retry_on pattern '%s' may not start with '(*', which changes the "
                        "limits on matching; leave that part out",
                        pattern);
        g_autoptr(GError) problem = NULL;
        g_autoptr(GRegex) plain = g_regex_new(pattern, 0, 0, &problem);
        if (!plain)
            return fail(error, ERR_INVALID, "retry_on takes regular expressions: %s",
                        problem->message);
        if (matches(pattern, ""))
            return fail(error, ERR_INVALID,
                        "the retry_on pattern '%s' matches even an empty message; to retry every "
                        "error, give '.'",
                        pattern);
    }
    return true;
}
