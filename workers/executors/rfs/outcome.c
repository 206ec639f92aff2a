#include "workers/executors/rfs/outcome.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/executors/rfs/inputs.h"
#include "workers/executors/rfs/items.h"
#include "workers/executors/rfs/record.h"

enum {
    MAX_ERRORS_SHOWN = 5
};

static char *digest_of(const json_t *event)
{
    g_autofree char *text = json_encode(event, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* Without a deployment's id, this job's events are those since the last job's. */
static bool is_past_end(const json_t *event, size_t index, void *data)
{
    const Run *run = data;
    g_autofree char *digest = run->deployment_id ? NULL : digest_of(event);
    return index >= MAX_EVENTS ||
           (digest && g_strcmp0(digest, json_text(run->record, "last_event")) == 0);
}

/* Returns this job's events, oldest first and with secrets masked, and adds them to the log. */
static json_t *own_events(Run *run)
{
    g_autoptr(GPtrArray) secrets = run_secrets(run);
    json_t *events = json_array();
    for (size_t i = json_array_size(run->events); i-- > 0;) {
        static const char *const fields[] = {
            "event_type",    "time",         "event_message",   "resource_type",
            "resource_name", "resource_key", "resource_id_key", "resource_id_value"};
        const json_t *given = json_array_get(run->events, i);
        json_t *event = json_object();
        for (size_t j = 0; j < G_N_ELEMENTS(fields); j++) {
            const char *text = json_text(given, fields[j]);
            /* RFS generates the first two fields itself, so only the others need masking. */
            g_autofree char *masked = text && j >= 2 ? text_redact(text, secrets) : g_strdup(text);
            json_put_text(event, fields[j], masked);
        }
        if (json_is_integer(json_field(given, "elapsed_seconds")))
            json_put_int(event, "elapsed_seconds", json_int(given, "elapsed_seconds"));
        run_log(run, "%s",
                json_text_or(event, "event_message", json_text_or(event, "event_type", "")));
        json_array_append_new(events, event);
    }
    return events;
}

static char *describe_failure(const Run *run, const json_t *by_type)
{
    g_autoptr(GPtrArray) errors = strings_new();
    JSON_EACH (event, json_field(by_type, "ERROR"))
        if (errors->len < MAX_ERRORS_SHOWN)
            strings_add_once(errors, json_text_or(event, "event_message", ""));
    /* The errors are sorted, since their order varies and failures are grouped by their text. */
    strings_sort(errors);
    if (errors->len > 0)
        return strings_join(errors, "\n\n");
    return g_strdup_printf("RFS reports %s: %s", json_text(run->stack, "status"),
                           json_text_or(run->stack, "status_message", "it gave no reason"));
}

static char *describe_success(const json_t *by_type)
{
    return g_strdup_printf("%zu added, %zu changed, %zu destroyed",
                           json_array_size(json_field(by_type, "CREATION_COMPLETE")),
                           json_array_size(json_field(by_type, "UPDATE_COMPLETE")),
                           json_array_size(json_field(by_type, "DELETION_COMPLETE")));
}

/* Old moved, removed and import blocks often stay in a template, so resources are compared too. */
static bool may_have_reshaped(const Run *run)
{
    if (!rfs_template_reshapes(run->job->template))
        return false;
    g_autoptr(json_t) prior = record_read(run->job);
    g_autoptr(GBytes) before = items_digest_resources(json_field(prior, "resources"));
    g_autoptr(GBytes) after = items_digest_resources(json_field(run->record, "resources"));
    return json_flag(prior, "unknown") || json_flag(run->record, "unknown") ||
           !g_bytes_equal(before, after);
}

static void conclude(Run *run)
{
    const char *status = json_text(run->stack, "status");
    bool deployed = g_str_equal(status, "DEPLOYMENT_COMPLETE");
    json_t *events = own_events(run);
    g_autoptr(json_t) by_type = json_group_by(events, "event_type");
    g_autofree char *message = NULL;
    if (deployed && run->unread)
        message = g_strconcat(
            "RFS deployed the stack, but its outcome cannot be read: ", run->unread->message, NULL);
    else
        message = deployed ? describe_success(by_type) : describe_failure(run, by_type);
    JobResult *result = job_result_new(
        run->job->attempt_id, deployed && !run->unread ? JOB_SUCCEEDED : JOB_FAILED, message);
    result->events = events;
    /* A deployment that succeeded, or that RFS has rolled back itself, leaves nothing to undo. */
    JSON_EACH_FIELD (type, group, g_str_has_suffix(status, "_FAILED") ? by_type : NULL)
        result->touched |= g_str_has_prefix(type, "CREATION_") ||
                           g_str_has_prefix(type, "UPDATE_") || g_str_has_prefix(type, "DELETION_");
    result->reshaped = may_have_reshaped(run);
    run_end(run, result);
}

/* Returns false if it has scheduled `again` as a retry. Keeps a lasting error in `run->unread`. */
static bool settle(Run *run, const HuaweiReply *reply, RunStep again)
{
    if (reply->error && (run_error_is_transient(reply->error) || run_keys_may_return(run, reply))) {
        run_wait(run, again);
        return false;
    }
    if (reply->error && !run->unread)
        run->unread = g_error_copy(reply->error);
    return true;
}

static void list_resources(Run *run);
static void list_outputs(Run *run);

static void take_resources(Run *run, const HuaweiReply *reply)
{
    if (!settle(run, reply, list_resources))
        return;
    record_note_unknown(run->record);
    if (!reply->error)
        record_set_resources(run->record, reply->body);
    conclude(run);
}

static void list_resources(Run *run)
{
    run_call(run, (RunCall){.path = "/resources", .list = "stack_resources"}, take_resources);
}

static void take_outputs(Run *run, const HuaweiReply *reply)
{
    if (!settle(run, reply, list_outputs))
        return;
    if (!reply->error)
        record_set_outputs(run->record, reply->body);
    list_resources(run);
}

static void list_outputs(Run *run)
{
    run_call(run, (RunCall){.path = "/outputs", .list = "outputs"}, take_outputs);
}

static void take_events(Run *run, const HuaweiReply *reply)
{
    if (!settle(run, reply, outcome_collect))
        return;
    run->events = json_incref(reply->body);
    const json_t *newest = json_array_get(run->events, 0);
    g_autofree char *digest = newest ? digest_of(newest) : NULL;
    json_put_text(run->record, "last_event", digest);
    list_outputs(run);
}

void outcome_collect(Run *run)
{
    run_call(run,
             (RunCall){.path = "/events",
                       .query = json_pack("{ss*}", "deployment_id", run->deployment_id),
                       .list = "stack_events",
                       .is_past_end = is_past_end},
             take_events);
}
