#include "workers/executors/tofu/job_files.h"

#include "support/files.h"
#include "support/list.h"
#include "support/template_layout.h"
#include "workers/executors/tofu/layout.h"
#include "workers/executors/tofu/output.h"
#include "workers/executors/tofu/renewal.h"
#include "workers/executors/tofu/workspace.h"
#include "workers/runner/tree_changes.h"
#include "workers/runner/untrusted.h"

enum {
    PLAN_HAS_CHANGES = 2 /* the exit code, under -detailed-exitcode */
};

char *job_state_digest(const char *state)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, state, -1);
}

static void add_path(GStrvBuilder *argv, const char *option, const char *root, const char *name)
{
    g_autofree char *path = layout_path_from(root, name);
    g_autofree char *word = g_strconcat(option, path, NULL);
    g_strv_builder_add(argv, word);
}

static void add_addresses(GStrvBuilder *argv, const char *option, const json_t *addresses)
{
    JSON_EACH (address, addresses) {
        g_autofree char *word = g_strconcat(option, json_string_value(address), NULL);
        g_strv_builder_add(argv, word);
    }
}

static void add_main_arguments(GStrvBuilder *argv, const JobContents *contents, const char *root)
{
    const Job *job = contents->job;
    if (job->mode == MODE_RUN) {
        g_strv_builder_add_many(argv, "apply", "-auto-approve", NULL);
    } else {
        g_strv_builder_add(argv, "plan");
        add_path(argv, "-out=", root, JOB_NEW_PLAN);
    }
    g_autofree char *values = layout_values_option(root, TOFU_VALUES_FILE);
    g_strv_builder_add_many(argv, "-json", "-input=false", "-lock=false", NULL);
    bool applies_plan = job->mode == MODE_RUN && job->plan;
    /* A saved plan leaves out ephemeral values. Engines that lack those refuse any values here. */
    if (!applies_plan || engine_has(contents->version, ENGINE_APPLIES_PLAN_WITH_VALUES))
        g_strv_builder_add(argv, values);
    /* A resource with `destroy = false` is meant to stay, so that is no failure. */
    if (job->mode == MODE_RUN && job->kind == JOB_DESTROY &&
        engine_has(contents->version, ENGINE_FORGETS_ON_DESTROY))
        g_strv_builder_add(argv, "-suppress-forget-errors");
    /* Most checks find nothing, and then need no second run to show the plan. */
    if (job->mode == MODE_DRIFT)
        g_strv_builder_add(argv, "-detailed-exitcode");
    add_addresses(argv, "-target=", applies_plan ? NULL : job->only);
    add_addresses(argv,
                  "-replace=", applies_plan || job->kind == JOB_DESTROY ? NULL : job->replace);
    if (applies_plan)
        add_path(argv, "", root, TOFU_VALUES_DIR "/" JOB_PLAN_FILE);
    else if (job->kind == JOB_DESTROY)
        g_strv_builder_add(argv, "-destroy");
}

static void add_show_arguments(GStrvBuilder *argv, const JobContents *contents G_GNUC_UNUSED,
                               const char *root)
{
    g_strv_builder_add_many(argv, "show", "-json", "-no-color", NULL);
    add_path(argv, "", root, JOB_NEW_PLAN);
}

/* The sandbox gets only parts of the job's directory, since the rest belongs to the runner. */
static json_t *make_command(const char *directory, const JobContents *contents,
                            const TofuSettings *settings,
                            void (*add_arguments)(GStrvBuilder *argv, const JobContents *contents,
                                                  const char *root),
                            GError **error)
{
    static const char *const nothing[] = {NULL};
    g_autofree char *binary = tofu_find_binary(settings, error);
    if (!binary)
        return NULL;
    g_autofree char *root = template_root(contents->template);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, binary);
    add_arguments(words, contents, root);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    SandboxRun run = {contents->readable, nothing, .supervised = true};
    g_auto(GStrv) command =
        layout_command(&settings->sandbox, directory, root, run, (const char *const *)argv, error);
    if (!command)
        return NULL;
    g_autoptr(json_t) list = json_array();
    for (char **word = command; *word; word++)
        if (json_array_append_new(list, json_string(*word)) != 0)
            return fail_null(error, ERR_INVALID, "a path that the job needs is not valid UTF-8");
    return g_steal_pointer(&list);
}

