#include "workers/executors/nomad/worker_api.h"

#include "support/list.h"
#include "support/lock.h"
#include "support/process.h"
#include "workers/executors/nomad/protocol.h"
#include "workers/executors/tofu/job_files.h"
#include "workers/executors/tofu/provider_source.h"
#include "workers/job_wire.h"

#include <string.h>

#define NOT_YET "the server has not picked this attempt up yet"

enum {
    COMMIT_WAIT_SECONDS = 30,
    COMMIT_POLL_MICROSECONDS = 100000
};

static char *token_for(const Desk *desk, const char *attempt_id)
{
    g_autofree char *purpose = g_strconcat("worker of ", attempt_id, NULL);
    g_autofree char *proof = vault_hash(desk->vault, purpose);
    return g_strconcat(attempt_id, ".", proof, NULL);
}

json_t *desk_ticket(const Desk *desk, const char *attempt_id)
{
    g_autofree char *token = token_for(desk, attempt_id);
    return json_pack("{ss ss* ss}", "url", desk->settings->server_url, "ca_file",
                     desk->settings->server_ca_file, "token", token);
}

static char *attempt_in(const Desk *desk, const char *token, GError **error)
{
    g_autofree char *id = g_strndup(token, strcspn(token, "."));
    g_autofree char *expected = token_for(desk, id);
    return secrets_equal(token, expected)
               ? g_steal_pointer(&id)
               : fail_null(error, ERR_UNAUTHENTICATED,
                           "this server did not make the worker's token; check nomad.server_url");
}

bool desk_knows_token(const Desk *desk, const char *token)
{
    g_autofree char *id = token ? attempt_in(desk, token, NULL) : NULL;
    return id && attempts_has_record(&desk->attempts, id);
}

static char *worker_in(const Desk *desk, const json_t *args)
{
    return vault_hash(desk->vault, json_text(args, WORKER_KEY_HEADER));
}

static bool check_worker(const Desk *desk, const json_t *record, const json_t *args, GError **error)
{
    g_autofree char *worker = worker_in(desk, args);
    if (!record)
        return fail(error, ERR_CONFLICT, "the attempt is over, or this worker never claimed it");
    return secrets_equal(worker, json_text_or(record, "worker", "")) ||
           fail(error, ERR_DENIED, "another worker has claimed this attempt");
}

/* Under the lock. */
static bool check_open(const Attempt *attempt, GError **error)
{
    return (attempt && !attempt->ended) || fail(error, ERR_CONFLICT, "the attempt is over");
}

/* The caller's attempt, whose lease this renews. */
static Attempt *admit(Desk *desk, const json_t *args, bool claiming, GError **error)
{
    g_autofree char *id = attempt_in(desk, json_text(args, WORKER_TOKEN_HEADER), error);
    if (!id)
        return NULL;
    HOLD(&desk->attempts.lock);
    if (g_hash_table_contains(desk->attempts.awaited, id))
        return fail_null(error, ERR_UNAVAILABLE, NOT_YET);
    Attempt *attempt = g_hash_table_lookup(desk->attempts.table, id);
    if (!check_open(attempt, error) ||
        ((attempt->record || !claiming) && !check_worker(desk, attempt->record, args, error)))
        return NULL;
    attempt->heard = g_get_monotonic_time();
    return attempt_ref(attempt);
}

static bool check_job(const Attempt *attempt, GError **error)
{
    return attempt->job || fail(error, ERR_CONFLICT, "the job cannot be rebuilt from the database");
}

static Bundle *template_of(const Desk *desk, const Job *job)
{
    Preparation preparation = {job->template, job->registry_template, .lock = job->provider_lock};
    return provider_source_choose(desk->tofu, &preparation);
}

