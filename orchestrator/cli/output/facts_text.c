#include "cli/output/facts_text.h"

#include "cli/output/restrictions_view.h"
#include "support/list.h"

#include <string.h>

static bool is(const json_t *facts, const char *key, const char *value)
{
    return g_strcmp0(json_text(facts, key), value) == 0;
}

GPtrArray *facts_problem_names(const json_t *facts)
{
    GPtrArray *names = g_ptr_array_new();
    const char *state = json_text(facts, "state");
    if (state && !g_str_equal(state, "current"))
        g_ptr_array_add(names, (char *)state);
    if (is(facts, "state", "exempt"))
        return names;
    if (is(facts, "drift", "found") && is(facts, "state", "failed"))
        g_ptr_array_add(names, "drifted");
    if (is(facts, "drift", "check_failed") && !is(facts, "state", "check_failed") &&
        !is(facts, "state", "inactive"))
        g_ptr_array_add(names, "check_failed");
    if (json_flag(facts, "region_disabled") && !is(facts, "state", "inactive"))
        g_ptr_array_add(names, "region_disabled");
    return names;
}

Style facts_style(const char *state)
{
    if (g_strcmp0(state, "failed") == 0 || g_strcmp0(state, "drifted") == 0 ||
        g_strcmp0(state, "no") == 0)
        return RED;
    return g_strcmp0(state, "current") == 0 || g_strcmp0(state, "yes") == 0 ? GREEN : YELLOW;
}

static void add_failure(GPtrArray *sentences, const char *start, const json_t *failure)
{
    const char *id = json_text(failure, "stack_set_operation_id");
    const char *reason = json_text(failure, "reason");
    if (failure)
        g_ptr_array_add(sentences,
                        g_strdup_printf("%s%s%.8s%s%s", start, id ? " in operation " : "",
                                        id ? id : "", reason ? ": " : ".", reason ? reason : ""));
}

static const char *behind_sentence(const char *name)
{
    static const char *const sentences[][2] = {
        {"revision", "It is not on the latest revision."},
        {"overrides", "Its overrides have not been deployed."},
        {"account", "Its account's name, OU or tags now give it other values."},
        {"outputs", "The outputs that it takes from another set have changed."},
        {"unfinished", "Its last deployment did not finish."},
        {"edited", "Its state was changed by hand, and it has not been deployed since."},
        {"unreadable", "Its inputs cannot be compared, since a stored record is damaged."}};
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
        if (g_str_equal(name, sentences[i][0]))
            return sentences[i][1];
    return name;
}

static char *utc_text(const char *time)
{
    return g_strdup_printf("%.10s %.8s UTC", time, strlen(time) > 11 ? time + 11 : "");
}

char *facts_exemption_text(const json_t *facts)
{
    const json_t *exemption = json_field(facts, "exemption");
    return exemption ? restriction_text(exemption, utc_text) : NULL;
}

static void add_restrictions(GPtrArray *sentences, const json_t *facts)
{
    static const char *const kinds[][2] = {{"exemption", "It is exempted "},
                                           {"checkout", "It is checked out "},
                                           {"freeze", "It is frozen "}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const json_t *restriction = json_field(facts, kinds[i][0]);
        g_autofree char *words = restriction ? restriction_text(restriction, utc_text) : NULL;
        if (words)
            g_ptr_array_add(sentences, g_strconcat(kinds[i][1], words, NULL));
    }
    if (json_text(facts, "catch_up_operation_id"))
        g_ptr_array_add(sentences, g_strdup_printf("Operation %.8s has yet to catch it up.",
                                                   json_text(facts, "catch_up_operation_id")));
    if (json_text(facts, "known_drift_operation_id"))
        g_ptr_array_add(sentences,
                        g_strdup_printf("It has known drift, which operation %.8s lists.",
                                        json_text(facts, "known_drift_operation_id")));
}

