#include "workers/executors/rfs/deploy.h"

#include "support/list.h"
#include "workers/executors/rfs/cleanup.h"
#include "workers/executors/rfs/inputs.h"
#include "workers/executors/rfs/items.h"
#include "workers/executors/rfs/outcome.h"
#include "workers/executors/rfs/planning.h"
#include "workers/executors/rfs/record.h"
#include "workers/executors/rfs/stack.h"

#include <string.h>

#define PLAN_HAS_EXPIRED "RF.10012545"

/* Counts of polls of a stack that does not yet show a request that RFS has accepted. */
enum {
    LOOKS_BEFORE_QUEUE_NOTICE = 4,
    LOOKS_BEFORE_SAME_FAILURE = 4,
};

static void look(Run *run);

static void take_sending(Run *run, const HuaweiReply *reply)
{
    run->waiting_since = g_get_monotonic_time();
    run->accepted = !reply->error;
    run->unanswered |= reply->unsure;
    run->maybe_sent = run->accepted || run->unanswered;
    g_clear_error(&run->refusal);
    if (!reply->error) {
        string_replace(&run->deployment_id, json_text(reply->body, "deployment_id"));
        run_wait(run, look);
        return;
    }
    run->refusal = g_error_copy(reply->error);
    run_log(run, "%s", reply->error->message);
    if (run->maybe_sent || run_may_have_raced(reply) ||
        (run->cleanup && run_error_is_transient(reply->error)))
        run_wait(run, look);
    else
        run_fail(run, reply->error);
}

static bool compose(const Run *run, const char *plan_path, RunCall *call, GError **error)
{
    const char *stack_id = json_text(run->stack, "stack_id");
    if (run->job->kind == JOB_DESTROY) {
        *call = (RunCall){"DELETE", "", .query = json_pack("{ss*}", "stack_id", stack_id)};
        return true;
    }
    if (run->job->plan) {
        *call = (RunCall){"POST", plan_path, .body = json_pack("{ss*}", "stack_id", stack_id)};
        return true;
    }
    json_t *inputs = rfs_inputs(run->job, error);
    if (!inputs)
        return false;
    json_put_text(inputs, "stack_id", stack_id);
    *call = run->stack ? (RunCall){"POST", "/deployments", .body = inputs}
                       : (RunCall){"POST", .body = stack_creation(run, inputs)};
    return true;
}

/* The stamp includes the status, since RFS's whole-second times can be equal for two changes. */
static char *stamp_of(const Run *run)
{
    return g_strconcat(json_text_or(run->stack, "update_time", ""), json_text(run->stack, "status"),
                       NULL);
}

static void send_request(Run *run)
{
    if (run->recalled && !run->maybe_sent) {
        run_end(run, job_result_new(run->job->attempt_id, JOB_NOT_STARTED, NULL));
        return;
    }
    const GError *refusal = run->refusal;
    bool hopeless =
        refusal && (run->sendings >= run->runs->cloud->settings->huawei.connection.attempts ||
                    !(run_error_is_transient(refusal) || error_kind(refusal) == ERR_CONFLICT));
    g_autoptr(GError) error = NULL;
    g_autofree char *plan_path = execution_plan_path(run->job, "");
    RunCall call;
    if (hopeless || !compose(run, plan_path, &call, &error)) {
        run_fail(run, hopeless ? refusal : error);
        return;
    }
    const char *verb = run->stack ? "Deploying" : "Creating";
    run_log(run, "%s the RFS stack %s.", run->job->kind == JOB_DESTROY ? "Deleting" : verb,
            run->job->stack_name);
    g_free(run->stamp_before);
    run->stamp_before = stamp_of(run);
    run->sendings++;
    run->maybe_sent = true;
    run_call(run, call, take_sending);
}

/* Whether the stack's final status is the outcome of this job. */
static bool shows_outcome(const Run *run)
{
    if (run->job->kind != JOB_DESTROY)
        return run->stack && !stack_has_status(run, "CREATION_COMPLETE") &&
               (rfs_inputs_are_from(run->stack, run->job) || (run->accepted && run->seen_working));
    g_autofree char *stamp = stamp_of(run);
    bool touched = run->sendings > 0 && !g_str_equal(run->stamp_before, stamp);
    return stack_has_status(run, "DELETION_FAILED") && run->maybe_sent &&
           (run->seen_working || touched || run->unchanged_looks >= LOOKS_BEFORE_SAME_FAILURE);
}

