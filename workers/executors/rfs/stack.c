#include "workers/executors/rfs/stack.h"

#include <string.h>

bool stack_has_status(const Run *run, const char *status)
{
    return g_strcmp0(json_text(run->stack, "status"), status) == 0;
}

bool stack_is_busy(const Run *run)
{
    return g_str_has_suffix(json_text_or(run->stack, "status", ""), "_IN_PROGRESS");
}

bool stack_plans_read_only(const Run *run)
{
    return run->job->mode != MODE_RUN && run->runs->cloud->settings->credentials.plan_agency;
}

char *stack_scratch_name(const Job *job)
{
    return g_strconcat("stackfan-preview-", job->attempt_id, NULL);
}

/* RFS finds a trust agency only by its URN. A home that uses STS has trust agencies. */
static json_t *agency_entry(const Run *run, const char *agency)
{
    bool is_urn = strchr(agency, ':') != NULL;
    if (!is_urn && !run->runs->cloud->settings->credentials.through_sts)
        return json_pack("{ss ss}", "provider_name", "huaweicloud", "agency_name", agency);
    g_autoptr(GString) urn = g_string_new(is_urn ? "" : "iam::*:agency:");
    g_string_append(urn, agency);
    g_string_replace(urn, "*", run->job->target->account_id, 1);
    return json_pack("{ss ss}", "provider_name", "huaweicloud", "agency_urn", urn->str);
}

json_t *stack_creation(const Run *run, json_t *inputs)
{
    /* A member's set may not use the operator's agency, which no target has granted to it.
       Without an agency, RFS plans with the job's keys. */
    const char *agency =
        run->job->member_owned || stack_plans_read_only(run) ? NULL : run->runs->settings->agency;
    json_put_text(inputs, "stack_name", run->stack_name);
    json_put_text(inputs, "description",
                  "Managed by Stackfan. Change it only through its stack set.");
    if (agency)
        json_object_set_new(inputs, "agencies", json_pack("[o]", agency_entry(run, agency)));
    return inputs;
}

/* Refuses keys for another project, where the stack would be absent and so seem deleted. */
static bool check_project(Run *run, GError **error)
{
    const char *project = json_text(run->credentials->env, HW_PROJECT_ID);
    const char *recorded = json_text(run->record, "project_id");
    if (recorded && !g_str_equal(recorded, project))
        return fail(error, ERR_INVALID,
                    "the stack is in the project %s, but the credentials are for %s", recorded,
                    project);
    json_put_text(run->record, "project_id", project);
    return true;
}

bool stack_read_look(Run *run, const HuaweiReply *reply, RunStep again)
{
    bool absent = run_found_nothing(reply);
    g_autoptr(GError) error = reply->error && !absent ? g_error_copy(reply->error) : NULL;
    if (!error && !absent && !json_text(reply->body, "status"))
        error_set(&error, ERR_UNAVAILABLE, "RFS did not say what the stack's status is");
    if (error && (run->maybe_sent || run->cleanup) &&
        (run_error_is_transient(error) || run_keys_may_return(run, reply))) {
        run_wait(run, again);
        return false;
    }
    if (error || !check_project(run, &error)) {
        run_fail(run, error);
        return false;
    }
    json_decref(run->stack);
    run->stack = json_incref(reply->body);
    json_put_text(run->record, "stack_id", json_text(run->stack, "stack_id"));
    return true;
}

char *execution_plan_path(const Job *job, const char *rest)
{
    return g_strconcat("/execution-plans/" PLAN_PREFIX, job->attempt_id, rest, NULL);
}
