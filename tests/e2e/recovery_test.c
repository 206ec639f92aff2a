/* Crashes, and several commands on one home. */
#include "harness.h"

E2E_SUITE(recovery);

static Run *start_held(const char *accounts, int jobs_begun)
{
    Run *run = start("instances create s --account %s --region r1 --json", accounts);
    WAIT_UNTIL(ledger("begin") == jobs_begun);
    return run;
}

static Run *start_queued(const char *command)
{
    Run *run = start("%s --json", command);
    WAIT_UNTIL(strstr(printed(run), "Queued behind"));
    return run;
}

static void crash(Run *run)
{
    kill(run->pid, SIGKILL);
    finish(run, 128 + SIGKILL);
}

Test(recovery, a_second_terminal_watches_reads_logs_and_stops)
{
    make_home(3);
    make_probe_set("");
    touch("hold");
    Run *first = start_held("a1,a2,a3", 1);
    Run *watcher = start("op watch s --json");
    WAIT_UNTIL(strstr(printed(watcher), "create 3 instances"));
    WAIT_UNTIL(strstr(ok("op logs s --account a1")->out, "probe is at work"));
    expect_text(statuses(),
                "a1/r1=OPERATION_IN_PROGRESS a2/r1=WAIT_IN_PROGRESS a3/r1=WAIT_IN_PROGRESS");
    expect_text(text_at(ok("set show s --json")->json, "status"), "OPERATION_IN_PROGRESS");
    refused("is in progress", "deploy s");
    refused("is in progress", "set update s --soft");
    refused("is in progress", "op retry s");
    write_file("state", "{\"version\": 4, \"lineage\": \"x\"}");
    refused("is in progress", "state push s --account a2 --region r1 <state");

    /* A half-saved organization file must not keep anyone from stopping. */
    write_file("org.yaml", "accounts: [");
    expect_text(text_at(ok("op stop s --json")->json, "status"), "STOP_IN_PROGRESS");
    write_org(3, "");
    remove_file("hold");
    expect_counts(finish(first, 1)->json, "complete=1 cancelled=2");
    expect_counts(finish(watcher, 1)->json, "complete=1 cancelled=2");
    refused("has already ended", "op stop s");
}

Test(recovery, a_follower_takes_over_when_the_holder_finishes)
{
    make_home(3);
    make_probe_set("--parallel-operations");
    shell("touch hold.a1 hold.a2");
    Run *holder = start_held("a1", 1);
    Run *follower = start_held("a2,a3", 2);
    remove_file("hold.a1");
    finish(holder, 0);
    remove_file("hold.a2");
    expect_counts(finish(follower, 0)->json, "complete=2");
    cr_expect_eq(ledger("begin"), 3);
}

Test(recovery, a_follower_takes_over_only_its_own_operation_after_a_crash)
{
    make_home(4);
    make_probe_set("--parallel-operations");
    touch("hold");
    Run *holder = start_held("a1,a2", 1);
    Run *follower = start_held("a3,a4", 2);
    crash(holder);
    remove_file("hold");
    finish(follower, 0);
    cr_expect_eq(ledger("begin create a2"), 0);
    expect_has(ok("op list s")->out, "INTERRUPTED");
    expect_counts(ok("op resume s --json")->json, "complete=2");
    cr_expect_eq(ledger("begin"), 4);
}

Test(recovery, ctrl_c_stops_that_commands_operation_and_no_other)
{
    make_home(4);
    make_probe_set("--parallel-operations");
    shell("touch hold.a1 hold.a3");
    Run *holder = start_held("a1,a2", 1);
    Run *other = start_held("a3,a4", 2);
    kill(holder->pid, SIGINT);
    WAIT_UNTIL(strstr(printed(holder), "Ctrl-C again"));
    remove_file("hold.a1");
    expect_counts(finish(holder, 1)->json, "complete=1 cancelled=1");
    remove_file("hold.a3");
    expect_counts(finish(other, 0)->json, "complete=2");
}