static json_t *make_spec(const JobContents *contents, const TofuSettings *settings,
                         const char *work, json_t *argv)
{
    const Job *job = contents->job;
    const TfState *prior = contents->prior;
    g_autoptr(GPtrArray) secrets = strings_copy(job->secrets);
    if (prior)
        g_ptr_array_extend_and_steal(secrets, strings_copy(prior->secrets));
    g_ptr_array_extend_and_steal(secrets, strings_copy(contents->keys->secrets));
    g_autofree char *prior_digest = prior ? job_state_digest(prior->text) : NULL;
    g_autofree char *state = path_join(work, JOB_STATE_FILE);
    g_autofree char *errored = path_join(work, JOB_ERRORED_STATE_FILE);
    return json_pack(
        "{sO ss si si s[s s s] so ss* ss sb sI}", "argv", argv, "directory", work, "timeout",
        job->timeout ? job->timeout : settings->timeout, "stop_grace", settings->stop_grace, "keep",
        state, errored, work, "secrets", json_from_strings(secrets), "prior_state_digest",
        prior_digest, "interrupt_notice", "\"@message\":\"\\nInterrupt received", "sandboxed",
        settings->sandbox.enabled, "keys_expire", (json_int_t)contents->keys->expire_time);
}

/* Returns the paths, below the template's top, that are the job's and never a plan's. */
static json_t *own_files(const char *root)
{
    static const char *const names[] = {JOB_STATE_FILE, JOB_STATE_FILE ".backup",
                                        JOB_ERRORED_STATE_FILE, TOFU_LOCK_FILE};
    json_t *paths = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        json_array_append_new(paths, g_str_equal(root, ".")
                                         ? json_string(names[i])
                                         : json_sprintf("%s/%s", root, names[i]));
    return paths;
}

static bool write_bytes(const char *directory, const char *name, GBytes *bytes, GError **error)
{
    g_autofree char *path = path_join(directory, name);
    return files_write_bytes(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0600,
                             error);
}

static bool write_template(const char *top, const char *root, const JobContents *contents,
                           GError **error)
{
    g_autoptr(Bundle) files = bundle_part(contents->template, PRIVATE_MIRROR, false);
    GBytes *planned = contents->plan ? contents->plan->files : NULL;
    if (!bundle_write(files, top, error) || (planned && !tree_changes_restore(top, planned, error)))
        return false;
    if (!untrusted_is_directory(top, root))
        return fail(error, ERR_TEMPLATE, "the plan replaced the directory %s", root);
    /* The template's own lock file goes too, since the workspace has chosen the providers. */
    g_autoptr(json_t) own = own_files(root);
    JSON_EACH (name, own) {
        g_autofree char *path = path_join(top, json_string_value(name));
        files_remove_tree(path);
    }
    return true;
}

/* A preview that only shows a saved plan again hands on the same plan and files. */
static bool write_plan(const char *directory, const JobContents *contents, GError **error)
{
    const SavedPlan *plan = contents->plan;
    if (contents->job->mode == MODE_RUN)
        return write_bytes(directory, TOFU_VALUES_DIR "/" JOB_PLAN_FILE, plan->file, error);
    return write_bytes(directory, JOB_NEW_PLAN, plan->file, error) &&
           (!plan->files || write_bytes(directory, JOB_CHANGES_FILE, plan->files, error));
}

bool job_files_write(const char *directory, const JobContents *contents,
                     const TofuSettings *settings, GError **error)
{
    const Job *job = contents->job;
    const TfState *prior = contents->prior;
    g_autofree char *top = path_join(directory, JOB_WORK_DIR);
    g_autofree char *root = template_root(contents->template);
    g_autofree char *relative = layout_work_dir(root);
    g_autofree char *work = path_join(directory, relative);
    g_autofree char *values = path_join(directory, TOFU_VALUES_DIR);
    if (!write_template(top, root, contents, error) || !files_make_dir(values, error))
        return false;
    g_autoptr(json_t) command =
        make_command(directory, contents, settings, add_main_arguments, error);
    if (!command)
        return false;
    g_autoptr(json_t) spec = make_spec(contents, settings, relative, command);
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
        else if (job->mode == MODE_PREVIEW)
            json_object_set_new(spec, "capture_except", own_files(root));
        g_autofree char *engine = saved_plan_engine(job->engine, contents->version->text);
        json_put_text(spec, "engine", engine);
    }
    json_object_set_new(spec, "decrypted", json_boolean(job->encrypted));
    if (prior && !g_str_equal(prior->text, job->state))
        json_object_set_new(spec, "state_adapted", json_true());
    json_put_int(spec, "memory_limit_mib", job->memory_limit_mib);
    json_put_text(spec, "dump_notice", TOFU_DUMP_OPENING);
    if (contents->plan && contents->plan->reshapes)
        json_object_set_new(spec, "reshapes", json_true());
    if (contents->keys->renewable && !renewal_prepare(directory, contents->keys, spec, error))
        return false;
    g_autofree char *spec_text = json_encode(spec, 0);
    return files_write(values, TOFU_VALUES_FILE, job->variables, error) &&
           (!contents->plan || write_plan(directory, contents, error)) &&
           (!prior || files_write(work, JOB_STATE_FILE, prior->text, error)) &&
           files_write(directory, JOB_SPEC_FILE, spec_text, error);
}
