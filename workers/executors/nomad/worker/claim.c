#include "workers/executors/nomad/worker/claim.h"

#include "support/list.h"
#include "workers/executors/tofu/executor.h"
#include "workers/runner/job_dir.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define CLAIMS_DIR "claims"

static Claim *claim_new(const char *node_directory, const char *attempt_id)
{
    Claim claim = {g_strdup(node_directory), g_strdup(attempt_id),
                   path_join(node_directory, CLAIMS_DIR, attempt_id), -1, NULL};
    return g_memdup2(&claim, sizeof claim);
}

void claim_free(Claim *claim)
{
    fd_close(&claim->lock);
    json_decref(claim->terms);
    g_free(claim->node_directory);
    g_free(claim->attempt_id);
    g_free(claim->path);
    g_free(claim);
}

Claim *claim_record(const char *node_directory, const char *attempt_id, json_t *terms,
                    GError **error)
{
    g_autoptr(Claim) claim = claim_new(node_directory, attempt_id);
    claim->terms = json_incref(terms);
    g_autofree char *directory = g_path_get_dirname(claim->path);
    if (!files_make_dir(directory, error))
        return NULL;
    /* The file is locked before it is renamed, so that no other worker takes it for abandoned. */
    g_autofree char *draft = g_strconcat(claim->path, ".draft", NULL);
    g_autofree char *text = json_encode(terms, 0);
    claim->lock = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool written = (claim->lock >= 0 && flock(claim->lock, LOCK_EX) == 0 &&
                    files_write_all(claim->lock, text, strlen(text))) ||
                   fail_errno(error, "write", draft);
    if (written && files_publish(draft, claim->path, error))
        return g_steal_pointer(&claim);
    unlink(draft);
    return NULL;
}

Claim *claim_take_over(const char *node_directory, const char *attempt_id)
{
    g_autoptr(Claim) claim = claim_new(node_directory, attempt_id);
    claim->lock = open(claim->path, O_RDONLY | O_CLOEXEC);
    if (claim->lock >= 0 && flock(claim->lock, LOCK_EX | LOCK_NB) == 0)
        claim->terms = json_load_file(claim->path, 0, NULL);
    return claim->terms ? g_steal_pointer(&claim) : NULL;
}

GPtrArray *claim_list(const char *node_directory)
{
    g_autofree char *directory = path_join(node_directory, CLAIMS_DIR);
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    GPtrArray *ids = strings_new();
    for (guint i = 0; names && i < names->len; i++)
        if (g_uuid_string_is_valid(names->pdata[i]))
            strings_add(ids, names->pdata[i]);
    return ids;
}

bool claim_is_settled(const Claim *claim)
{
    return !g_file_test(claim->path, G_FILE_TEST_EXISTS);
}

void claim_settle(const Claim *claim)
{
    /* The claim goes first, or another worker could read a wrong result from half-removed files. */
    unlink(claim->path);
    g_autofree char *job = path_join(claim->node_directory, JOBS_DIR, claim->attempt_id);
    job_dir_remove(job);
}

void claim_sweep(const char *node_directory)
{
    g_autofree char *jobs = path_join(node_directory, JOBS_DIR);
    g_autofree char *claims = path_join(node_directory, CLAIMS_DIR);
    g_autoptr(GPtrArray) ids = files_list(jobs, NULL);
    for (guint i = 0; ids && i < ids->len; i++) {
        g_autofree char *job = path_join(jobs, ids->pdata[i]);
        if (g_uuid_string_is_valid(ids->pdata[i]) && !files_exist(claims, ids->pdata[i]))
            job_dir_remove(job);
    }
}