Test(recovery, operations_that_share_an_instance_run_in_request_order)
{
    make_home(2);
    make_probe_set("--parallel-operations");
    touch("hold.a1");
    Run *create = start_held("a1", 1);
    Run *update = start_queued("instances update s --account a1 --region r1 --var value=two");
    Run *delete = start_queued("instances delete s --account a1 --region r1 --yes");
    Run *orphaned = start_queued("deploy s --account a1");
    Run *again = start_queued("instances create s --account a1 --region r1");
    Run *last = start_queued("instances update s --account a1 --region r1 --var value=three");
    expect_text(text_at(latest_operation(), "status"), "QUEUE_IN_PROGRESS");
    ok("instances create s --account a2 --region r1");

    remove_file("hold.a1");
    Run *all[] = {create, update, delete, orphaned, again, last};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        expect_counts(finish(all[i], 0)->json, all[i] == orphaned ? "skipped=1" : "complete=1");
    expect_text(
        shell("awk '$1 == \"end\" && $3 == \"a1\" { printf \"%%s-%%s \", $2, $5 }' ledger")->out,
        "create-one destroy-one create-two destroy-two create-one destroy-one create-three ");
    expect_json(at(instance("a1", "r1"), "overrides"), "{'value': 'three'}");
}

Test(recovery, a_set_holds_ten_operations_and_a_queued_one_can_be_stopped)
{
    make_home(1);
    make_probe_set("--parallel-operations");
    touch("hold");
    Run *first = start_held("a1", 1);
    Run *queued[9];
    for (int i = 0; i < 9; i++)
        queued[i] = start_queued("deploy s --skip-unchanged");
    refused("at most 10 unfinished operations", "deploy s");
    ok("op stop s");
    expect_counts(finish(queued[8], 1)->json, "cancelled=1");
    expect_text(statuses(), "a1/r1=OPERATION_IN_PROGRESS");
    remove_file("hold");
    finish(first, 0);
    for (int i = 0; i < 8; i++)
        expect_counts(finish(queued[i], 0)->json, "unchanged=1");
}

Test(recovery, workers_are_shared_fairly)
{
    make_home(6);
    make_probe_set("--parallel-operations --max-concurrent 4 --soft");
    g_setenv("STACKFAN_WORKERS", "2", TRUE);
    shell("touch hold.a1 hold.a2 hold.a3 hold.a4 hold.a5");
    Run *big = start_held("a1,a2,a3,a4", 2);
    Run *small = start("instances create s --account a5 --region r1");
    WAIT_UNTIL(strstr(printed(small), "create 1 instance"));
    cr_expect_eq(ledger("begin"), 2);
    remove_file("hold.a1");
    WAIT_UNTIL(ledger("begin") == 3);
    cr_expect_eq(ledger("begin create a5"), 1,
                 "the free worker goes to the operation that has none");
    shell("rm hold.*");
    expect_has(finish(big, 0)->err, "At most 2 jobs run at once here, not 4");
    finish(small, 0);
}

Test(recovery, stopping_an_interrupted_operation_collects_its_jobs)
{
    make_home(2);
    make_probe_set("");
    touch("hold");
    crash(start_held("a1,a2", 1));
    expect_text(text_at(ok("op stop s --now --json")->json, "status"), "STOP_COMPLETE");
    expect_text(statuses(), "a1/r1=CANCEL_COMPLETE a2/r1=CANCEL_COMPLETE");
    expect_text(text_at(pull_state("a1"), "resources.0.name"), "probe");
}

Test(recovery, resume_skips_an_account_suspended_meanwhile)
{
    make_home(2);
    make_probe_set("");
    touch("hold");
    crash(start_held("a1,a2", 1));
    write_org(2, " a2 ");
    remove_file("hold");
    expect_counts(ok("op resume s --json")->json, "complete=1 skipped=1");
}

Test(recovery, a_rollback_goes_on_after_a_crash)
{
    make_home(1);
    make_set_from(
        text_of("resource \"terraform_data\" \"made\" {\n  provisioner \"local-exec\" {\n    when "
                "= destroy\n"
                "    command = \"'" PROBE "/probe.sh' destroy %s a1 r1 x\"\n  }\n}\n"
                "resource \"terraform_data\" \"broken\" {\n  depends_on = [terraform_data.made]\n"
                "  provisioner \"local-exec\" { command = \"false\" }\n}\n",
                test_dir),
        "");
    touch("hold");
    crash(start_held("a1", 1));
    remove_file("hold");
    expect_has(exits(1, "op resume s")->out, "Rolled back: what it had created is destroyed.");
    expect_json(at(pull_state("a1"), "resources"), "[]");
    cr_expect_eq(ledger("begin"), 1);
}

