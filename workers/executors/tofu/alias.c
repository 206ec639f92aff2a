#include "workers/executors/tofu/alias.h"

#include "support/files.h"
#include "workers/runner/job_dir.h"

#include <unistd.h>

static bool has_ended(const char *directory)
{
    return !g_file_test(directory, G_FILE_TEST_IS_DIR) || files_exist(directory, JOB_RESULT_FILE) ||
           job_dir_is_abandoned(directory);
}

char *alias_take(const char *parent, const char *place, const char *directory)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    g_autofree char *alias = g_strdup_printf("%s/%.32s", parent, digest);
    g_autofree char *holder = g_file_read_link(alias, NULL);
    if (holder && has_ended(holder))
        alias_release(alias, holder);
    return files_make_dir(parent, NULL) && symlink(directory, alias) == 0 ? g_steal_pointer(&alias)
                                                                          : NULL;
}

void alias_release(const char *alias, const char *directory)
{
    g_autofree char *holder = alias ? g_file_read_link(alias, NULL) : NULL;
    if (holder && g_str_equal(holder, directory))
        unlink(alias);
}
