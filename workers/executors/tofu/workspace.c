#include "workers/executors/tofu/workspace.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/named_locks.h"
#include "support/private_paths.h"
#include "support/text.h"
#include "workers/executors/tofu/layout.h"
#include "workers/executors/tofu/registry_hosts.h"
#include "workers/executors/tofu/scratch.h"
#include "workers/executors/tofu/stand_ins.h"
#include "workers/plan/tfstate.h"
#include "workers/providers/checksums.h"
#include "workers/providers/overrides.h"
#include "workers/runner/untrusted.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A package lies at host/namespace/type/version/platform below a data directory's "providers". */
enum {
    PACKAGE_DEPTH = 5
};

struct WorkspaceCache {
    const TofuSettings *settings;
    char *directory;
    char *workspaces;
    char *providers;
    char *checksums;
    char *staging;
    NamedLocks *building; /* one lock per template, so that jobs share one init */
};

WorkspaceCache *workspace_cache_new(const char *directory, const TofuSettings *settings)
{
    WorkspaceCache *cache = g_new0(WorkspaceCache, 1);
    cache->settings = settings;
    cache->directory = g_strdup(directory);
    cache->workspaces = path_join(directory, "workspaces");
    cache->providers = path_join(directory, "providers");
    cache->checksums = path_join(directory, CHECKSUMS_DIR);
    cache->staging = path_join(directory, "staging");
    cache->building = named_locks_new();
    return cache;
}

void workspace_cache_free(WorkspaceCache *cache)
{
    named_locks_free(cache->building);
    g_free(cache->directory);
    g_free(cache->workspaces);
    g_free(cache->providers);
    g_free(cache->checksums);
    g_free(cache->staging);
    g_free(cache);
}

void workspace_cache_sweep(WorkspaceCache *cache)
{
    scratch_sweep(cache->staging);
    files_remove_tree(cache->staging);
}

const char *workspace_cache_staging(WorkspaceCache *cache, GError **error)
{
    return files_make_dir(cache->staging, error) ? cache->staging : NULL;
}

const char *workspace_cache_directory(const WorkspaceCache *cache)
{
    return cache->directory;
}

const char *workspace_cache_providers(const WorkspaceCache *cache)
{
    return cache->providers;
}

char *workspace_private_providers(const WorkspaceCache *cache, Bundle *template)
{
    g_autoptr(Bundle) archives = bundle_part(template, PRIVATE_MIRROR, true);
    return g_strdup_printf("%s/private/%.32s", cache->directory, bundle_digest(archives));
}

/* What a workspace is made from. */
typedef struct {
    Bundle *template;
    GString *lock;     /* NULL lets init choose */
    GPtrArray *extras; /* providers that only the prior state names */
    char *binary;
    const WorkspaceRequest *request;
} Recipe;