static void expect_inoperable_after_killing(const char *victim, const char *explanation)
{
    make_home(1);
    make_probe_set("");
    ok("instances create s --account a1 --region r1");
    touch("hold");
    Run *run = start("deploy s --var value=two");
    WAIT_UNTIL(ledger("begin") == 2);
    pid_t pid = job_process(victim);
    cr_assert(pid > 0);
    kill(pid, SIGKILL);
    expect_has(finish(run, 1)->out, explanation);
    expect_has(run->out, "--force");
    cr_expect_eq(job_process("tofu") + job_process("probe.sh"), 0, "nothing of the job lives on");
    expect_text(statuses(), "a1/r1=INOPERABLE");
    expect_text(text_at(pull_state("a1"), "outputs.value.value"), "one");

    remove_file("hold");
    expect_counts(exits(1, "deploy s --json")->json, "skipped=1");
    expect_counts(exits(1, "instances delete s --account a1 --region r1 --yes --json")->json,
                  "skipped=1");
    expect_counts(exits(1, "deploy s --json")->json, "skipped=1");
    expect_counts(exits(1, "op retry s --json")->json, "skipped=1");
    cr_expect_eq(ledger("begin"), 2);
    expect_counts(ok("op retry s --force --json")->json, "complete=1");
    expect_text(text_at(instance("a1", "r1"), "outputs.value"), "two");
}

Test(recovery, a_killed_tofu_makes_the_instance_inoperable)
{
    expect_inoperable_after_killing("tofu", "Tofu was killed by signal 9");
}

Test(recovery, a_killed_runner_makes_the_instance_inoperable)
{
    expect_inoperable_after_killing("sf-runner", "runner was killed");
}

Test(recovery, a_tofu_that_will_not_stop_is_killed_after_the_grace_period)
{
    write_org(1, "");
    init_home("stop_grace: 1s");
    make_probe_set("");
    touch("hold");
    Run *run = start_held("a1", 1);
    pid_t tofu = job_process("tofu");
    cr_assert(tofu > 0);
    kill(tofu, SIGSTOP);
    expect_text(text_at(exits(1, "op stop s --now --wait --json")->json, "status"), "STOP_FAILED");
    expect_has(finish(run, 1)->err, "did not stop within the grace period");
    expect_text(statuses(), "a1/r1=INOPERABLE");
}

/* Wherever a crash lands, each instance is created exactly once. */
Test(recovery, crashes_at_many_moments_repeat_nothing)
{
    make_home(24);
    make_probe_set("--max-concurrent 3 --soft");
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    Run *run = start("instances create s --ou /prod --region r1");
    for (int done = 1; done < 20; done += 1 + pick(random, 3)) {
        WAIT_UNTIL(ledger(pick(random, 2) ? "begin" : "end") >= done &&
                   strstr(printed(run), "Operation "));
        kill(run->pid, SIGKILL);
        WAIT_UNTIL(strstr(read_file(text_of("/proc/%d/status", run->pid)), "zombie"));
        run = start("op resume s");
    }
    finish(run, 0);
    expect_counts(latest_operation(), "complete=24");
    for (int i = 1; i <= 24; i++)
        cr_expect_eq(ledger(text_of("begin create a%d ", i)), 1);
}

Test(recovery, commands_that_start_together_all_get_served)
{
    make_home(8);
    make_probe_set("--parallel-operations");
    Run *all[16];
    for (int i = 0; i < 16; i++)
        all[i] = i % 2 ? start("instances list s")
                       : start("instances create s --account a%d --region r1,r2", i / 2 + 1);
    for (int i = 0; i < 16; i++)
        finish(all[i], 0);
    cr_expect_eq(count_in(statuses(), "OPERATION_COMPLETE"), 16);
    cr_expect_eq(ledger("begin"), 16);
}

Test(recovery, a_closed_pipe_does_not_end_a_rollout)
{
    make_home(4);
    make_probe_set("");
    shell("'" STACKFAN_PROGRAM "' instances create s --ou /prod --region r1 | head -n 1");
    expect_counts(latest_operation(), "complete=4");
}

Test(recovery, a_shutdown_that_signals_every_process_saves_the_state)
{
    make_home(1);
    make_probe_set("");
    touch("hold");
    Run *run = start_held("a1", 1);
    pid_t runner = job_process("sf-runner");
    pid_t tofu = job_process("tofu");
    cr_assert(runner > 0 && tofu > 0);
    kill(runner, SIGTERM);
    kill(tofu, SIGTERM);
    expect_counts(finish(run, 1)->json, "cancelled=1");
    expect_text(text_at(pull_state("a1"), "resources.0.name"), "probe");
    expect_lacks(ok("op logs s")->out, "Two interrupts");
}

