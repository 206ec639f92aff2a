#include "workers/policy/hooks.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

static void record(JobResult *result, const json_t *hook, const char *verb, const char *reason)
{
    bool blocks = json_flag(hook, "blocks");
    g_autofree char *text =
        g_strdup_printf("%s hook '%s'%s: %s", blocks ? "Blocked by" : "Warning from",
                        json_text(hook, "name"), verb, reason);
    text_truncate(text, MAX_REASON_BYTES / 8);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    json_t *event = json_pack("{ss ss}", "event_type", blocks ? "ERROR" : "LOG", "time", time);
    json_put_text(event, "event_message", text);
    result->events = result->events ? result->events : json_array();
    json_array_append_new(result->events, event);
    g_autofree char *log = result->log;
    result->log = g_strconcat(log ? log : "", text, "\n", NULL);
    if (!blocks) {
        result->warnings = result->warnings ? result->warnings : json_array();
        json_array_append(result->warnings, json_field(event, "event_message"));
        return;
    }
    g_autofree char *message = result->message;
    result->message = result->blocked ? g_strconcat(message, "\n", text, NULL) : g_strdup(text);
    result->outcome = JOB_FAILED;
    result->blocked = true;
}

static json_t *evaluate(const json_t *hook, const Opa *opa, const char *input, GError **error)
{
    g_autoptr(Bundle) policy = bundle_from_json(json_field(hook, "files"), error);
    g_autoptr(json_t) verdict =
        policy ? opa_evaluate(opa, policy, json_flag(hook, "is_legacy"), input, error) : NULL;
    if (verdict && !json_is_null(verdict) && !json_is_boolean(json_field(verdict, "is_passed")))
        return fail_null(error, ERR_INVALID,
                         "its hook_result has no is_passed that is true or false");
    return g_steal_pointer(&verdict);
}

void hooks_judge(const json_t *hooks, const Opa *opa, const char *plan, const GPtrArray *secrets,
                 JobResult *result)
{
    /* The input is spliced as text, since decoding the plan would round its long numbers. */
    g_autofree char *context = json_encode(json_field(hooks, "context"), JSON_COMPACT);
    g_autofree char *input = g_strconcat("{\"stackfan\":", context, ",", plan + 1, NULL);
    JSON_EACH (hook, json_field(hooks, "list")) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) verdict = evaluate(hook, opa, input, &error);
        if (json_is_null(verdict) || json_flag(verdict, "is_passed"))
            continue;
        const char *message = json_text_or(verdict, "err_msg", "");
        g_autofree char *reason = text_redact(error      ? error->message
                                              : *message ? message
                                                         : "the plan does not pass its policy",
                                              secrets);
        record(result, hook, error ? ", which could not run" : "", reason);
    }
}

void hooks_cannot_run(const json_t *hooks, const char *reason, JobResult *result)
{
    JSON_EACH (hook, json_field(hooks, "list"))
        record(result, hook, ", which could not run", reason);
}