static bool bind_worker(Desk *desk, Attempt *attempt, const json_t *args, GError **error)
{
    const Job *job = attempt->job;
    g_autofree char *worker = worker_in(desk, args);
    g_autofree char *prior = job_state_digest(job->state ? job->state : "");
    HOLD(&desk->attempts.lock);
    if (!check_open(attempt, error))
        return false;
    if (attempt->record)
        return check_worker(desk, attempt->record, args, error);
    json_t *record =
        json_pack("{ss ss si si sb ss* ss* ss* ss}", "worker", worker, "node",
                  json_text(args, "node"), "lease", desk->settings->lease, "stop_grace",
                  desk->tofu->stop_grace, "changes", job->mode == MODE_RUN, "stack_name",
                  job->stack_name, "account_id", job->target ? job->target->account_id : NULL,
                  "region", job->target ? job->target->region : NULL, "prior_state", prior);
    if (!attempts_save_record(&desk->attempts, attempt, record, error))
        return false;
    cluster_stop_watching(desk->attempts.cluster, attempt->id);
    return true;
}

/* The values that the job would see here. */
static json_t *passed_values(const TofuSettings *settings, bool member_owned)
{
    g_autoptr(GPtrArray) names =
        member_owned ? tofu_member_pass_env(settings) : g_ptr_array_ref(settings->pass_env);
    json_t *values = json_object();
    FOR_EACH (const char, name, names)
        json_put_text(values, name, g_getenv(name));
    return values;
}

json_t *desk_claim(Desk *desk, const json_t *args, GError **error)
{
    g_autoptr(Attempt) attempt = admit(desk, args, true, error);
    if (attempt && json_int(args, "protocol") != WORKER_PROTOCOL)
        return fail_null(error, ERR_INVALID,
                         "the worker and the server are of different versions; install Stackfan "
                         "%s on the node",
                         STACKFAN_VERSION);
    if (!attempt || !check_job(attempt, error) || !bind_worker(desk, attempt, args, error))
        return NULL;
    const Job *job = attempt->job;
    json_t *answer = json_pack("{so so so}", "job", job_to_wire(job, template_of(desk, job)),
                               "settings", tofu_settings_to_wire(desk->tofu), "env",
                               passed_values(desk->tofu, job->member_owned));
    json_put_text(answer, "cloud_ca_file", desk->cloud->settings->huawei.ca_file);
    /* Those on record, which the server will go by, though it may have new settings by now. */
    HOLD(&desk->attempts.lock);
    json_put_int(answer, "lease", json_int(attempt->record, "lease"));
    json_put_int(json_field(answer, "settings"), "stop_grace",
                 json_int(attempt->record, "stop_grace"));
    return answer;
}

json_t *desk_give_template(Desk *desk, const json_t *args, GError **error)
{
    g_autoptr(Attempt) attempt = admit(desk, args, false, error);
    return attempt && check_job(attempt, error)
               ? json_pack("{so}", "files", bundle_to_json(template_of(desk, attempt->job)))
               : NULL;
}

typedef struct {
    Desk *desk;
    const Attempt *attempt;
    int cancel_fd;
} KeyWait;

static bool needs_no_keys(void *data)
{
    const KeyWait *wait = data;
    HOLD(&wait->desk->attempts.lock);
    return wait->attempt->ended || process_cancelled(wait->cancel_fd);
}

static bool mark_started(Desk *desk, Attempt *attempt, GError **error)
{
    HOLD(&desk->attempts.lock);
    if (!check_open(attempt, error))
        return false;
    json_t *record = json_deep_copy(attempt->record);
    json_object_set_new(record, "started", json_true());
    return attempts_save_record(&desk->attempts, attempt, record, error);
}

