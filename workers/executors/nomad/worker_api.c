#include "workers/executors/nomad/worker_api.h"

#include "support/list.h"
#include "support/lock.h"
#include "support/process.h"
#include "support/text.h"
#include "workers/executors/nomad/protocol.h"
#include "workers/executors/tofu/job_files.h"
#include "workers/executors/tofu/provider_source.h"
#include "workers/job_wire.h"

#include <string.h>

#define NOT_YET "the server has not picked this attempt up yet"
#define NOT_OURS "this server did not make the worker's token; check nomad.server_url"

enum {
    SECRET_LENGTH = 24,
    COMMIT_WAIT_SECONDS = 30,
    COMMIT_POLL_MICROSECONDS = 100000
};

static char *token_for(const WorkerApi *worker_api, const char *attempt_id, const char *secret)
{
    g_autofree char *purpose = g_strconcat("worker of ", attempt_id, NULL);
    g_autofree char *proof = vault_hash(worker_api->vault, purpose);
    return g_strjoin(".", attempt_id, proof, secret, NULL);
}

/* The token's third part, or NULL. */
static const char *secret_in(const char *token)
{
    const char *last = strrchr(token, '.');
    return last != strchr(token, '.') ? last + 1 : NULL;
}

char *worker_api_new_secret(void)
{
    return random_text("0123456789abcdef", SECRET_LENGTH);
}

json_t *worker_api_ticket(const WorkerApi *worker_api, const char *attempt_id, const char *secret)
{
    g_autofree char *token = token_for(worker_api, attempt_id, secret);
    return json_pack("{ss ss* ss}", "url", worker_api->settings->server_url, "ca_file",
                     worker_api->settings->server_ca_file, "token", token);
}

static char *attempt_in(const WorkerApi *worker_api, const char *token, GError **error)
{
    g_autofree char *id = g_strndup(token, strcspn(token, "."));
    g_autofree char *expected = token_for(worker_api, id, secret_in(token));
    return secrets_equal(token, expected) ? g_steal_pointer(&id)
                                          : fail_null(error, ERR_UNAUTHENTICATED, NOT_OURS);
}

bool worker_api_knows_token(const WorkerApi *worker_api, const char *token)
{
    g_autofree char *id = token ? attempt_in(worker_api, token, NULL) : NULL;
    return id && attempts_has_record(&worker_api->attempts, id);
}

static char *worker_in(const WorkerApi *worker_api, const json_t *args)
{
    return vault_hash(worker_api->vault, json_text(args, WORKER_KEY_HEADER));
}

static bool check_worker(const WorkerApi *worker_api, const json_t *record, const json_t *args,
                         GError **error)
{
    g_autofree char *worker = worker_in(worker_api, args);
    if (!record)
        return fail(error, ERR_CONFLICT, "the attempt is over, or this worker never claimed it");
    return secrets_equal(worker, json_text_or(record, "worker", "")) ||
           fail(error, ERR_DENIED, "another worker has claimed this attempt");
}

/* The caller must hold the lock. */
static bool check_open(const Attempt *attempt, GError **error)
{
    return (attempt && !attempt->ended) || fail(error, ERR_CONFLICT, "the attempt is over");
}

static bool check_ticket(const Attempt *attempt, const json_t *args, GError **error)
{
    const char *secret = secret_in(json_text(args, WORKER_TOKEN_HEADER));
    return !attempt->ticket_secret || secrets_equal(text_or(secret, ""), attempt->ticket_secret) ||
           fail(error, ERR_UNAUTHENTICATED, NOT_OURS);
}

/* Authenticates the calling worker, renews its lease, and returns a reference to its attempt. */
static Attempt *admit(WorkerApi *worker_api, const json_t *args, bool claiming, GError **error)
{
    g_autofree char *id = attempt_in(worker_api, json_text(args, WORKER_TOKEN_HEADER), error);
    if (!id)
        return NULL;
    LOCK_BLOCK(&worker_api->attempts.lock);
    if (g_hash_table_contains(worker_api->attempts.awaited, id))
        return fail_null(error, ERR_UNAVAILABLE, NOT_YET);
    Attempt *attempt = g_hash_table_lookup(worker_api->attempts.table, id);
    if (!check_open(attempt, error) || !check_ticket(attempt, args, error) ||
        ((attempt->record || !claiming) && !check_worker(worker_api, attempt->record, args, error)))
        return NULL;
    attempt->heard = g_get_monotonic_time();
    return attempt_ref(attempt);
}

static bool check_job(const Attempt *attempt, GError **error)
{
    return attempt->job || fail(error, ERR_CONFLICT, "the job cannot be rebuilt from the database");
}

