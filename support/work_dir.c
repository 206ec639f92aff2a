#include "support/work_dir.h"

#include "support/list.h"
#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static Fd open_directory(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_abandoned(const char *parent, const char *prefix)
{
    g_autofree char *pattern = g_strconcat(prefix, "-??????", NULL);
    g_autoptr(GPtrArray) names = files_list(parent, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = path_join(parent, names->pdata[i]);
        g_auto(Fd) fd =
            g_pattern_match_simple(pattern, names->pdata[i]) ? open_directory(path) : -1;
        struct stat info;
        if (fd >= 0 && fstat(fd, &info) == 0 && info.st_uid == geteuid() &&
            flock(fd, LOCK_EX | LOCK_NB) == 0)
            files_remove_tree(path);
    }
}

/* Another process can take the directory for abandoned before it is locked. Where the file system
   has no locks, nothing is ever taken for abandoned. */
static bool make_locked(WorkDir *work, const char *parent, const char *prefix, GError **error)
{
    do {
        g_free(work->path);
        fd_close(&work->lock);
        work->path = temp_dir_new(parent, prefix, error);
        if (!work->path)
            return false;
        work->lock = open_directory(work->path);
        flock(work->lock, LOCK_EX);
    } while (!g_file_test(work->path, G_FILE_TEST_IS_DIR));
    return true;
}

static G_NORETURN void clean_up_after_parent(const WorkDir *work, int alive)
{
    setsid();
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGTERM, SIG_IGN);
    char nothing = 0;
    TEMP_FAILURE_RETRY(read(alive, &nothing, 1));
    if (g_file_test(work->path, G_FILE_TEST_IS_DIR)) {
        process_kill_marked(work->mark);
        files_remove_tree(work->path);
    }
    _exit(0);
}

WorkDir *work_dir_new(const char *parent, const char *prefix, GError **error)
{
    remove_abandoned(parent, prefix);
    g_autoptr(WorkDir) work = g_new(WorkDir, 1);
    *work = (WorkDir){.lock = -1, .alive = -1, .janitor = -1};
    int ends[2];
    if (!make_locked(work, parent, prefix, error) ||
        !(pipe2(ends, O_CLOEXEC) == 0 || fail_errno(error, "create", "a pipe")))
        return NULL;
    work->mark = g_strconcat("STACKFAN_WORK_DIR=", work->path, NULL);
    g_auto(Fd) watched = ends[0];
    work->alive = ends[1];
    work->janitor = fork();
    if (work->janitor == 0) {
        fd_close(&work->alive);
        clean_up_after_parent(work, watched);
    }
    return g_steal_pointer(&work);
}

void work_dir_free(WorkDir *work)
{
    g_clear_pointer(&work->path, temp_dir_free);
    fd_close(&work->alive);
    if (work->janitor > 0)
        TEMP_FAILURE_RETRY(waitpid(work->janitor, NULL, 0));
    fd_close(&work->lock);
    g_free(work->mark);
    g_free(work);
}
