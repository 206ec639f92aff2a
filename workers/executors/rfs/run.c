#include "workers/executors/rfs/run.h"

#include "support/bounds.h"
#include "support/clock.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/text.h"
#include "workers/executors/rfs/record.h"

enum {
    SHORTEST_PAUSE_MILLISECONDS = 500,
    LONGEST_PAUSE_MILLISECONDS = 15000,
    READING_MIN_SECONDS = 30,
    RENEWAL_ATTEMPTS = 5,
    CLEANUP_SECONDS = 120,
    HURRIED_CLEANUP_SECONDS = 10, /* after a stop or a timeout */
};

static void run_free(Run *run)
{
    job_free(run->job);
    g_clear_pointer(&run->credentials, credentials_unref);
    g_free(run->stack_name);
    g_clear_error(&run->planning.refusal);
    g_clear_pointer(&run->held_result, job_result_free);
    json_decref(run->record);
    json_decref(run->stack);
    json_decref(run->events);
    g_string_free(run->log, TRUE);
    g_free(run->stamp_before);
    g_free(run->deployment_id);
    g_clear_error(&run->refusal);
    g_clear_error(&run->unread);
    g_free(run);
}

static bool is_over(void *data)
{
    Run *run = data;
    LOCK_BLOCK(&run->runs->lock);
    return run->reported || run->runs->detached || event_loop_is_stopping(run->runs->cloud->loop);
}

static bool is_unwanted(void *data)
{
    Run *run = data;
    return is_over(run) || run->stopped ||
           (run->held_result && g_get_monotonic_time() >= run->deadline);
}

static bool free_if_over(Run *run)
{
    if (!is_over(run))
        return false;
    /* Once the run has reported, any entry under this id belongs to its clean-up run. */
    if (!run->reported)
        g_hash_table_remove(run->runs->runs, run->job->attempt_id);
    run_free(run);
    return true;
}

static void take_step(void *data)
{
    Run *run = data;
    if (!free_if_over(run))
        run->next_step(run);
}

static void enrol(void *data)
{
    Run *run = data;
    g_hash_table_insert(run->runs->runs, run->job->attempt_id, run);
    take_step(run);
}

static int timeout_of(const Run *run)
{
    return run->job->timeout ? run->job->timeout : run->runs->settings->timeout;
}

void run_launch(Runs *runs, Job *job, ResultSink sink, bool reattached, RunStep first)
{
    Run *run = g_new(Run, 1);
    *run = (Run){runs,
                 job,
                 sink,
                 reattached,
                 .stack_name = g_strdup(job->stack_name),
                 .maybe_sent = reattached && job->mode == MODE_RUN,
                 .next_step = first,
                 .waiting_since = g_get_monotonic_time(),
                 .record = record_read(job),
                 .log = g_string_new(NULL)};
    run->deadline = run->waiting_since + (gint64)timeout_of(run) * G_USEC_PER_SEC;
    event_loop_post(runs->cloud->loop, 0, enrol, run);
}

static void take_answer(const HuaweiReply *reply, void *data)
{
    Run *run = data;
    run->changing = false;
    if (run->stopped && !is_over(run))
        run_cancel(run);
    if (free_if_over(run))
        return;
    g_clear_pointer(&run->credentials, credentials_unref);
    run->credentials = reply->credentials ? credentials_ref(reply->credentials) : NULL;
    run->calls_without_keys = reply->credentials ? 0 : run->calls_without_keys + 1;
    run->next_answer(run, reply);
}

