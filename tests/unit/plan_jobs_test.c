/* Drives the executors' previews, drift checks and saved plans directly. */
#include "home/config/config.h"
#include "model/grouping.h"
#include "scratch.h"
#include "workers/executors/rfs/executor.h"
#include "workers/executors/tofu/executor.h"
#include "workers/runner/job_dir.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECRET "hunter2-secret"

static Config *config;
static Cloud *cloud;
static Executor *executor;
static GAsyncQueue *delivered;
static GPtrArray *results;
static const char *source; /* the template, account and state of the next job */
static const char *account;
static const char *state;
static GPid fake;
static int to_fake;
static FILE *from_fake;

/* The tofu executor starts its own program as the launcher, and here that is the test. */
__attribute__((constructor)) static void hand_over_to_runner(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], LAUNCHER_COMMAND))
        execv(STACKFAN_PROGRAM, argv);
}

static void start_executor(void)
{
    const char *home = text_of("%s/home", test_dir);
    g_autoptr(GError) error = NULL;
    config = config_load(home, &error);
    assert_no_error(error);
    cloud = cloud_new(&config->cloud);
    executor = cloud->keys
                   ? rfs_executor_new(g_hash_table_lookup(config->executor_settings, "rfs"), cloud)
                   : tofu_executor_new(home, &config->tofu, 2, cloud);
}

static void stop_executor(void)
{
    executor->detach(executor);
    cloud_stop(cloud);
    executor_free(executor);
    cloud_free(cloud);
    config_free(config);
}

static void set_up(void)
{
    scratch_set_up();
    cr_assert(g_getenv("STACKFAN_TOFU") && g_getenv("STACKFAN_PROVIDER_MIRROR"),
              "these tests need tofu and a provider mirror; run them with ./dev test");
    delivered = g_async_queue_new();
    results = list_new(job_result_free);
    account = "a1";
}

static void tear_down(void)
{
    stop_executor();
    if (fake) {
        close(to_fake);
        waitpid(fake, NULL, 0);
        (void)fclose(from_fake);
    }
    g_ptr_array_unref(results);
    g_async_queue_unref(delivered);
    scratch_tear_down();
}

TestSuite(plan_jobs, .init = set_up, .fini = tear_down);

/* Follows a path such as "0.attributes". */
static json_t *at(const json_t *value, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        value = json_is_array(value) ? json_array_get(value, g_ascii_strtoull(*key, NULL, 10))
                                     : json_object_get(value, *key);
    return (json_t *)value;
}

static const char *text_at(const json_t *value, const char *path)
{
    return json_string_value(at(value, path));
}

static int count_files(const char *directory)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    return names ? (int)names->len : 0;
}

static void deliver(void *queue, JobResult *result)
{
    g_async_queue_push(queue, result);
}

static Job *make_job(const char *id, JobKind kind, JobMode mode, const JobResult *preview)
{
    KeyRequest target = {.account_id = (char *)account, .region = "cn-north-4"};
    Job *job = g_new(Job, 1);
    *job = (Job){g_strdup(id),
                 kind,
                 mode,
                 preview ? g_bytes_ref(preview->plan) : NULL,
                 .stack_name = g_strdup("real"),
                 .target = key_request_copy(&target),
                 .template = bundle_new(),
                 .variables = g_strdup("secret = \"" SECRET "\"\n"),
                 .secrets = strings_new(),
                 .state = g_strdup(state)};
    strings_add(job->secrets, SECRET);
    const char *text = text_of("variable \"secret\" {}\n%s\n", source);
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
    bundle_add(job->template, "main.tf", content, false, NULL);
    static const char inner[] = "resource \"terraform_data\" \"b\" { for_each = {k = 1} }";
    g_autoptr(GBytes) module = g_bytes_new_static(inner, strlen(inner));
    if (strstr(source, "./inner"))
        bundle_add(job->template, "inner/main.tf", module, false, NULL);
    return job;
}