Test(recovery, a_signal_to_either_process_alone_is_a_stop_and_no_failure)
{
    static const char *const victims[] = {"tofu", "sf-runner"};
    make_home(2);
    make_probe_set("");
    touch("hold");
    for (int i = 0; i < 2; i++) {
        Run *run = start_held(text_of("a%d", i + 1), i + 1);
        pid_t pid = job_process(victims[i]);
        cr_assert(pid > 0);
        kill(pid, SIGTERM);
        expect_counts(finish(run, 1)->json, "cancelled=1");
    }
    cr_expect_eq(count_in(ok("instances list s --json")->out, "\"resource_count\": 1"), 2);
}

/* Makes `tofu init` wait while the file "slow" exists. */
static void use_slow_init(void)
{
    write_file("tofu", text_of("#!/bin/sh\nif [ $1 = init ]; then\n  while [ -e %s/slow ]; do "
                               "touch %s/initializing; sleep 0.02; done\nfi\n"
                               "exec '%s' \"$@\"\n",
                               test_dir, test_dir, g_getenv("STACKFAN_TOFU")));
    shell("chmod +x tofu");
    g_setenv("STACKFAN_TOFU", text_of("%s/tofu", test_dir), TRUE);
}

Test(recovery, a_holder_that_is_kept_by_a_slow_request_can_still_be_told_to_stop)
{
    make_home(3);
    use_slow_init();
    make_probe_set("--parallel-operations");
    shell("touch hold.a1 hold.a2 slow");
    Run *holder = start_held("a1", 1);
    Run *follower = start_held("a2,a3", 2);
    Run *slow = start("set create t --template '" BASELINE "'");
    WAIT_UNTIL(files_exist(".", "initializing"));
    remove_file("hold.a1");
    WAIT_UNTIL(strstr(printed(holder), "OPERATION_COMPLETE"));
    ok("op stop s");
    shell("rm hold.a2 slow");
    expect_counts(finish(follower, 1)->json, "complete=1 cancelled=1");
    finish(slow, 0);
    finish(holder, 0);
}

Test(recovery, ctrl_c_during_the_checks_changes_nothing)
{
    make_home(1);
    use_slow_init();
    make_probe_set("");
    touch("slow");
    Run *run = start("deploy s --template '" BASELINE "' --unset-var dir");
    WAIT_UNTIL(files_exist(".", "initializing"));
    kill(run->pid, SIGINT);
    expect_has(finish(run, 2)->err, "interrupted");
    expect_json(at(ok("set show s --json")->json, "latest_revision"), "1");
}

Test(recovery, jobs_never_get_another_commands_passed_variables)
{
    make_home(2);
    make_probe_set("--parallel-operations");
    touch("hold");
    g_setenv("PASSED", "first", TRUE);
    Run *holder = start_held("a1", 1);
    g_setenv("PASSED", "second", TRUE);
    refused("pass_env values, which differ", "instances create s --account a2 --region r1");
    ok("op stop s --now");
    finish(holder, 1);
}

Test(recovery, stop_finds_the_unfinished_operation_and_names_the_others)
{
    make_home(3);
    make_probe_set("--parallel-operations");
    shell("touch hold.a1 hold.a2");
    Run *first = start_held("a1", 1);
    Run *second = start_held("a2", 2);
    ok("instances create s --account a3 --region r1");
    expect_has(ok("op stop s --now --wait")->err, "Another operation of this set is not stopped");
    finish(second, 1);
    expect_lacks(ok("op stop s --now")->err, "Another");
    finish(first, 1);
}

Test(recovery, when_the_database_fails_no_more_jobs_start_and_nothing_is_lost)
{
    make_home(3);
    make_probe_set("");
    touch("hold");
    Run *run = start_held("a1,a2,a3", 1);
    run_sql("CREATE TRIGGER sabotage BEFORE INSERT ON states BEGIN SELECT raise(FAIL, 'disk is "
            "full'); END");
    remove_file("hold");
    expect_has(finish(run, 1)->err, "disk is full");
    cr_expect_eq(ledger("begin"), 1);
    run_sql("DROP TRIGGER sabotage");
    expect_counts(ok("op resume s --json")->json, "complete=3");
    cr_expect_eq(ledger("begin"), 3);
}

Test(recovery, a_slow_init_holds_up_no_other_template)
{
    make_home(1);
    use_slow_init();
    touch("slow");
    Run *first = start("set create s --template '" BASELINE "'");
    WAIT_UNTIL(count_files("home/cache/staging") == 1);
    Run *second = start("set create t --template '" SOURCE_DIR "/examples/demo/baseline'");
    WAIT_UNTIL(count_files("home/cache/staging") == 2);
    remove_file("slow");
    finish(second, 0);
    finish(first, 0);
    cr_expect_eq(count_in(shell("find home -name 'terraform-provider-*'")->out, "\n"), 2);
}