json_t *desk_give_keys(Desk *desk, const json_t *args, int cancel_fd, GError **error)
{
    g_autoptr(Attempt) attempt = admit(desk, args, false, error);
    if (!attempt || !check_job(attempt, error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    g_autoptr(JobKeys) keys = job_keys_fetch(desk->cloud, attempt->job, needs_no_keys,
                                             &(KeyWait){desk, attempt, cancel_fd}, &problem);
    if (process_cancelled(cancel_fd))
        return fail_null(error, ERR_UNAVAILABLE, "the server is shutting down");
    if (keys)
        return mark_started(desk, attempt, error) ? job_keys_to_wire(keys) : NULL;
    /* It is the job that fails, and not the call. */
    json_t *answer = json_pack("{sb}", "throttled", error_kind(problem) == ERR_THROTTLED);
    json_put_text(answer, "failure", problem->message);
    return answer;
}

json_t *desk_renew(Desk *desk, const json_t *args, GError **error)
{
    g_autoptr(Attempt) attempt = admit(desk, args, false, error);
    if (!attempt)
        return NULL;
    const char *more = json_text(args, "log");
    gsize offset = (gsize)json_int(args, "log_offset");
    HOLD(&desk->attempts.lock);
    if (offset <= attempt->log->len && offset <= MAX_LOG_HEAD_BYTES)
        g_string_append(g_string_truncate(attempt->log, offset), more);
    return json_pack("{sb sI}", "stop", attempt->stopping, "log_length",
                     (json_int_t)attempt->log->len);
}

void late_result_clear(LateResult *late)
{
    g_clear_pointer(&late->result, job_result_free);
    json_decref(late->record);
}

/* The record of the caller's attempt, whether that is under way or lost. */
static json_t *admit_result(Desk *desk, const char *id, const json_t *args, GError **error)
{
    HOLD(&desk->attempts.lock);
    if (g_hash_table_contains(desk->attempts.awaited, id))
        return fail_null(error, ERR_UNAVAILABLE, NOT_YET);
    g_autoptr(json_t) record = attempts_read_record(&desk->attempts, id);
    if (!record && attempts_has_record(&desk->attempts, id))
        return fail_null(error, ERR_UNAVAILABLE, "the server cannot read its " ATTEMPTS_DIR "/%s",
                         id);
    if (!check_worker(desk, record, args, error))
        return NULL;
    Attempt *attempt = g_hash_table_lookup(desk->attempts.table, id);
    if (attempt)
        attempt->heard = g_get_monotonic_time();
    return g_steal_pointer(&record);
}

static JobResult *read_result(const char *text, const char *id, const json_t *record,
                              GError **error)
{
    g_autoptr(json_t) wire = job_wire_decode(text, "the result", error);
    g_autoptr(JobResult) result = wire ? job_result_from_wire(wire, id, error) : NULL;
    if (result && result->state && !record_may_have_acted(record))
        return fail_null(error, ERR_INVALID, "the result has a state, which this job cannot leave");
    return g_steal_pointer(&result);
}

/* Takes *result, unless it is late. */
static bool hand_to_engine(Desk *desk, const char *id, JobResult **result, int cancel_fd,
                           GError **error)
{
    Attempts *attempts = &desk->attempts;
    gint64 deadline = g_get_monotonic_time() + (gint64)COMMIT_WAIT_SECONDS * G_USEC_PER_SEC;
    HOLD(&attempts->lock);
    Attempt *attempt = g_hash_table_lookup(attempts->table, id);
    if (attempt && !attempt->lost)
        attempts_end(attempts, attempt, g_steal_pointer(result));
    while (g_hash_table_contains(attempts->table, id)) {
        gint64 now = g_get_monotonic_time();
        if (now > deadline || process_cancelled(cancel_fd))
            return fail(error, ERR_UNAVAILABLE, "the result is not stored yet");
        g_cond_wait_until(&attempts->released, &attempts->lock, now + COMMIT_POLL_MICROSECONDS);
    }
    return true;
}

json_t *desk_take_result(Desk *desk, const json_t *args, int cancel_fd, LateResult *late,
                         GError **error)
{
    g_autofree char *id = attempt_in(desk, json_text(args, WORKER_TOKEN_HEADER), error);
    g_autoptr(json_t) record = id ? admit_result(desk, id, args, error) : NULL;
    if (!record)
        return NULL;
    gint64 received = 0;
    g_autofree char *text = uploads_add(desk->uploads, id, args, &received);
    g_autoptr(JobResult) result = text ? read_result(text, id, record, error) : NULL;
    if (text && (!result || !hand_to_engine(desk, id, &result, cancel_fd, error)))
        return NULL;
    if (result && record_may_have_acted(record))
        *late = (LateResult){g_steal_pointer(&result), g_steal_pointer(&record)};
    return json_pack("{sI}", "received", (json_int_t)received);
}

void desk_close_late(Desk *desk, const LateResult *late)
{
    HOLD(&desk->attempts.lock);
    attempts_remove_record(&desk->attempts, late->result->attempt_id);
}