static const char *begin(JobKind kind, JobMode mode, const JobResult *preview)
{
    g_autofree char *id = g_uuid_string_random();
    executor->start(executor, make_job(id, kind, mode, preview), (ResultSink){deliver, delivered});
    return text_of("%s", id);
}

static void restart(const char *id, JobMode mode, const JobResult *preview)
{
    stop_executor();
    start_executor();
    executor->reattach(executor, id, make_job(id, JOB_APPLY, mode, preview),
                       (ResultSink){deliver, delivered});
}

static JobResult *await(JobOutcome outcome, const char *message)
{
    JobResult *result = NULL;
    WAIT_UNTIL((result = g_async_queue_try_pop(delivered)));
    g_ptr_array_add(results, result);
    cr_assert_eq(result->outcome, outcome, "ended as %d: %s\n%s", result->outcome, result->message,
                 result->log);
    expect_has(result->message, message);
    expect_lacks(result->log ? result->log : "", SECRET);
    if (result->state)
        state = result->state->text;
    if (executor->release)
        executor->release(executor, result->attempt_id);
    return result;
}

static JobResult *look(JobKind kind, JobMode mode, const char *message)
{
    begin(kind, mode, NULL);
    JobResult *result = await(JOB_SUCCEEDED, message);
    cr_expect(!result->state && !result->touched && result->changes);
    cr_expect_eq(result->plan != NULL, mode == MODE_PREVIEW);
    return result;
}

static JobResult *run(JobKind kind, const JobResult *preview, JobOutcome outcome,
                      const char *message)
{
    begin(kind, MODE_RUN, preview);
    return await(outcome, message);
}

static void use_tofu(bool sandboxed)
{
    cr_assert(files_make_dir("out", NULL));
    make_home(text_of("sandbox: {enabled: %s, writable: [%s/out]}", sandboxed ? "true" : "false",
                      test_dir));
    start_executor();
}

static const char *file_named(const char *name)
{
    return text_of("resource \"local_file\" \"%s\" {\n filename = \"%s/out/file\"\n"
                   " content = \"is ${var.secret}\"\n}\n",
                   name, test_dir);
}

Test(plan_jobs, tofu_applies_exactly_the_plan_in_the_sandbox)
{
    use_tofu(true);
    source = file_named("a");
    JobResult *nothing = look(JOB_DESTROY, MODE_PREVIEW, "no changes");
    run(JOB_DESTROY, nothing, JOB_SUCCEEDED, "nothing to destroy");
    JobResult *first = look(JOB_APPLY, MODE_PREVIEW, "1 to add, 0 to change, 0 to destroy");
    changes_drop_digests(first->changes);
    expect_json(at(first->changes, "0.attributes.0"),
                "{'name': 'content', 'after': 'is <sensitive>'}");
    expect_lacks(first->log, "format_version");
    cr_expect_eq(count_files("out"), 0);
    cr_expect_not(run(JOB_APPLY, first, JOB_SUCCEEDED, "1 added")->reshaped);
    cr_expect_null(run(JOB_APPLY, first, JOB_LAPSED, "no longer holds")->state);
    run(JOB_DESTROY, nothing, JOB_LAPSED, "no longer holds");

    source = text_of("%smoved {\n from = local_file.a\n to = local_file.b\n}", file_named("b"));
    JobResult *move = look(JOB_APPLY, MODE_PREVIEW, "1 to move");
    cr_expect(run(JOB_APPLY, move, JOB_SUCCEEDED, "0 added")->reshaped);
    JobResult *destroy = look(JOB_DESTROY, MODE_PREVIEW, "1 to destroy");
    run(JOB_DESTROY, destroy, JOB_SUCCEEDED, "1 destroyed");
    cr_expect_eq(count_files("out"), 0);

    source = "module \"m\" { source = \"./inner\" }";
    JobResult *nested = look(JOB_APPLY, MODE_PREVIEW, "1 to add");
    expect_text(text_at(nested->changes, "0.address"), "module.m.terraform_data.b[\"k\"]");
    run(JOB_APPLY, nested, JOB_SUCCEEDED, "1 added");
}