GPtrArray *facts_outstanding(const json_t *facts)
{
    GPtrArray *sentences = strings_new();
    if (facts && !is(facts, "account_status", "active"))
        g_ptr_array_add(
            sentences,
            g_strdup_printf("Its account %s %s, so nothing is deployed or checked there.",
                            is(facts, "account_status", "departed") ? "has" : "is",
                            json_text(facts, "account_status")));
    add_restrictions(sentences, facts);
    add_failure(sentences, json_flag(facts, "repair_failed") ? "Its repair failed" : "It failed",
                json_field(facts, "failure"));
    if (is(facts, "drift", "found"))
        strings_add(sentences, "It has drifted.");
    if (json_flag(facts, "region_disabled"))
        strings_add(sentences,
                    "It was skipped, since its account had not enabled a region that it needs.");
    if (json_flag(facts, "adopted"))
        strings_add(sentences, "Its state was pushed. It counts as deployed once 'stackfan "
                               "preview' finds no changes there.");
    else if (is(facts, "inputs", "none"))
        strings_add(sentences, "It has had no successful deployment.");
    JSON_EACH (name, json_field(facts, "behind_in"))
        if (!g_str_equal(json_string_value(name), "unfinished") ||
            !(json_field(facts, "failure") || is(facts, "activity", "running") ||
              json_flag(facts, "region_disabled")))
            strings_add(sentences, behind_sentence(json_string_value(name)));
    add_failure(sentences, "Its drift check failed", json_field(facts, "check_failure"));
    if (json_flag(facts, "out_of_scope"))
        strings_add(sentences, "It is outside the set's scope.");
    return sentences;
}

char *facts_drift_text(const json_t *facts, const char *time,
                       char *(*format_time)(const char *time))
{
    bool has_failed = is(facts, "drift", "check_failed");
    const char *shown = has_failed ? json_text(json_field(facts, "check_failure"), "time") : time;
    if (!shown)
        return g_strdup("never checked");
    g_autofree char *when = format_time(shown);
    if (is(facts, "drift", "repaired"))
        return g_strconcat("found, ", when, "; redeployed since", NULL);
    return g_strconcat(has_failed                    ? "check failed"
                       : is(facts, "drift", "found") ? "found"
                                                     : "none",
                       ", ", when, NULL);
}

char *facts_activity_text(const json_t *facts)
{
    const char *id = json_text(facts, "activity_operation_id");
    return id ? g_strdup_printf("%s in operation %.8s", json_text(facts, "activity"), id) : NULL;
}

const char *facts_compliance_word(const json_t *account)
{
    if (json_flag(account, "compliant"))
        return "yes";
    if (!is(account, "account_status", "active"))
        return "inactive";
    const json_t *counts = json_field(account, "counts");
    if (json_int(counts, "exempt") > 0 &&
        json_int(counts, "exempt") + json_int(counts, "current") ==
            (gint64)json_array_size(json_field(account, "instances")))
        return "exempt";
    return json_array_size(json_field(account, "instances")) ? "no" : "no set covers it";
}

void facts_compliance_add(ComplianceTotal *total, const json_t *account)
{
    total->accounts++;
    total->compliant += json_flag(account, "compliant");
    total->inactive += g_str_equal(facts_compliance_word(account), "inactive");
    total->exempt += g_str_equal(facts_compliance_word(account), "exempt");
    total->never_checked += json_int(json_field(account, "counts"), "never_checked");
}

char *facts_compliance_total(const ComplianceTotal *total)
{
    g_autofree char *rest = total->inactive
                                ? g_strdup_printf(" active, with %zu inactive", total->inactive)
                                : g_strdup("");
    g_autofree char *exempt =
        total->exempt ? g_strdup_printf(" (%zu exempt)", total->exempt) : g_strdup("");
    return g_strdup_printf("Compliant: %zu of %zu%s%s", total->compliant,
                           total->accounts - total->inactive, rest, exempt);
}