static Bundle *template_of(const WorkerApi *worker_api, const Job *job)
{
    Preparation preparation = {job->template, job->registry_template, .lock = job->provider_lock};
    return provider_source_choose(worker_api->tofu, &preparation);
}

static bool bind_worker(WorkerApi *worker_api, Attempt *attempt, const json_t *args, GError **error)
{
    const Job *job = attempt->job;
    g_autofree char *worker = worker_in(worker_api, args);
    g_autofree char *prior = job_state_digest(job->state ? job->state : "");
    LOCK_BLOCK(&worker_api->attempts.lock);
    if (!check_open(attempt, error))
        return false;
    if (attempt->record)
        return check_worker(worker_api, attempt->record, args, error);
    json_t *record =
        json_pack("{ss ss si si sb ss* ss* ss* ss}", "worker", worker, "node",
                  json_text(args, "node"), "lease", worker_api->settings->lease, "stop_grace",
                  worker_api->tofu->stop_grace, "changes", job->mode == MODE_RUN, "stack_name",
                  job->stack_name, "account_id", job->target ? job->target->account_id : NULL,
                  "region", job->target ? job->target->region : NULL, "prior_state", prior);
    if (!attempts_save_record(&worker_api->attempts, attempt, record, error))
        return false;
    cluster_stop_watching(worker_api->attempts.cluster, attempt->id);
    return true;
}

/* Returns the pass_env variables that the job would see if it ran on the server. */
static json_t *passed_values(const TofuSettings *settings, bool is_restricted)
{
    g_autoptr(GPtrArray) names =
        is_restricted ? tofu_member_pass_env(settings) : g_ptr_array_ref(settings->pass_env);
    json_t *values = json_object();
    FOR_EACH (const char, name, names)
        json_put_text(values, name, g_getenv(name));
    return values;
}

json_t *worker_api_claim(WorkerApi *worker_api, const json_t *args, GError **error)
{
    g_autoptr(Attempt) attempt = admit(worker_api, args, true, error);
    if (attempt && json_int(args, "protocol") != WORKER_PROTOCOL)
        return fail_null(error, ERR_INVALID,
                         "the worker and the server are of different versions; install Stackfan "
                         "%s on the node",
                         STACKFAN_VERSION);
    if (!attempt || !check_job(attempt, error) || !bind_worker(worker_api, attempt, args, error))
        return NULL;
    const Job *job = attempt->job;
    json_t *answer = json_pack("{so so so}", "job", job_to_wire(job, template_of(worker_api, job)),
                               "settings", tofu_settings_to_wire(worker_api->tofu), "env",
                               passed_values(worker_api->tofu, job_is_restricted(job)));
    json_put_text(answer, "cloud_ca_file", cloud_settings_job_ca_file(worker_api->cloud->settings));
    /* The worker gets the recorded limits, which the server enforces even if settings changed. */
    LOCK_BLOCK(&worker_api->attempts.lock);
    json_put_int(answer, "lease", json_int(attempt->record, "lease"));
    json_put_int(json_field(answer, "settings"), "stop_grace",
                 json_int(attempt->record, "stop_grace"));
    return answer;
}

json_t *worker_api_give_template(WorkerApi *worker_api, const json_t *args, GError **error)
{
    g_autoptr(Attempt) attempt = admit(worker_api, args, false, error);
    return attempt && check_job(attempt, error)
               ? json_pack("{so}", "files", bundle_to_json(template_of(worker_api, attempt->job)))
               : NULL;
}

typedef struct {
    WorkerApi *worker_api;
    const Attempt *attempt;
    int cancel_fd;
} KeyWait;

static bool needs_no_keys(void *data)
{
    const KeyWait *wait = data;
    LOCK_BLOCK(&wait->worker_api->attempts.lock);
    return wait->attempt->ended || process_cancelled(wait->cancel_fd);
}

static bool has_had_keys(WorkerApi *worker_api, const Attempt *attempt)
{
    LOCK_BLOCK(&worker_api->attempts.lock);
    return json_flag(attempt->record, "started");
}

static bool mark_started(WorkerApi *worker_api, Attempt *attempt, json_t **grant, GError **error)
{
    LOCK_BLOCK(&worker_api->attempts.lock);
    if (!check_open(attempt, error))
        return false;
    json_t *record = json_deep_copy(attempt->record);
    json_object_set_new(record, "started", json_true());
    if (!attempts_save_record(&worker_api->attempts, attempt, record, error))
        return false;
    *grant = json_pack("{ss ss* ss* ss*}", "attempt_id", attempt->id, "node",
                       json_text(attempt->record, "node"), "account_id",
                       json_text(attempt->record, "account_id"), "region",
                       json_text(attempt->record, "region"));
    return true;
}