Test(plan_jobs, tofu_finds_drift)
{
    use_tofu(false);
    source = file_named("a");
    run(JOB_APPLY, NULL, JOB_SUCCEEDED, "1 added");
    look(JOB_APPLY, MODE_DRIFT, "no drift");
    cr_assert(unlink("out/file") == 0);
    expect_json(look(JOB_APPLY, MODE_DRIFT, "1 resource drifted")->changes,
                "[{'address': 'local_file.a', 'type': 'local_file', 'action': 'deleted', "
                "'attributes': []}]");
}

Test(plan_jobs, tofu_runs_plans_that_forget_import_or_do_nothing)
{
    use_tofu(false);
    source = "variable \"passing\" {\n ephemeral = true\n default = 1\n}";
    run(JOB_APPLY, look(JOB_APPLY, MODE_PREVIEW, "no changes"), JOB_SUCCEEDED, "0 added");
    source =
        "resource \"terraform_data\" \"a\" {}\nimport {\n to = terraform_data.a\n id = \"x\"\n}";
    cr_expect(
        run(JOB_APPLY, look(JOB_APPLY, MODE_PREVIEW, "1 to import"), JOB_SUCCEEDED, "1 imported")
            ->reshaped);
    source = "removed {\n from = terraform_data.a\n}";
    cr_expect(
        run(JOB_APPLY, look(JOB_APPLY, MODE_PREVIEW, "1 to forget"), JOB_SUCCEEDED, "0 destroyed")
            ->reshaped);
}

/* The process with that name among those of the test's jobs, or 0. */
static pid_t job_process(const char *name)
{
    g_autoptr(GPtrArray) pids = files_list("/proc", NULL);
    g_autofree char *jobs = path_join(test_dir, "home", "jobs");
    FOR_EACH (const char, pid, pids) {
        g_autofree char *link = path_join("/proc", pid, "cwd");
        g_autofree char *directory = g_file_read_link(link, NULL);
        if (directory && g_str_has_prefix(directory, jobs) &&
            g_str_equal(read_file(text_of("/proc/%s/comm", pid)), text_of("%s\n", name)))
            return (pid_t)g_ascii_strtoll(pid, NULL, 10);
    }
    return 0;
}

/* The plan reads a FIFO, and so lasts until the test writes to it. */
static const char *begin_held_plan(void)
{
    const char *id = begin(JOB_APPLY, MODE_PREVIEW, NULL);
    WAIT_UNTIL(strstr(read_file(text_of("home/jobs/%s/output", id)), "apply_start"));
    return id;
}

Test(plan_jobs, a_tofu_plan_survives_a_restart_and_is_never_lost)
{
    use_tofu(false);
    config->tofu.stop_grace = 1;
    cr_assert(mkfifo("out/gate", 0600) == 0);
    source = text_of("data \"local_file\" \"gate\" { filename = \"%s/out/gate\" }\n%s", test_dir,
                     file_named("a"));
    executor->cancel(executor, begin_held_plan());
    await(JOB_STOPPED, "nothing was changed");

    begin_held_plan();
    pid_t tofu = job_process("tofu");
    cr_assert(tofu > 0 && kill(tofu, SIGKILL) == 0);
    await(JOB_FAILED, "killed");

    restart(begin_held_plan(), MODE_PREVIEW, NULL);
    FILE *gate = fopen("out/gate", "we");
    cr_assert(gate && fputc('\n', gate) != EOF && fclose(gate) == 0);
    cr_expect(await(JOB_SUCCEEDED, "1 to add")->plan);
}

/* Evaluates JavaScript beside the fake cloud, and returns the value as text. */
static const char *ask(const char *code)
{
    char line[4096] = "";
    cr_assert(dprintf(to_fake, "%s\n", code) > 0 && fgets(line, sizeof line, from_fake), "%s",
              code);
    return text_of("%s", g_strchomp(line));
}