static void recipe_clear(Recipe *recipe)
{
    if (recipe->lock)
        g_string_free(recipe->lock, TRUE);
    g_ptr_array_unref(recipe->extras);
    g_free(recipe->binary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recipe, recipe_clear)

static Recipe recipe_for(const WorkspaceRequest *request)
{
    g_autofree char *lock = registry_adapt_lock(request->version, request->lock);
    g_autofree char *state_lock = registry_adapt_lock(request->version, request->state_lock);
    Recipe recipe = {request->template, lock ? g_string_new(lock) : NULL, strings_new(), NULL,
                     request};
    for (guint i = 0; request->state_providers && i < request->state_providers->len; i++) {
        const char *address = request->state_providers->pdata[i];
        g_autofree char *locked = registry_lock_block(lock, address);
        if (locked)
            continue;
        strings_add(recipe.extras, address);
        g_autofree char *earlier = registry_lock_block(state_lock, address);
        if (earlier && recipe.lock)
            g_string_append(recipe.lock, earlier);
    }
    return recipe;
}

static char *workspace_path(const WorkspaceCache *cache, const Recipe *recipe, const char *lock)
{
    struct stat binary = {0};
    stat(recipe->binary, &binary);
    g_autofree char *extras = strings_join(recipe->extras, " ");
    /* The cache's directory is hashed too, because the CLI configuration holds absolute paths. */
    g_autofree char *identity = g_strdup_printf(
        "%s\n%s\n%s %ld %ld\n%s\n%s", bundle_digest(recipe->template), cache->directory,
        recipe->binary, (long)binary.st_size, (long)binary.st_mtime, extras, lock);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    return g_strdup_printf("%s/%.32s", cache->workspaces, digest);
}

static bool store_package(const WorkspaceCache *cache, const char *installed, const char *stored,
                          GError **error)
{
    if (g_file_test(stored, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *parent = g_path_get_dirname(stored);
    g_autoptr(TempDir) copy = temp_dir_new(cache->staging, "provider", error);
    /* Another template's init may have stored it meanwhile. */
    return copy && files_make_dir(parent, error) && files_copy_tree(installed, copy, error) &&
           (rename(copy, stored) == 0 || errno == ENOTEMPTY || fail_errno(error, "create", stored));
}

/* Links are checked only with the sandbox on. Without it, tofu could read their targets anyway. */
static bool check_copyable(const WorkspaceCache *cache, const char *directory, GError **error)
{
    return !cache->settings->sandbox.enabled || untrusted_check_tree(directory, error);
}

/* When the mirror holds a package unpacked, init installs it as a link into the mirror. */
static bool is_from_mirror(const WorkspaceCache *cache, const char *installed, const char *relative)
{
    const char *mirror = cache->settings->provider_mirror;
    g_autofree char *original = mirror ? path_join(mirror, relative) : NULL;
    g_autofree char *expected = original ? realpath(original, NULL) : NULL;
    g_autofree char *actual = realpath(installed, NULL);
    return expected && g_strcmp0(actual, expected) == 0;
}

static bool check_package(const WorkspaceCache *cache, const char *installed, const char *relative,
                          GError **error)
{
    g_autofree char *twin = registry_twin(relative);
    return is_from_mirror(cache, installed, relative) ||
           (twin && is_from_mirror(cache, installed, twin)) ||
           check_copyable(cache, installed, error);
}

/* Replaces each package that init installed below `relative` by a link to the stored copy, and
   lists that copy in `overrides`. */
static bool adopt_packages(const WorkspaceCache *cache, const Scratch *scratch,
                           const char *relative, int depth, json_t *overrides, GError **error)
{
    g_autofree char *installed = path_join(scratch->data, "providers", relative);
    if (!g_file_test(installed, G_FILE_TEST_IS_DIR))
        return true;
    if (depth < PACKAGE_DEPTH) {
        if (g_file_test(installed, G_FILE_TEST_IS_SYMLINK))
            return fail(error, ERR_TEMPLATE, "%s is a link, not a directory", installed);
        g_autoptr(GPtrArray) names = files_list(installed, error);
        for (guint i = 0; names && i < names->len; i++) {
            g_autofree char *child = path_join(relative, names->pdata[i]);
            if (!adopt_packages(cache, scratch, child, depth + 1, overrides, error))
                return false;
        }
        return names != NULL;
    }
    g_autofree char *stored = path_join(
        path_is_within(relative, PRIVATE_PROVIDERS) ? scratch->private_providers : cache->providers,
        relative);
    if (!scratch_is_stand_in(scratch, installed) &&
        !(check_package(cache, installed, relative, error) &&
          store_package(cache, installed, stored, error)))
        return false;
    files_remove_tree(installed);
    g_auto(GStrv) parts = g_strsplit(relative, "/", -1);
    g_autofree char *address = path_join(parts[0], parts[1], parts[2]);
    json_put_text(overrides, address, stored);
    return symlink(stored, installed) == 0 || fail_errno(error, "create", installed);
}

static bool takes_values(const WorkspaceRequest *request)
{
    return request->variables && engine_has(request->version, ENGINE_INITS_WITH_VALUES);
}

static bool run_step(const WorkspaceCache *cache, const Scratch *scratch,
                     const WorkspaceRequest *request, GStrvBuilder *words, const char *providers,
                     const char *complaint, int cancel_fd, GError **error)
{
    g_autofree char *values = layout_values_option(scratch->module, TOFU_VALUES_FILE);
    if (takes_values(request))
        g_strv_builder_add(words, values);
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    bool succeeded = false;
    g_autoptr(TofuOutput) output = scratch_run(scratch, (const char *const *)arguments, providers,
                                               request->secrets, cancel_fd, &succeeded, error);
    if (!output || succeeded)
        return succeeded;
    tofu_output_drop_values(output);
    g_autofree char *failure = tofu_output_failure(output);
    if (strstr(failure, "cached package"))
        return fail(error, ERR_INTERNAL,
                    "a stored provider is not the one that the lock file names. While nothing "
                    "runs, remove %s and try again.\n\n%s",
                    cache->directory, failure);
    return fail(error, ERR_TEMPLATE, "%s:\n\n%s", complaint, failure);
}

/* Init would fetch the modules and providers that a template's tests name, and no job runs them. */
static void remove_tests(const Scratch *scratch)
{
    static const char *const directories[] = {".", "tests"};
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *directory = path_join(scratch->work, directories[i]);
        g_autoptr(GPtrArray) names = files_list(directory, NULL);
        for (guint n = 0; names && n < names->len; n++) {
            g_autofree char *path = path_join(directory, names->pdata[n]);
            if (g_regex_match_simple("\\.(tf|tofu)test\\.(hcl|json)$", path, G_REGEX_RAW, 0))
                unlink(path);
        }
    }
}

/* Local modules leave only their list in the data directory. */
static bool check_nothing_fetched(const Scratch *scratch, GError **error)
{
    g_autofree char *modules = path_join(scratch->data, "modules");
    g_autoptr(GPtrArray) names = files_list(modules, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (!g_str_equal(names->pdata[i], "modules.json"))
            return fail(error, ERR_TEMPLATE,
                        "the module '%s' is not among the template's files; deploy the template "
                        "again with --template, so that it is fetched",
                        (const char *)names->pdata[i]);
    return true;
}

/* The recipe's lock comes first, and then the template's own. */
static bool write_lock(const Scratch *scratch, const Recipe *recipe, GError **error)
{
    g_autofree char *path = path_join(scratch->work, TOFU_LOCK_FILE);
    g_autofree char *own = recipe->lock || recipe->request->upgrade
                               ? NULL
                               : text_read_file(path, MAX_CONFIG_BYTES, NULL);
    g_autofree char *lock = recipe->lock ? g_strdup(recipe->lock->str)
                                         : registry_adapt_lock(recipe->request->version, own);
    if (recipe->request->upgrade)
        unlink(path);
    const char *mirror = scratch->settings->provider_mirror;
    return (!lock || files_write(scratch->work, TOFU_LOCK_FILE, lock, error)) &&
           (!mirror || registry_link_mirror(recipe->request->version, mirror, lock != NULL,
                                            scratch->links, error));
}

static bool write_inputs(const Scratch *scratch, const Recipe *recipe, GError **error)
{
    g_autofree char *state = recipe->extras->len ? tfstate_stub(recipe->extras) : NULL;
    g_autofree char *values = path_join(scratch->root, TOFU_VALUES_DIR);
    remove_tests(scratch);
    return write_lock(scratch, recipe, error) &&
           (!state || files_write(scratch->work, "terraform.tfstate", state, error)) &&
           (!takes_values(recipe->request) ||
            (files_make_dir(values, error) &&
             files_write(values, TOFU_VALUES_FILE, recipe->request->variables, error)));
}

/* Without a mirror, init needs the network for providers. So the modules are listed first, with no
   network. Init reports whatever fails here. */
static bool list_modules(Scratch *scratch, const WorkspaceRequest *request, int cancel_fd,
                         GError **error)
{
    g_autofree char *values = layout_values_option(scratch->module, TOFU_VALUES_FILE);
    const char *const get[] = {"get", "-no-color", takes_values(request) ? values : NULL, NULL};
    bool succeeded = false;
    scratch->offline = true;
    g_autoptr(TofuOutput) output =
        scratch_run(scratch, get, NULL, NULL, cancel_fd, &succeeded, error);
    scratch->offline = false;
    return output != NULL;
}

static bool run_init(const WorkspaceCache *cache, Scratch *scratch, const WorkspaceRequest *request,
                     int cancel_fd, GError **error)
{
    g_autoptr(GStrvBuilder) init = g_strv_builder_new();
    g_strv_builder_add_many(
        init, "init", engine_has(request->version, ENGINE_INITS_IN_JSON) ? "-json" : "-no-color",
        "-input=false", "-backend=false", NULL);
    bool lists_first = !scratch->offline && cache->settings->sandbox.enabled;
    if (lists_first)
        g_strv_builder_add(init, "-get=false");
    return (!lists_first || list_modules(scratch, request, cancel_fd, error)) &&
           run_step(cache, scratch, request, init, cache->settings->provider_mirror,
                    "the template cannot be initialized", cancel_fd, error);
}

/* Jobs get only the schemas that they use. This gets them all, so its errors suggest names. */
static bool run_validate(const WorkspaceCache *cache, const Scratch *scratch,
                         const WorkspaceRequest *request, int cancel_fd, GError **error)
{
    g_autoptr(GStrvBuilder) validate = g_strv_builder_new();
    g_strv_builder_add_many(validate, "validate", "-json", "-no-color", NULL);
    if (engine_has(request->version, ENGINE_HAS_TESTS))
        g_strv_builder_add(validate, "-no-tests");
    return run_step(cache, scratch, request, validate, cache->providers,
                    "the template is not valid", cancel_fd, error);
}

static bool initialize(const WorkspaceCache *cache, Scratch *scratch, const Recipe *recipe,
                       json_t *overrides, int cancel_fd, GError **error)
{
    g_autoptr(StandIns) stand_ins = stand_ins_new(scratch, cache->providers, cache->checksums);
    if (!write_inputs(scratch, recipe, error) || !stand_ins_offer(stand_ins, error) ||
        !run_init(cache, scratch, recipe->request, cancel_fd, error) ||
        !stand_ins_withdraw(stand_ins, error) || !check_nothing_fetched(scratch, error) ||
        !adopt_packages(cache, scratch, "", 0, overrides, error))
        return false;
    /* Without the overrides, tofu hashes the stored providers itself, and says which is wrong. */
    g_autofree char *cli_config =
        stand_ins_verify(stand_ins, overrides) ? overrides_format(overrides) : NULL;
    return scratch_write_cli_config(scratch, cli_config, error) &&
           run_validate(cache, scratch, recipe->request, cancel_fd, error);
}

/* Publishes only the lock, the list of modules and the overrides from the scratch directory. */
static bool publish(const WorkspaceCache *cache, const Scratch *scratch, const char *lock,
                    const json_t *overrides, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autoptr(TempDir) draft = temp_dir_new(cache->staging, "workspace", error);
    if (!draft)
        return false;
    g_autofree char *links = path_join(scratch->data, "providers");
    g_autofree char *data = path_join(draft, WORKSPACE_DATA_DIR);
    g_autofree char *cli_config = overrides_format(overrides);
    files_remove_tree(links);
    return check_copyable(cache, scratch->data, error) &&
           files_copy_tree(scratch->data, data, error) &&
           files_write_durably(draft, TOFU_LOCK_FILE, lock, error) &&
           files_write_durably(draft, WORKSPACE_CLI_CONFIG, cli_config, error) &&
           files_make_dir(cache->workspaces, error) &&
           (rename(draft, path) == 0 || fail_errno(error, "create", path));
}

static char *build(WorkspaceCache *cache, const TofuSettings *settings, const Recipe *recipe,
                   int cancel_fd, GError **error)
{
    const char *staging = workspace_cache_staging(cache, error);
    g_autoptr(Scratch) scratch =
        staging ? scratch_new(settings, staging, recipe->template, error) : NULL;
    g_autoptr(json_t) overrides = json_object();
    if (scratch) {
        scratch->private_providers = workspace_private_providers(cache, recipe->template);
        /* Every module is in the template, so with a mirror there is nothing to fetch. */
        scratch->offline = settings->provider_mirror != NULL;
    }
    if (!scratch || !initialize(cache, scratch, recipe, overrides, cancel_fd, error))
        return NULL;
    if (!untrusted_is_directory(scratch->top, scratch->module))
        return fail_null(error, ERR_TEMPLATE, "a provider replaced the directory %s",
                         scratch->module);
    g_autofree char *lock_path = path_join(scratch->work, TOFU_LOCK_FILE);
    /* A template with no providers gets no lock file. */
    g_autofree char *lock = untrusted_exists(lock_path)
                                ? untrusted_read_text(lock_path, MAX_CONFIG_BYTES, error)
                                : g_strdup("");
    if (!lock)
        return NULL;
    g_autofree char *path = workspace_path(cache, recipe, recipe->lock ? recipe->lock->str : lock);
    return publish(cache, scratch, lock, overrides, path, error) ? g_steal_pointer(&path) : NULL;
}

static char *find_built(const WorkspaceCache *cache, const Recipe *recipe)
{
    g_autofree char *path = recipe->lock ? workspace_path(cache, recipe, recipe->lock->str) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&path) : NULL;
}

char *workspace_get(WorkspaceCache *cache, const WorkspaceRequest *request, int cancel_fd,
                    GError **error)
{
    g_auto(Recipe) recipe = recipe_for(request);
    recipe.binary = tofu_find_binary(request->settings, error);
    if (!recipe.binary)
        return NULL;
    char *path = find_built(cache, &recipe);
    if (path)
        return path;
    if (!named_locks_take(cache->building, bundle_digest(request->template), cancel_fd, error))
        return NULL;
    path = find_built(cache, &recipe);
    if (!path)
        path = build(cache, request->settings, &recipe, cancel_fd, error);
    named_locks_release(cache->building, bundle_digest(request->template));
    return path;
}
