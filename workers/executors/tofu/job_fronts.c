#include "workers/executors/tofu/job_fronts.h"

#include "support/files.h"
#include "support/template_layout.h"
#include "workers/executors/tofu/layout.h"
#include "workers/schema_cache/fronts.h"
#include "workers/schema_cache/job_types.h"

/* A source that tofu works out from variables can lead out of the template, to unseen types. */
static bool holds_every_module(const Bundle *template, const char *workspace)
{
    g_autofree char *path = path_join(workspace, WORKSPACE_DATA_DIR, "modules", "modules.json");
    g_autoptr(json_t) list = json_load_file(path, 0, NULL);
    g_autofree char *root = template_root(template);
    /* No source can guess this name, and so climb out and back in. */
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *top = path_join("/", name);
    g_autofree char *work = path_join(top, root);
    JSON_EACH (module, json_field(list, "Modules")) {
        g_autofree char *directory =
            g_canonicalize_filename(json_text_or(module, "Dir", "/"), work);
        if (!path_is_within(directory, top))
            return false;
    }
    return list || !g_file_test(path, G_FILE_TEST_EXISTS);
}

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
        !holds_every_module(contents->template, workspace)
            ? NULL
            : job_types_list(contents->template, contents->prior ? contents->prior->text : NULL,
                             contents->plan ? contents->plan->file : NULL);
    fronts_limit_types(fronts, types);
    return path_join(place.seen_as, FRONTS_CLI_CONFIG);
}
