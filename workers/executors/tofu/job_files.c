#include "workers/executors/tofu/job_files.h"

#include "support/files.h"
#include "support/list.h"
#include "workers/executors/tofu/output.h"
#include "workers/executors/tofu/plan.h"
#include "workers/executors/tofu/workspace.h"
#include "workers/runner/job_dir.h"
#include "workers/sandbox/sandbox.h"

#include <unistd.h>

#define VALUES_FILE "the-variables"

enum {
    PLAN_HAS_CHANGES = 2 /* the exit code, under -detailed-exitcode */
};

char *job_state_digest(const char *state)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, state, -1);
}

static void add_main_arguments(GStrvBuilder *argv, const Job *job)
{
    g_strv_builder_add_many(argv, job->mode == MODE_RUN ? "apply" : "plan",
                            job->mode == MODE_RUN ? "-auto-approve" : "-out=../" JOB_NEW_PLAN,
                            "-json", "-input=false", "-lock=false",
                            "-var-file=" TOFU_VALUES_DIR "/" VALUES_FILE, NULL);
    /* Most checks find nothing, and then need no second run to show the plan. */
    if (job->mode == MODE_DRIFT)
        g_strv_builder_add(argv, "-detailed-exitcode");
    /* A saved plan needs the variables too, since it leaves out the ephemeral ones. */
    if (job->mode == MODE_RUN && job->plan)
        g_strv_builder_add(argv, TOFU_VALUES_DIR "/" JOB_PLAN_FILE);
    else if (job->kind == JOB_DESTROY)
        g_strv_builder_add(argv, "-destroy");
}

static void add_show_arguments(GStrvBuilder *argv, const Job *job G_GNUC_UNUSED)
{
    g_strv_builder_add_many(argv, "show", "-json", "-no-color", "../" JOB_NEW_PLAN, NULL);
}

/* The sandbox gets only parts of the job's directory, since the rest belongs to the runner. */
static json_t *make_command(const char *directory, const JobContents *contents,
                            const TofuSettings *settings,
                            void (*add_arguments)(GStrvBuilder *argv, const Job *job),
                            GError **error)
{
    g_autofree char *binary = tofu_find_binary(settings, error);
    if (!binary)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, binary);
    add_arguments(words, contents->job);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *work = path_join(directory, JOB_WORK_DIR);
    g_autofree char *home = path_join(directory, JOB_HOME_DIR);
    g_autofree char *temp = job_dir_temp_path(directory);
    g_autofree char *values = g_canonicalize_filename(TOFU_VALUES_DIR, work);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)contents->readable);
    g_strv_builder_add(builder, values);
    g_auto(GStrv) inputs = g_strv_builder_end(builder);
    const char *const writable[] = {work, home, temp, NULL};
    SandboxRun run = {(const char *const *)inputs, writable, work, .supervised = true};
    g_auto(GStrv) command =
        sandbox_command(&settings->sandbox, &run, (const char *const *)argv, error);
    if (!command)
        return NULL;
    g_autoptr(json_t) list = json_array();
    for (char **word = command; *word; word++)
        if (json_array_append_new(list, json_string(*word)) != 0)
            return fail_null(error, ERR_INVALID, "a path that the job needs is not valid UTF-8");
    return g_steal_pointer(&list);
}

static json_t *make_spec(const JobContents *contents, const TofuSettings *settings, json_t *argv)
{
    const Job *job = contents->job;
    const TfState *prior = contents->prior;
    g_autoptr(GPtrArray) secrets = strings_copy(job->secrets);
    if (prior)
        g_ptr_array_extend_and_steal(secrets, strings_copy(prior->secrets));
    g_ptr_array_extend_and_steal(secrets, strings_copy(contents->keys->secrets));
    g_autofree char *prior_digest = prior ? job_state_digest(prior->text) : NULL;
    return json_pack("{sO si si s[s s s] so ss* ss sb sI}", "argv", argv, "timeout",
                     job->timeout ? job->timeout : settings->timeout, "stop_grace",
                     settings->stop_grace, "keep", JOB_STATE_FILE, JOB_ERRORED_STATE_FILE,
                     JOB_WORK_DIR, "secrets", json_from_strings(secrets), "prior_state_digest",
                     prior_digest, "interrupt_notice", "\"@message\":\"\\nInterrupt received",
                     "sandboxed", settings->sandbox.enabled, "keys_expire",
                     (json_int_t)contents->keys->expire_time);
}

bool job_files_write(const char *directory, const JobContents *contents,
                     const TofuSettings *settings, GError **error)
{
    const Job *job = contents->job;
    const TfState *prior = contents->prior;
    g_autofree char *work = path_join(directory, JOB_WORK_DIR);
    g_autofree char *values = path_join(work, TOFU_VALUES_DIR);
    g_autoptr(Bundle) files = bundle_part(contents->template, PRIVATE_MIRROR, false);
    if (!bundle_write(files, work, error) || !files_make_dir(values, error))
        return false;
    /* The template's own lock file is removed, since the workspace has chosen the providers. */
    g_autofree char *own_lock = path_join(work, TOFU_LOCK_FILE);
    unlink(own_lock);
    g_autoptr(json_t) command =
        make_command(directory, contents, settings, add_main_arguments, error);
    if (!command)
        return false;
    g_autoptr(json_t) spec = make_spec(contents, settings, command);
    if (job->mode != MODE_RUN) {
        json_t *show = make_command(directory, contents, settings, add_show_arguments, error);
        if (!show)
            return false;
        json_object_set_new(spec, "report_argv", show);
        json_put_int(spec, "report_after", job->mode == MODE_DRIFT ? PLAN_HAS_CHANGES : 0);
        json_object_set_new(spec, "keep",
                            json_pack("[s s s]", JOB_REPORT_FILE, JOB_NEW_PLAN, JOB_HOME_DIR));
        json_object_update_new(spec, json_pack("{sb sb sO*}", "drift", job->mode == MODE_DRIFT,
                                               "itemized", job->itemized, "hooks", job->hooks));
        if (job->plan)
            json_object_del(spec, "argv");
    }
    json_object_set_new(spec, "decrypted", json_boolean(job->encrypted));
    json_put_text(spec, "dump_notice", TOFU_DUMP_OPENING);
    if (job->plan && tofu_plan_reshapes(job->plan))
        json_object_set_new(spec, "reshapes", json_true());
    g_autofree char *plan = job->mode == MODE_RUN ? path_join(values, JOB_PLAN_FILE)
                                                  : path_join(directory, JOB_NEW_PLAN);
    g_autofree char *spec_text = json_encode(spec, 0);
    return files_write(values, VALUES_FILE, job->variables, error) &&
           (!job->plan || tofu_plan_unpack(job->plan, plan, error)) &&
           (!prior || files_write(directory, JOB_STATE_FILE, prior->text, error)) &&
           files_write(directory, JOB_SPEC_FILE, spec_text, error);
}
