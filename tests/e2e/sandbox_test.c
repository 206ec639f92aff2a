/* What a template can reach from the sandbox, and that jobs still stop and recover in it. */
#include "harness.h"

E2E_SUITE(sandbox);

#define CREATE_ONE "instances create s --account a1 --region r1"

/* `settings` go under "sandbox:". */
static void configure(const char *tofu_settings, const char *settings)
{
    init_home(tofu_settings);
    write_file("home/config.yaml",
               text_of("%ssandbox: {%s}\n", read_file("home/config.yaml"), settings));
}

/* The home and org.yaml lie below the writable directory. */
static void make_sandboxed_home(int accounts, const char *tofu_settings)
{
    write_org(accounts, "");
    configure(tofu_settings, text_of("enabled: true, writable: [%s], readable: [%s]", test_dir,
                                     g_getenv("STACKFAN_TOFU")));
}

/* Creates a set whose one resource runs `script`, with the test's directory as $dir. */
static void make_script_set(const char *name, const char *script)
{
    write_file("t/main.tf", "resource \"random_id\" \"x\" {\n  byte_length = 1\n"
                            "  provisioner \"local-exec\" { command = \"sh script\" }\n}\n");
    write_file("t/script", text_of("dir=%s\n%s\n", test_dir, script));
    ok("set create %s --template t --no-auto-rollback", name);
}

/* Puts `script` in front of tofu. It can call the real one as $tofu. */
static void wrap_tofu(const char *script)
{
    write_file("tofu", text_of("#!/bin/sh\ndir=%s tofu='%s'\n%s\nexec \"$tofu\" \"$@\"\n", test_dir,
                               g_getenv("STACKFAN_TOFU"), script));
    shell("chmod +x tofu");
    g_setenv("STACKFAN_TOFU", text_of("%s/tofu", test_dir), TRUE);
}

static Run *start_held(const char *tofu_settings)
{
    make_sandboxed_home(1, tofu_settings);
    make_probe_set("");
    touch("hold");
    Run *run = start(CREATE_ONE " --json");
    WAIT_UNTIL(ledger("begin") == 1);
    return run;
}

static void signal_job(const char *name, int number)
{
    pid_t pid = job_process(name);
    cr_assert(pid > 0, "no %s is running", name);
    kill(pid, number);
}

Test(sandbox, the_baseline_rolls_out_and_is_destroyed)
{
    make_sandboxed_home(3, "");
    ok("set create s --template '" BASELINE "' --var out=%s/out --max-concurrent 3", test_dir);
    expect_counts(ok("instances create s --ou /prod --region r1 --json")->json, "complete=3");
    cr_expect_eq(count_files("out"), 3);
    refused("not valid", "deploy s --var retention_days=many");
    ok("instances delete s --ou / --region r1 --yes");
    cr_expect_eq(count_files("out"), 0);
}

Test(sandbox, a_job_sees_only_its_own_files_and_processes)
{
    Run *other = start_held("");
    make_script_set("t", "ls $dir/home >$dir/seen.home\n"
                         "ls $dir/home/jobs | wc -l >$dir/seen.jobs\n"
                         "ls .. >$dir/seen.own\n"
                         "ls -d /tmp/sf-* | wc -l >$dir/seen.temp\n"
                         "cat $dir/org.yaml $dir/home/stackfan.db >$dir/seen.secrets\n"
                         "ls -d /etc/shadow /etc/ssl/private /var '" PROBE "' >$dir/seen.host\n"
                         "cat /proc/[0-9]*/comm >$dir/seen.processes\n"
                         "cat /proc/self/status >$dir/seen.status");
    ok("instances create t --account a1 --region r1");
    expect_text(read_file("seen.home"), "cache\njobs\n");
    expect_text(read_file("seen.jobs"), "1\n");
    expect_text(read_file("seen.own"), "home\ntemplate\nvalues\n");
    expect_text(read_file("seen.temp"), "1\n");
    expect_text(read_file("seen.secrets"), "");
    expect_text(read_file("seen.host"), "");
    cr_expect_eq(count_in(read_file("seen.processes"), "tofu\n"), 1);
    expect_lacks(read_file("seen.processes"), "stackfan");
    expect_lacks(read_file("seen.processes"), "sf-runner");
    expect_has(read_file("seen.status"), "CapEff:\t0000000000000000");
    remove_file("hold");
    finish(other, 0);
}

