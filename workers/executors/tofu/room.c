#include "workers/executors/tofu/room.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/process.h"
#include "workers/runner/job_dir.h"

enum {
    COMMIT_MIB = 4,
    POLL_MICROSECONDS = 20000
};

bool room_is_short(const char *jobs)
{
    return files_free_bytes(jobs) < MIB(COMMIT_MIB);
}

void room_take_from_abandoned(const char *jobs)
{
    g_autoptr(GPtrArray) names = room_is_short(jobs) ? files_list(jobs, NULL) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *directory = path_join(jobs, names->pdata[i]);
        g_autoptr(json_t) spec =
            job_dir_is_abandoned(directory) ? job_dir_read_json(directory, JOB_SPEC_FILE) : NULL;
        if (!spec)
            continue;
        job_dir_kill_orphans(directory);
        job_dir_remove_work(directory, spec);
    }
}

/* Whether the job still has work files, and a live runner that will remove them. */
static bool will_shed(const char *jobs, const char *attempt_id)
{
    g_autofree char *directory = path_join(jobs, attempt_id);
    return job_dir_has_runner(directory) && !job_dir_is_shed(directory);
}

void room_await(const char *jobs, const GPtrArray *attempt_ids, int cancel_fd)
{
    FOR_EACH (const char, id, attempt_ids)
        while (room_is_short(jobs) && will_shed(jobs, id) && !process_cancelled(cancel_fd))
            g_usleep(POLL_MICROSECONDS);
}