#define HOLDS(code) g_str_equal(ask(code), "true")

static void use_rfs(void)
{
    const char *argv[] = {
        "node", "--input-type=module", "--eval",
        "import { createInterface } from 'node:readline';"
        "import { FakeHuawei } from '" SOURCE_DIR "/tests/fakes/huawei/cloud.js';"
        "const cloud = await FakeHuawei.start();"
        "const { stacks, faults, ledger } = cloud;"
        "const keys = cloud.environment('boss');"
        "const real = () => stacks.find('a1', 'cn-north-4', 'real');"
        "const count = (action) => ledger.lines(action).length;"
        "const hold = (action) => ledger.hold((entry) => entry.action === action);"
        "cloud.world.addProd(1);"
        "for await (const line of createInterface(process.stdin)) console.log(`${eval(line)}`);"
        "await cloud.close();",
        NULL};
    int output = -1;
    cr_assert(g_spawn_async_with_pipes(NULL, (char **)argv, NULL,
                                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                       &fake, &to_fake, &output, NULL, NULL));
    from_fake = fdopen(output, "r");
    g_setenv("HW_ACCESS_KEY", ask("keys.HW_ACCESS_KEY"), TRUE);
    g_setenv("HW_SECRET_KEY", ask("keys.HW_SECRET_KEY"), TRUE);
    g_unsetenv("HW_SECURITY_TOKEN");
    account = ask("cloud.world.account('a1').id");
    write_file("home/config.yaml",
               text_of("directory: {huawei: {tags: false}}\ncredentials: {huawei: {via: iam}}\n"
                       "huawei: {endpoints: %s}\n",
                       ask("JSON.stringify(cloud.endpoints)")));
    start_executor();
    source = "resource \"vpc\" \"a\" {\n name = var.secret\n tags = {team = \"x\"}\n}";
}

/* `stacks` lists their names. None may hold a plan. */
static void expect_only(const char *stacks)
{
    expect_text(ask("stacks.all().flatMap((stack) => [stack.name, ...stack.plans.keys()])"),
                stacks);
    expect_text(ask("cloud.violations"), "");
}

Test(plan_jobs, rfs_previews_applies_and_finds_drift)
{
    use_rfs();
    run(JOB_DESTROY, look(JOB_DESTROY, MODE_PREVIEW, "no changes"), JOB_SUCCEEDED, "nothing");
    JobResult *first = look(JOB_APPLY, MODE_PREVIEW, "1 to add");
    changes_drop_digests(first->changes);
    expect_json(
        first->changes,
        "[{'address': 'vpc.a', 'type': 'vpc', 'action': 'create', 'attributes': ["
        "{'name': 'id', 'after': '(known after apply)'}, {'name': 'name', 'after': '<sensitive>'},"
        " {'name': 'tags.team', 'after': 'x'}]}]");
    expect_only("");
    cr_expect_not(run(JOB_APPLY, first, JOB_SUCCEEDED, "1 added")->reshaped);
    cr_expect_null(run(JOB_APPLY, first, JOB_LAPSED, "other changes")->state);
    look(JOB_APPLY, MODE_DRIFT, "no drift");
    ask("stacks.tamper(real(), 'vpc.a', {tags: '{\"team\":\"y\"}'})");
    expect_json(at(look(JOB_APPLY, MODE_DRIFT, "1 resource drifted")->changes, "0.attributes"),
                "[{'name': 'tags.team', 'before': 'x', 'after': 'y'}]");
    expect_only("real");

    JobResult *destroy = look(JOB_DESTROY, MODE_PREVIEW, "1 to destroy");
    source = "resource \"vpc\" \"b\" {}\nmoved {\n from = vpc.a\n to = vpc.b\n}";
    cr_expect(run(JOB_APPLY, NULL, JOB_SUCCEEDED, "1 added")->reshaped);
    cr_expect_not(run(JOB_APPLY, NULL, JOB_SUCCEEDED, "0 added")->reshaped);
    run(JOB_DESTROY, destroy, JOB_LAPSED, "resources have changed");
    const char *deployed = state;
    run(JOB_DESTROY, look(JOB_DESTROY, MODE_PREVIEW, "1 to destroy"), JOB_SUCCEEDED, "1 destroyed");
    state = deployed;
    expect_text(text_at(look(JOB_APPLY, MODE_DRIFT, "1 resource")->changes, "0.action"), "deleted");
    /* The stack that it creates for its plan goes again. */
    run(JOB_APPLY, first, JOB_LAPSED, "other changes");
    expect_only("");
}

