#include "workers/executors/tofu/job_fronts.h"

#include "support/files.h"
#include "workers/executors/tofu/layout.h"
#include "workers/schema_cache/fronts.h"
#include "workers/schema_cache/job_types.h"

char *job_fronts_write(const char *directory, const JobContents *contents,
                       const TofuSettings *settings, WorkspaceCache *cache, const char *workspace,
                       int cancel_fd, GPtrArray *readable)
{
    g_autofree char *direct = path_join(workspace, WORKSPACE_CLI_CONFIG);
    const char *staging = settings->schema_cache ? workspace_cache_staging(cache, NULL) : NULL;
    if (!staging)
        return g_steal_pointer(&direct);
    g_auto(GStrv) env = schema_cache_add_placeholders(
        tofu_environment(settings, "/nonexistent", "/dev/null", "/nonexistent"),
        contents->keys->env);
    SchemaCache schemas = {workspace_cache_directory(cache), staging, &settings->sandbox, env,
                           cancel_fd};
    g_autofree char *fronts = path_join(directory, TOFU_FRONTS_DIR);
    g_autofree char *temp = job_dir_temp_path(directory);
    FrontsPlace place = {fronts, fronts, temp};
    if (settings->sandbox.enabled)
        place = (FrontsPlace){fronts, SANDBOX_OWN_BASE "/" TOFU_FRONTS_DIR,
                              SANDBOX_OWN_BASE "/" TOFU_TEMP_DIR};
    if (!fronts_write(&schemas, direct, &place, readable))
        return g_steal_pointer(&direct);
    g_autofree char *types =
        job_types_list(contents->template, contents->prior ? contents->prior->text : NULL,
                       contents->plan ? contents->plan->file : NULL);
    fronts_limit_types(fronts, types);
    return path_join(place.seen_as, FRONTS_CLI_CONFIG);
}