/* The record holds this, and not the worker's result, so that no worker can claim it. */
static bool mark_no_region(WorkerApi *worker_api, Attempt *attempt, bool no_region, GError **error)
{
    LOCK_BLOCK(&worker_api->attempts.lock);
    if (attempt->ended || json_flag(attempt->record, "no_region") == no_region)
        return true;
    json_t *record = json_deep_copy(attempt->record);
    json_object_set_new(record, "no_region", json_boolean(no_region));
    return attempts_save_record(&worker_api->attempts, attempt, record, error);
}

json_t *worker_api_give_keys(WorkerApi *worker_api, const json_t *args, int cancel_fd,
                             json_t **grant, GError **error)
{
    g_autoptr(Attempt) attempt = admit(worker_api, args, false, error);
    if (!attempt || !check_job(attempt, error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    KeyWait wait = {worker_api, attempt, cancel_fd};
    g_autoptr(JobKeys) keys =
        has_had_keys(worker_api, attempt)
            ? job_keys_renew(worker_api->cloud, attempt->job, needs_no_keys, &wait, &problem)
            : job_keys_fetch(worker_api->cloud, attempt->job, needs_no_keys, &wait, &problem);
    if (process_cancelled(cancel_fd))
        return fail_null(error, ERR_UNAVAILABLE, "the server is shutting down");
    if (keys)
        return mark_started(worker_api, attempt, grant, error) ? job_keys_to_wire(keys) : NULL;
    if (!mark_no_region(worker_api, attempt, error_kind(problem) == ERR_NO_REGION, error))
        return NULL;
    /* A failure to get keys fails the job, so the call itself succeeds and reports it. */
    json_t *answer = json_pack("{sb}", "throttled", error_kind(problem) == ERR_THROTTLED);
    json_put_text(answer, "failure", problem->message);
    return answer;
}

json_t *worker_api_renew(WorkerApi *worker_api, const json_t *args, GError **error)
{
    g_autoptr(Attempt) attempt = admit(worker_api, args, false, error);
    if (!attempt)
        return NULL;
    const char *more = json_text(args, "log");
    gsize offset = (gsize)json_int(args, "log_offset");
    LOCK_BLOCK(&worker_api->attempts.lock);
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

/* Authenticates the calling worker, and returns the record of its running or lost attempt. */
static json_t *admit_result(WorkerApi *worker_api, const char *id, const json_t *args,
                            GError **error)
{
    LOCK_BLOCK(&worker_api->attempts.lock);
    if (g_hash_table_contains(worker_api->attempts.awaited, id))
        return fail_null(error, ERR_UNAVAILABLE, NOT_YET);
    g_autoptr(json_t) record = attempts_read_record(&worker_api->attempts, id);
    if (!record && attempts_has_record(&worker_api->attempts, id))
        return fail_null(error, ERR_UNAVAILABLE, "the server cannot read its " ATTEMPTS_DIR "/%s",
                         id);
    if (!check_worker(worker_api, record, args, error))
        return NULL;
    Attempt *attempt = g_hash_table_lookup(worker_api->attempts.table, id);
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
    if (result)
        result->no_region = result->outcome == JOB_FAILED && json_flag(record, "no_region") &&
                            !json_flag(record, "started");
    return g_steal_pointer(&result);
}

/* Delivers *result and waits for its commit. Takes ownership of *result unless it is late. */
static bool hand_to_engine(WorkerApi *worker_api, const char *id, JobResult **result, int cancel_fd,
                           GError **error)
{
    Attempts *attempts = &worker_api->attempts;
    gint64 deadline = g_get_monotonic_time() + (gint64)COMMIT_WAIT_SECONDS * G_USEC_PER_SEC;
    LOCK_BLOCK(&attempts->lock);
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

json_t *worker_api_take_result(WorkerApi *worker_api, const json_t *args, int cancel_fd,
                               LateResult *late, GError **error)
{
    g_autofree char *id = attempt_in(worker_api, json_text(args, WORKER_TOKEN_HEADER), error);
    g_autoptr(json_t) record = id ? admit_result(worker_api, id, args, error) : NULL;
    if (!record)
        return NULL;
    gint64 received = 0;
    g_autofree char *text = uploads_add(worker_api->uploads, id, args, &received);
    g_autoptr(JobResult) result = text ? read_result(text, id, record, error) : NULL;
    if (text && (!result || !hand_to_engine(worker_api, id, &result, cancel_fd, error)))
        return NULL;
    if (result && record_may_have_acted(record))
        *late = (LateResult){g_steal_pointer(&result), g_steal_pointer(&record)};
    return json_pack("{sI}", "received", (json_int_t)received);
}

void worker_api_close_late(WorkerApi *worker_api, const LateResult *late)
{
    LOCK_BLOCK(&worker_api->attempts.lock);
    attempts_remove_record(&worker_api->attempts, late->result->attempt_id);
}