Test(sandbox, a_job_writes_only_where_it_may)
{
    write_org(1, "");
    shell("mkdir out reference elsewhere && echo known >reference/file");
    configure("", "enabled: true, writable: [../out], readable: [../reference]");
    make_script_set(
        "s", "for place in . $HOME $TMPDIR $dir/out; do touch $place/new || exit 1; done\n"
             "for place in / /tmp /usr /etc ../values $TF_DATA_DIR $dir/home/cache/providers "
             "$dir/reference; do\n  [ -d $place -a ! -w $place ] || exit 1\ndone\n"
             "mkdir -p $dir/elsewhere && touch $dir/elsewhere/new $dir/home/new\n"
             "cp $dir/reference/file $dir/out");
    ok(CREATE_ONE);
    expect_text(read_file("out/file"), "known\n");
    cr_expect_eq(count_files("elsewhere"), 0);
    cr_expect(!files_exist("home", "new"));
}

Test(sandbox, a_write_outside_the_writable_directories_fails_the_job)
{
    write_org(1, "");
    configure("", "enabled: true");
    ok("set create s --template '" BASELINE "' --var out=%s/out", test_dir);
    expect_has(exits(1, CREATE_ONE)->out, "read-only file system");
}

Test(sandbox, secrets_stay_hidden_and_in_place_behind_links)
{
    make_sandboxed_home(1, "");
    shell("mkdir -p deep/er && mv home org.yaml deep/er && ln -s deep/er/home deep/er/org.yaml .");
    make_script_set("s", "cat $dir/org.yaml $dir/deep/er/org.yaml $dir/deep/er/home/config.yaml "
                         ">$dir/seen\n"
                         "! touch ../result.json && ! mv $dir/deep $dir/moved");
    ok(CREATE_ONE);
    expect_text(read_file("seen"), "");
}

Test(sandbox, init_validate_and_the_variable_check_are_confined)
{
    make_sandboxed_home(1, "");
    wrap_tofu(text_of("echo $1 $(cat $dir/org.yaml $dir/home/config.yaml 2>/dev/null)"
                      " $([ -d '%s' ] && echo mirror)"
                      " $([ -w $dir/home/cache/providers ] && echo store) >>$dir/ledger",
                      g_getenv("STACKFAN_PROVIDER_MIRROR")));
    ok("set create s --template '" BASELINE "' --var out=%s/out", test_dir);
    ok(CREATE_ONE);
    expect_text(shell("sort -u ledger")->out, "apply\ninit mirror\nplan\nvalidate\n");
}

Test(sandbox, a_state_that_is_no_regular_file_is_refused)
{
    static const char *const scripts[] = {
        "ln -sf $dir/home/other.tfstate terraform.tfstate",
        "ln -s $dir/home/stackfan.db errored.tfstate",
        "mkfifo errored.tfstate",
    };
    make_sandboxed_home(1, "");
    write_file("home/other.tfstate",
               "{\"version\": 4, \"lineage\": \"other\", \"serial\": 9, \"resources\": []}");
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        make_script_set(text_of("s%zu", i), scripts[i]);
        expect_has(exits(1, "instances create s%zu --account a1 --region r1", i)->out,
                   "not a regular file");
        expect_has(ok("instances list s%zu", i)->out, "INOPERABLE");
    }
    expect_text(run_sql("SELECT count(*) FROM states"), "0|");
    cr_expect_eq(count_files("home/salvage"), 0);
}

Test(sandbox, links_and_fifos_that_init_leaves_are_refused)
{
    static const char *const rows[][2] = {
        {"ln -s $dir/org.yaml .terraform.lock.hcl", "not a regular file"},
        {"mkfifo .terraform.lock.hcl", "not a regular file"},
        {"ln -s $dir/home/stackfan.db $TF_DATA_DIR/x", "leads out of"},
        {"mkfifo $TF_DATA_DIR/x", "neither a regular file nor"},
        {"ln -s . $TF_DATA_DIR/x", "nested more than"},
        {"ln -s $dir/home $TF_DATA_DIR/providers", "is a link"},
        {"cd $TF_DATA_DIR; mkdir -p providers/a/b/c/1; ln -s $dir/home providers/a/b/c/1/x",
         "is a link"},
    };
    make_sandboxed_home(1, "");
    make_set_from("output \"x\" { value = 1 }\n", "");
    wrap_tofu("[ $1 != init ] || . $dir/init.sh; exit 0");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        write_file("init.sh", rows[i][0]);
        refused(rows[i][1], "set create t --template main.tf");
    }
}