void run_call(Run *run, RunCall call, RunAnswer answer)
{
    Cloud *cloud = run->runs->cloud;
    KeyRequest signer = cloud_complete_request(cloud, run->job->target);
    /* RFS deploys with the keys that sign a change, so keys for a read need not last long. */
    if (!call.method && run->credentials)
        signer.min_seconds = READING_MIN_SECONDS;
    g_autofree char *path =
        call.path ? g_strconcat("/stacks/", run->stack_name, call.path, NULL) : g_strdup("/stacks");
    HuaweiCall request = {
        {HUAWEI_RFS, signer.region, call.method ? call.method : "GET", path, call.query, call.body},
        .changes_something = call.method != NULL,
        .credentials = run->credentials,
        .keyring = cloud->keys,
        .signer = &signer,
        .gave_up = is_unwanted};
    run->changing = call.method != NULL;
    run->next_answer = answer;
    if (call.list)
        huawei_list(cloud->huawei, &request, call.list, call.is_past_end, take_answer, run);
    else
        huawei_call(cloud->huawei, &request, take_answer, run);
    json_decref(call.query);
    json_decref(call.body);
}

void run_wait(Run *run, RunStep step)
{
    gint64 now = g_get_monotonic_time();
    if (now >= run->deadline && run->held_result) {
        run_end_cleanup(run, "RFS was still busy");
        return;
    }
    if (now >= run->deadline) {
        g_autofree char *limit = text_duration(timeout_of(run));
        g_autofree char *message = g_strdup_printf(
            "Timed out after %s, waiting for RFS. 'stackfan set update --timeout' allows more.",
            limit);
        run_give_up(run, JOB_TIMED_OUT, message);
        return;
    }
    gint64 pause = MIN((now - run->waiting_since) / 5, run->deadline - now) / 1000;
    run->next_step = step;
    event_loop_post(run->runs->cloud->loop,
                    (int)CLAMP(pause, SHORTEST_PAUSE_MILLISECONDS, LONGEST_PAUSE_MILLISECONDS),
                    take_step, run);
}

bool run_error_is_transient(const GError *error)
{
    return error_kind(error) == ERR_THROTTLED || error_kind(error) == ERR_UNAVAILABLE;
}

bool run_keys_may_return(const Run *run, const HuaweiReply *reply)
{
    return !reply->credentials && run->calls_without_keys < RENEWAL_ATTEMPTS;
}

bool run_found_nothing(const HuaweiReply *reply)
{
    return reply->error && reply->answered && error_kind(reply->error) == ERR_NOT_FOUND;
}

bool run_may_have_raced(const HuaweiReply *reply)
{
    ErrorKind kind = error_kind(reply->error);
    return reply->answered && (kind == ERR_CONFLICT || kind == ERR_DENIED || kind == ERR_NOT_FOUND);
}

void run_log(Run *run, const char *format, ...)
{
    if (run->log->len >= MAX_LOG_HEAD_BYTES)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(run->log, format, arguments);
    va_end(arguments);
    g_string_append_c(run->log, '\n');
}

GPtrArray *run_secrets(const Run *run)
{
    GPtrArray *secrets = strings_copy(run->job->secrets);
    if (run->credentials)
        g_ptr_array_extend_and_steal(secrets, strings_copy(run->credentials->secrets));
    return secrets;
}

static void deliver(Run *run, JobResult *result)
{
    LOCK_BLOCK(&run->runs->lock);
    if (run->runs->detached)
        job_result_free(result);
    else
        run->sink.deliver(run->sink.receiver, result);
}

/* The clean-up gets a new run, since a callback of this one may still be pending. */
static void hand_to_cleanup(const Run *run, JobResult *result)
{
    bool hurried = run->stopped || result->outcome == JOB_TIMED_OUT;
    Job job = {g_strdup(run->job->attempt_id), .mode = run->job->mode,
               .stack_name = g_strdup(run->job->stack_name),
               .target = key_request_copy(run->job->target), .secrets = run_secrets(run)};
    Run cleanup = {run->runs,
                   g_memdup2(&job, sizeof job),
                   run->sink,
                   run->reattached,
                   .deadline = deadline_in(hurried ? HURRIED_CLEANUP_SECONDS : CLEANUP_SECONDS),
                   .waiting_since = g_get_monotonic_time(),
                   .credentials = run->credentials ? credentials_ref(run->credentials) : NULL,
                   .next_step = run->cleanup,
                   .stack_name = g_strdup(run->stack_name),
                   .log = g_string_new(NULL),
                   .maybe_sent = run->maybe_sent,
                   .held_result = result};
    enrol(g_memdup2(&cleanup, sizeof cleanup));
}

