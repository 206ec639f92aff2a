#include "workers/job.h"

bool job_is_guests(const Job *job)
{
    return job->target && job->target->use == KEYS_FOR_GUEST;
}

bool job_is_restricted(const Job *job)
{
    return job->member_owned || job_is_guests(job);
}

void job_free(Job *job)
{
    g_free(job->attempt_id);
    g_free(job->stack_name);
    g_clear_pointer(&job->target, key_request_free);
    json_decref(job->only);
    json_decref(job->replace);
    g_clear_pointer(&job->registry_template, bundle_unref);
    g_clear_pointer(&job->template, bundle_unref);
    g_free(job->provider_lock);
    g_free(job->engine);
    g_free(job->engine_version);
    g_free(job->place);
    g_free(job->variables);
    g_clear_pointer(&job->secrets, g_ptr_array_unref);
    g_free(job->state);
    g_free(job->state_lock);
    g_bytes_unref(job->plan);
    json_decref(job->hooks);
    json_decref(job->encrypted);
    g_free(job);
}

JobResult *job_result_new(const char *attempt_id, JobOutcome outcome, const char *message)
{
    JobResult *result = g_new(JobResult, 1);
    *result = (JobResult){g_strdup(attempt_id), outcome, .message = g_strdup(message)};
    return result;
}

JobResult *job_result_throttled(const char *attempt_id, const GError *error, int timeout)
{
    JobResult *result = job_result_new(attempt_id, JOB_NOT_STARTED, error->message);
    result->patience = timeout;
    return result;
}

void job_result_free(JobResult *result)
{
    g_free(result->attempt_id);
    g_free(result->message);
    g_clear_pointer(&result->state, tfstate_free);
    g_free(result->log);
    json_decref(result->events);
    json_decref(result->changes);
    json_decref(result->items);
    json_decref(result->warnings);
    g_bytes_unref(result->plan);
    g_free(result);
}