static void end_deleted(Run *run)
{
    run->maybe_sent = true;
    g_autofree char *summary = g_strdup_printf(
        "0 added, 0 changed, %zu destroyed", json_array_size(json_field(run->record, "resources")));
    bool ours = run->sendings > 0 || run->reattached;
    record_note_deleted(run->record);
    run_log(run, "The RFS stack %s is gone.", run->job->stack_name);
    run_end(run, job_result_new(run->job->attempt_id, JOB_SUCCEEDED,
                                ours ? summary : "the RFS stack was already gone"));
}

static void lapse(Run *run, const char *reason)
{
    run->maybe_sent = false;
    g_autofree char *message = g_strdup_printf("The plan no longer holds: %s.", reason);
    run_end(run, job_result_new(run->job->attempt_id, JOB_LAPSED, message));
}

static void check_items(Run *run, const json_t *items)
{
    g_autoptr(GBytes) digest = items_digest(items);
    if (!items) {
        /* The plan is already applied: an earlier request arrived, and its deployment is over. */
        run->accepted = run->seen_working = true;
        look(run);
    } else if (!g_bytes_equal(digest, run->job->plan)) {
        lapse(run, "RFS now plans other changes than in the preview");
    } else if (run->refusal && strstr(run->refusal->message, PLAN_HAS_EXPIRED)) {
        lapse(run, "the stack was deployed from elsewhere meanwhile");
    } else {
        send_request(run);
    }
}

static void check_resources(Run *run, const json_t *resources)
{
    g_autoptr(GBytes) digest = items_digest_resources(resources);
    bool holds = g_bytes_equal(digest, run->job->plan);
    if (holds && run->stack)
        send_request(run);
    else if (holds)
        end_deleted(run);
    else if (run->maybe_sent && stack_has_status(run, "DELETION_FAILED"))
        outcome_collect(run); /* this job's failed deletion changed the resources */
    else
        lapse(run, "the stack's resources have changed since the preview");
}

static void decide(Run *run)
{
    const Job *job = run->job;
    if (stack_is_busy(run)) {
        run->seen_working |= run->job->kind == JOB_DESTROY
                                 ? stack_has_status(run, "DELETION_IN_PROGRESS")
                                 : run->accepted;
        g_clear_error(&run->refusal);
        run_wait(run, look);
    } else if (!run->stack && job->kind == JOB_DESTROY) {
        if (job->plan && !run->maybe_sent)
            check_resources(run, NULL);
        else
            end_deleted(run);
    } else if (shows_outcome(run)) {
        run->maybe_sent = true;
        outcome_collect(run);
    } else if (run->accepted) {
        /* RFS may queue a request for hours, so only the job's timeout ends this wait. */
        if (++run->unchanged_looks == LOOKS_BEFORE_QUEUE_NOTICE)
            run_log(run, "RFS has accepted the request, but has not yet begun. Waiting.");
        run_wait(run, look);
    } else if (job->plan && job->kind == JOB_DESTROY) {
        planning_list_resources(run, look, check_resources);
    } else if (job->plan) {
        planning_advance(run, look, check_items);
    } else if (run->reattached) {
        run_end(run, job_result_new(run->job->attempt_id, JOB_NOT_STARTED, NULL));
    } else {
        send_request(run);
    }
}

static void take_poll(Run *run, const HuaweiReply *reply)
{
    if (stack_read_look(run, reply, look))
        decide(run);
}

static void look(Run *run)
{
    run_call(run, (RunCall){.path = "/metadata"}, take_poll);
}

void deploy_begin(Run *run)
{
    const Job *job = run->job;
    run->cleanup = job->plan && job->kind == JOB_APPLY && run->reattached ? cleanup_begin : NULL;
    /* An instance that never reached RFS can be deleted without keys. */
    g_autoptr(GBytes) nothing = items_digest_resources(NULL);
    if (job->kind != JOB_DESTROY || json_flag(run->record, "exists"))
        look(run);
    else if (job->plan && !g_bytes_equal(job->plan, nothing))
        lapse(run, "the stack is gone");
    else
        run_end(run, job_result_new(job->attempt_id, JOB_SUCCEEDED, "nothing to destroy"));
}