Test(plan_jobs, rfs_doubles_nothing_after_lost_replies)
{
    use_rfs();
    const char *spoil =
        "for (const when of ['CreateStack', 'CreateExecutionPlan', 'GetExecutionPlan', "
        "'ApplyExecutionPlan', 'DeleteExecutionPlan', 'DeleteStack']) "
        "for (const kind of ['throttle', 'reset', 'drop']) faults.add(kind, {when})";
    ask(spoil);
    JobResult *preview = look(JOB_APPLY, MODE_PREVIEW, "1 to add");
    expect_only("");
    run(JOB_APPLY, preview, JOB_SUCCEEDED, "1 added");
    expect_only("real");
    expect_text(ask("['create', 'plan', 'deploy'].map(count)"), "2,2,1");
}

Test(plan_jobs, rfs_finds_its_plan_after_a_restart)
{
    use_rfs();
    ask("hold('plan')");
    const char *id = begin(JOB_APPLY, MODE_PREVIEW, NULL);
    WAIT_UNTIL(HOLDS("count('plan') === 1"));
    restart(id, MODE_PREVIEW, NULL);
    ask("ledger.releaseAll()");
    JobResult *preview = await(JOB_SUCCEEDED, "1 to add");
    cr_expect_null(preview->state);

    ask("hold('plan')");
    id = begin(JOB_APPLY, MODE_RUN, preview);
    WAIT_UNTIL(HOLDS("count('plan') === 2"));
    restart(id, MODE_RUN, preview);
    ask("ledger.releaseAll(), hold('deploy')");
    WAIT_UNTIL(HOLDS("count('deploy') === 1"));
    restart(id, MODE_RUN, preview);
    ask("ledger.releaseAll()");
    cr_expect(await(JOB_SUCCEEDED, "1 added")->state);
    expect_only("real");
    expect_text(ask("['create', 'plan', 'deploy'].map(count)"), "2,2,1");
}

Test(plan_jobs, rfs_cleans_up_after_a_failure_a_stop_and_a_race)
{
    use_rfs();
    ask("hold('plan')");
    const char *id = begin(JOB_APPLY, MODE_PREVIEW, NULL);
    WAIT_UNTIL(HOLDS("count('plan') === 1"));
    executor->cancel(executor, id);
    await(JOB_STOPPED, "nothing was changed");
    expect_only("");

    ask("ledger.releaseAll(), ledger.failWhen = (entry) => entry.action === 'plan' && 'bad " SECRET
        "'");
    run(JOB_APPLY, NULL, JOB_SUCCEEDED, "1 added");
    begin(JOB_APPLY, MODE_PREVIEW, NULL);
    cr_expect_null(await(JOB_FAILED, "bad <sensitive>")->state);
    expect_only("real");

    ask("ledger.failWhen = () => undefined");
    JobResult *preview = look(JOB_APPLY, MODE_PREVIEW, "no changes");
    ask("faults.add(() => real().deployments.push('other'), {when: 'ApplyExecutionPlan'})");
    cr_expect_null(run(JOB_APPLY, preview, JOB_LAPSED, "from elsewhere")->state);
    expect_only("real");

    ask("faults.add({status: 403, body: {error_code: 'RF.10012507'}}, {when: "
        "'DeleteExecutionPlan'})");
    expect_has(look(JOB_APPLY, MODE_DRIFT, "no drift")->log, "may still hold");
}
