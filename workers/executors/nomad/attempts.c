#include "workers/executors/nomad/attempts.h"

#include "support/files.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/executors/nomad/protocol.h"
#include "workers/runner/job_dir.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

Attempt *attempt_ref(Attempt *attempt)
{
    return g_atomic_rc_box_acquire(attempt);
}

static void attempt_clear(Attempt *attempt)
{
    g_free(attempt->id);
    g_clear_pointer(&attempt->job, job_free);
    json_decref(attempt->record);
    g_free(attempt->ticket_secret);
    g_string_free(attempt->log, TRUE);
}

void attempt_unref(Attempt *attempt)
{
    g_atomic_rc_box_release_full(attempt, (GDestroyNotify)attempt_clear);
}

void attempts_init(Attempts *attempts, const char *directory, Cluster *cluster)
{
    *attempts = (Attempts){g_strdup(directory), cluster,
                           .table = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                          (GDestroyNotify)attempt_unref),
                           .awaited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_mutex_init(&attempts->lock);
    g_cond_init(&attempts->released);
}

void attempts_clear(Attempts *attempts)
{
    g_hash_table_unref(attempts->table);
    g_hash_table_unref(attempts->awaited);
    g_cond_clear(&attempts->released);
    g_mutex_clear(&attempts->lock);
    g_free(attempts->directory);
}

Attempt *attempts_add(Attempts *attempts, const char *id, Job *job, ResultSink sink)
{
    Attempt *attempt = g_atomic_rc_box_new(Attempt);
    *attempt = (Attempt){g_strdup(id),
                         job,
                         sink,
                         attempts_read_record(attempts, id),
                         .heard = g_get_monotonic_time(),
                         .log = g_string_new(NULL)};
    g_hash_table_remove(attempts->awaited, id);
    g_hash_table_replace(attempts->table, attempt->id, attempt);
    return attempt;
}

void attempts_end(Attempts *attempts, Attempt *attempt, JobResult *result)
{
    if (attempt->ended || attempts->detached) {
        job_result_free(result);
        return;
    }
    attempt->ended = true;
    cluster_stop_watching(attempts->cluster, attempt->id);
    attempt->sink.deliver(attempt->sink.receiver, result);
}

void attempts_release(Attempts *attempts, const char *id)
{
    const Attempt *attempt = g_hash_table_lookup(attempts->table, id);
    if (!attempt)
        return;
    cluster_forget(attempts->cluster, id, !attempt->lost);
    if (!attempt->lost)
        attempts_remove_record(attempts, id);
    g_hash_table_remove(attempts->table, id);
    g_cond_broadcast(&attempts->released);
}

static gint64 silent_seconds(const Attempt *attempt)
{
    return (g_get_monotonic_time() - attempt->heard) / G_USEC_PER_SEC;
}

bool record_may_have_acted(const json_t *record)
{
    return json_flag(record, "started") && json_flag(record, "changes");
}

/* After this many seconds, a cut-off worker has interrupted tofu, and the grace period is over. */
static gint64 longest_silence(const json_t *record)
{
    gint64 lease = json_int(record, "lease");
    return record_may_have_acted(record)
               ? lease + 2 * lease / CALLS_PER_LEASE + 1 + json_int(record, "stop_grace")
               : lease;
}

static JobResult *result_of_silence(const Attempt *attempt)
{
    const json_t *record = attempt->record;
    if (!json_flag(record, "started"))
        return job_result_new(attempt->id, JOB_NOT_STARTED, NULL);
    g_autofree char *message =
        g_strdup_printf("The Nomad node %s went silent %s", json_text(record, "node"),
                        record_may_have_acted(record)
                            ? "while the job ran. Once it is back, its next worker delivers what "
                              "the job left; so does 'stackfan worker DIRECTORY' there."
                            : "during the plan; nothing was changed.");
    JobResult *result =
        job_result_new(attempt->id, record_may_have_acted(record) ? JOB_LOST : JOB_FAILED, message);
    result->log = attempt->log->len ? g_strdup(attempt->log->str) : NULL;
    result->events = json_array();
    return result;
}

void attempts_expire(Attempts *attempts)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, attempts->table);
    for (gpointer value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        Attempt *attempt = value;
        if (!attempt->record || attempt->ended ||
            silent_seconds(attempt) < longest_silence(attempt->record))
            continue;
        attempt->lost = record_may_have_acted(attempt->record);
        attempts_end(attempts, attempt, result_of_silence(attempt));
    }
}

char *attempt_describe_silence(const Attempt *attempt)
{
    if (!record_may_have_acted(attempt->record) || attempt->ended ||
        silent_seconds(attempt) < json_int(attempt->record, "lease"))
        return NULL;
    g_autofree char *limit = text_duration(longest_silence(attempt->record));
    return g_strdup_printf("A worker on the Nomad node %s has gone silent. Its job counts as lost "
                           "after %s of that, when tofu must have stopped.",
                           json_text(attempt->record, "node"), limit);
}

bool attempts_save_record(Attempts *attempts, Attempt *attempt, json_t *record, GError **error)
{
    g_autofree char *text = json_encode(record, 0);
    if (!files_make_dir(attempts->directory, error) ||
        !files_write_durably(attempts->directory, attempt->id, text, error)) {
        json_decref(record);
        return false;
    }
    json_decref(attempt->record);
    attempt->record = record;
    return true;
}

bool attempts_has_record(const Attempts *attempts, const char *id)
{
    return files_exist(attempts->directory, id);
}

json_t *attempts_read_record(const Attempts *attempts, const char *id)
{
    return job_dir_read_json(attempts->directory, id);
}

void attempts_remove_record(const Attempts *attempts, const char *id)
{
    g_autofree char *path = path_join(attempts->directory, id);
    unlink(path);
}

void attempts_sweep(Attempts *attempts, const GPtrArray *live)
{
    FOR_EACH (const char, id, live)
        g_hash_table_add(attempts->awaited, g_strdup(id));
    g_autoptr(GPtrArray) names = files_list(attempts->directory, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *id = names->pdata[i];
        g_autofree char *path = path_join(attempts->directory, id);
        g_autoptr(json_t) record = attempts_read_record(attempts, id);
        struct stat info;
        bool expired = stat(path, &info) == 0 &&
                       time(NULL) - info.st_mtime > (time_t)MAX_LATE_STATE_DAYS * 24 * 3600;
        if (!g_hash_table_contains(attempts->awaited, id) &&
            (expired || (record && !record_may_have_acted(record))))
            unlink(path);
    }
}