Test(sandbox, stop_now_interrupts_once_and_saves_the_state)
{
    Run *run = start_held("");
    ok("op stop s --now --wait");
    expect_counts(finish(run, 1)->json, "cancelled=1");
    expect_text(text_at(pull_state("a1"), "resources.0.name"), "probe");
    cr_expect_eq(count_in(ok("op logs s")->out, "Interrupt received"), 1);
}

Test(sandbox, a_shutdown_that_signals_every_process_saves_the_state)
{
    Run *run = start_held("");
    signal_job("bwrap", SIGTERM);
    WAIT_UNTIL(job_process("bwrap") == 0);
    signal_job("sf-runner", SIGTERM);
    signal_job("tofu", SIGTERM);
    expect_counts(finish(run, 1)->json, "cancelled=1");
    expect_text(text_at(pull_state("a1"), "resources.0.name"), "probe");
}

Test(sandbox, the_kill_after_the_grace_period_reaches_tofu)
{
    Run *run = start_held("stop_grace: 1s");
    signal_job("tofu", SIGSTOP);
    exits(1, "op stop s --now --wait");
    expect_has(finish(run, 1)->err, "did not stop within the grace period");
    cr_expect_eq(job_process("tofu"), 0);
}

Test(sandbox, a_job_survives_a_crash_of_stackfan)
{
    Run *run = start_held("");
    kill(run->pid, SIGKILL);
    finish(run, 128 + SIGKILL);
    remove_file("hold");
    expect_counts(ok("op resume s --json")->json, "complete=1");
    cr_expect_eq(ledger("begin"), 1);
}

Test(sandbox, a_killed_tofu_makes_the_instance_inoperable)
{
    Run *run = start_held("");
    signal_job("tofu", SIGKILL);
    expect_has(finish(run, 1)->err, "killed by signal 9");
    expect_text(statuses(), "a1/r1=INOPERABLE");
}

Test(sandbox, a_killed_runner_leaves_no_sandbox_behind)
{
    Run *run = start_held("");
    signal_job("sf-runner", SIGKILL);
    expect_has(finish(run, 1)->err, "runner was killed");
    WAIT_UNTIL(job_process("tofu") == 0 && job_process("probe.sh") == 0);
}

Test(sandbox, background_processes_end_with_the_job)
{
    make_sandboxed_home(1, "");
    make_script_set("s", "setsid env -i flock $dir/held sh -c \"touch $dir/began; sleep 600\""
                         " >/dev/null 2>&1 &\n"
                         "until [ -e $dir/began ]; do sleep 0.02; done");
    ok(CREATE_ONE);
    shell("flock --nonblock held true");
}

Test(sandbox, without_bubblewrap_it_is_refused_unless_turned_off)
{
    make_sandboxed_home(1, "");
    make_set_from("resource \"terraform_data\" \"x\" {}\n", "");
    g_setenv("PATH", test_dir, TRUE);
    expect_has(refused("'bwrap' is not on PATH", CREATE_ONE)->err, "sandbox: {enabled: false}");
    configure("", "enabled: false");
    ok(CREATE_ONE);
}

Test(sandbox, a_bubblewrap_that_fails_is_quoted)
{
    make_sandboxed_home(1, "");
    make_set_from("resource \"terraform_data\" \"x\" {}\n", "");
    g_autofree char *real = g_find_program_in_path("bwrap");
    write_file("bin/bwrap", text_of("#!/bin/sh\ncase \"$*\" in *$(cat %s/failing)*)\n"
                                    "  echo 'bwrap: no namespaces left' >&2; exit 1\nesac\n"
                                    "exec '%s' \"$@\"\n",
                                    test_dir, real));
    shell("chmod +x bin/bwrap");
    g_setenv("PATH", text_of("%s/bin:%s", test_dir, g_getenv("PATH")), TRUE);
    write_file("failing", "--unshare");
    expect_has(refused("no namespaces left", CREATE_ONE)->err, "allow user namespaces");
    write_file("failing", "-auto-approve");
    expect_has(exits(1, CREATE_ONE)->out, "bwrap: no namespaces left");
    expect_text(statuses(), "a1/r1=OPERATION_FAILED");
}

Test(sandbox, a_directory_that_cannot_be_shared_is_refused_by_its_key)
{
    static const char *const rows[][2] = {
        {"writable: [../missing]", "correct sandbox.writable"},
        {"readable: [../missing]", "correct sandbox.readable"},
        {"writable: [/tmp]", "name a narrower directory"},
        {"readable: [.]", "must see nothing of"},
    };
    make_sandboxed_home(1, "");
    make_probe_set("");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        configure("", text_of("enabled: true, %s", rows[i][0]));
        refused(rows[i][1], CREATE_ONE);
    }
}