void run_end_cleanup(Run *run, const char *trouble)
{
    JobResult *result = g_steal_pointer(&run->held_result);
    if (trouble) {
        g_autoptr(GPtrArray) secrets = run_secrets(run);
        g_autofree char *cause = text_redact(trouble, secrets);
        g_autofree char *log = result->log;
        result->log = g_strdup_printf(
            "%sWarning: the RFS stack %s may still hold this job's execution plan; delete the "
            "plan, or the stack if it is empty (%s).\n",
            log ? log : "", run->stack_name, cause);
        result->events = result->events ? result->events : json_array();
    }
    g_hash_table_remove(run->runs->runs, run->job->attempt_id);
    deliver(run, result);
    run_free(run);
}

static void report(Run *run, JobResult *result)
{
    g_autoptr(GPtrArray) secrets = run_secrets(run);
    g_autofree char *message = result->message;
    result->message = message ? text_redact(message, secrets) : NULL;
    if (message)
        text_truncate(result->message, MAX_REASON_BYTES);
    g_autofree char *verdicts = g_steal_pointer(&result->log);
    g_string_append(run->log, verdicts ? verdicts : "");
    if (run->log->len > 0) {
        result->log = text_redact(run->log->str, secrets);
        result->events = result->events ? result->events : json_array();
    }
    if (run->maybe_sent && result->outcome != JOB_NOT_STARTED)
        result->state = record_to_state(run->record, secrets);
    run->reported = true;
    g_hash_table_remove(run->runs->runs, run->job->attempt_id);
    if (run->cleanup)
        hand_to_cleanup(run, result);
    else
        deliver(run, result);
}

void run_end(Run *run, JobResult *result)
{
    report(run, result);
    run_free(run);
}

static JobResult *unfinished(Run *run, JobOutcome outcome, const char *message)
{
    if (!run->maybe_sent)
        return job_result_new(run->job->attempt_id, outcome, message);
    record_note_unknown(run->record);
    g_autofree char *whole = g_strconcat(
        message, g_str_has_suffix(message, ".") ? " " : ". ",
        "RFS may still be at work on the stack; the next job there waits for it.", NULL);
    return job_result_new(run->job->attempt_id, outcome, whole);
}

void run_give_up(Run *run, JobOutcome outcome, const char *message)
{
    run_end(run, unfinished(run, outcome, message));
}

void run_fail(Run *run, const GError *error)
{
    JobResult *result = error_kind(error) == ERR_THROTTLED && !run->maybe_sent
                            ? job_result_throttled(run->job->attempt_id, error, timeout_of(run))
                            : unfinished(run, JOB_FAILED, error->message);
    result->no_region = error_kind(error) == ERR_NO_REGION && !run->maybe_sent && !run->cleanup;
    run_end(run, result);
}

void run_cancel(Run *run)
{
    if (run->held_result) {
        gint64 soon = deadline_in(HURRIED_CLEANUP_SECONDS);
        run->deadline = MIN(run->deadline, soon);
        return;
    }
    run->stopped = true;
    if (run->changing && run->cleanup)
        return;
    if (run->maybe_sent)
        report(run, unfinished(run, JOB_STOPPED, "Stopped waiting, as RFS cannot be interrupted."));
    else if (run->cleanup)
        report(run, unfinished(run, JOB_STOPPED, "Interrupted; nothing was changed."));
    else
        report(run, job_result_new(run->job->attempt_id, JOB_NOT_STARTED, NULL));
}

/* A run that has made a plan ends only where it would send, so that its clean-up finds that plan.
 */
void run_recall(Run *run)
{
    run->recalled = true;
    if (!run->maybe_sent && !run->cleanup && !run->held_result)
        run_cancel(run);
}
