#include "workers/executors/tofu/scratch.h"

#include "support/bounds.h"
#include "support/process.h"
#include "support/template_layout.h"
#include "workers/executors/tofu/layout.h"
#include "workers/job.h"

#include <stdlib.h>
#include <sys/wait.h>

#define CLI_CONFIG "tofurc"

/* Long enough to download large providers on a slow line. */
enum {
    TIMEOUT_SECONDS = 30 * 60
};

static void append_mirror(GString *text, const char *directory)
{
    g_autofree char *path = json_quote(directory);
    g_string_append_printf(text, "  filesystem_mirror {\n    path = %s\n  }\n", path);
}

bool scratch_write_cli_config(const Scratch *scratch, const char *own_text, GError **error)
{
    if (own_text)
        return files_write(scratch->root, CLI_CONFIG, own_text, error);
    const char *mirror = scratch->settings->provider_mirror;
    g_autofree char *own = path_join(scratch->top, PRIVATE_MIRROR);
    bool has_own = g_file_test(own, G_FILE_TEST_IS_DIR);
    bool has_stand_ins = g_file_test(scratch->stand_ins, G_FILE_TEST_IS_DIR);
    if (!mirror && !has_own && !has_stand_ins)
        return files_write(scratch->root, CLI_CONFIG, "", error);
    if (mirror && !g_file_test(mirror, G_FILE_TEST_IS_DIR))
        return fail(
            error, ERR_INVALID,
            "the provider mirror %s is not a directory; correct STACKFAN_PROVIDER_MIRROR or "
            "tofu.provider_mirror in config.yaml",
            mirror);
    g_autoptr(GString) text = g_string_new("provider_installation {\n");
    if (has_own)
        append_mirror(text, own);
    if (has_stand_ins)
        append_mirror(text, scratch->stand_ins);
    if (mirror) {
        append_mirror(text, mirror);
        append_mirror(text, scratch->links);
    } else {
        g_string_append(text, "  direct {\n    exclude = [\"" PRIVATE_PROVIDERS "/*\"]\n  }\n");
    }
    return files_write(scratch->root, CLI_CONFIG, g_string_append(text, "}\n")->str, error);
}

Scratch *scratch_new(const TofuSettings *settings, const char *parent, const Bundle *module,
                     GError **error)
{
    g_autoptr(Scratch) scratch = g_new0(Scratch, 1);
    scratch->settings = settings;
    /* The name is a UUID like a job's, so that scratch_sweep can find its TMPDIR and processes. */
    g_autofree char *name = g_uuid_string_random();
    scratch->root = path_join(parent, name);
    if (!files_make_dir(scratch->root, error) || !job_dir_make_temp(scratch->root, error))
        return NULL;
    scratch->temp = job_dir_temp_path(scratch->root);
    scratch->top = path_join(scratch->root, JOB_WORK_DIR);
    scratch->module = template_root(module);
    scratch->work = g_canonicalize_filename(scratch->module, scratch->top);
    g_autofree char *home = path_join(scratch->root, JOB_HOME_DIR);
    scratch->links = path_join(scratch->root, "mirror");
    scratch->stand_ins = path_join(scratch->root, "stand-ins");
    scratch->data = path_join(scratch->root, "data");
    bool ready = bundle_write(module, scratch->top, error) && files_make_dir(home, error) &&
                 files_make_dir(scratch->data, error) && files_make_dir(scratch->links, error) &&
                 scratch_write_cli_config(scratch, NULL, error);
    return ready ? g_steal_pointer(&scratch) : NULL;
}

void scratch_free(Scratch *scratch)
{
    g_clear_pointer(&scratch->temp, temp_dir_free);
    g_clear_pointer(&scratch->root, temp_dir_free);
    g_free(scratch->top);
    g_free(scratch->module);
    g_free(scratch->work);
    g_free(scratch->links);
    g_free(scratch->stand_ins);
    g_free(scratch->data);
    g_free(scratch->private_providers);
    g_free(scratch);
}

bool scratch_is_stand_in(const Scratch *scratch, const char *path)
{
    g_autofree char *mirror = realpath(scratch->stand_ins, NULL);
    g_autofree char *real = realpath(path, NULL);
    return mirror && real && path_is_within(real, mirror);
}

void scratch_sweep(const char *parent)
{
    g_autoptr(GPtrArray) names = files_list(parent, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        if (!g_uuid_string_is_valid(names->pdata[i]))
            continue;
        g_autofree char *root = path_join(parent, names->pdata[i]);
        job_dir_kill_orphans(root);
        job_dir_remove(root);
    }
}

TofuOutput *scratch_run(const Scratch *scratch, const char *const *arguments, const char *providers,
                        const GPtrArray *secrets, int cancel_fd, bool *succeeded, GError **error)
{
    g_autofree char *binary = tofu_find_binary(scratch->settings, error);
    if (!binary)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, binary);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) tofu = g_strv_builder_end(builder);
    const SandboxSettings *sandbox = &scratch->settings->sandbox;
    const char *const readable[] = {scratch->root, providers ? providers : scratch->root,
                                    scratch->private_providers, NULL};
    const char *const writable[] = {scratch->data, NULL};
    SandboxRun run = {readable, writable, .offline = scratch->offline};
    g_auto(GStrv) argv = layout_command(sandbox, scratch->root, scratch->module, run,
                                        (const char *const *)tofu, error);
    if (!argv)
        return NULL;
    g_autofree char *cli_config = path_join(scratch->root, CLI_CONFIG);
    g_autofree char *home = path_join(scratch->root, JOB_HOME_DIR);
    g_auto(GStrv) env =
        g_environ_setenv(tofu_environment(scratch->settings, home, cli_config, scratch->data),
                         "TMPDIR", scratch->temp, TRUE);
    env = job_dir_mark(scratch->root, env);
    Command command = {argv[0], (const char *const *)argv, env,
                       sandbox->enabled ? "/" : scratch->work};
    int status = 0;
    g_autofree char *text =
        process_run(&command, (ProcessLimits){TIMEOUT_SECONDS, MAX_LOG_HEAD_BYTES, cancel_fd},
                    &status, NULL, error);
    if (!text)
        return NULL;
    if (sandbox->enabled)
        status = sandbox_program_status(status);
    if (WIFSIGNALED(status))
        return fail_null(error, ERR_INTERNAL, "%s was killed by signal %d", binary,
                         WTERMSIG(status));
    *succeeded = WEXITSTATUS(status) == 0;
    return tofu_output_parse(text, secrets);
}
