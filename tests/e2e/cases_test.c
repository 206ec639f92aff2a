/* Situations that broke other fleet tools. */
#include "harness.h"

E2E_SUITE(cases);

Test(cases, c01_failures_within_tolerance_still_exit_1)
{
    make_home(100);
    make_probe_set("--no-auto-rollback");
    shell("touch fail.a7 fail.a42 fail.a99");
    Run *run = exits(
        1, "instances create s --ou /prod --region r1 --tolerance 5 --max-concurrent 3 --json");
    expect_text(text_at(run->json, "status"), "OPERATION_COMPLETE");
    expect_has(text_at(run->json, "status_message"), "3 failed");
    expect_counts(run->json, "complete=97 failed=3");
    expect_has(run->err,
               "3 instances failed for the same reason:\n  a7 in r1\n  a42 in r1\n  a99 in r1\n");
    expect_has(run->err, "quota exceeded in a7");
    expect_has(run->err, "stackfan op retry s ");
    expect_has(text_at(run->json, "failed_tasks.2.reason"), "quota exceeded in a99");
}

Test(cases, c02_retry_runs_only_the_rest_with_the_original_inputs)
{
    make_home(100);
    make_probe_set("--no-auto-rollback");
    shell("touch fail.a91 fail.a92 fail.a93");
    Run *first = exits(
        1, "instances create s --ou /prod --region r1 --tolerance 2 --max-concurrent 3 --json");
    expect_text(text_at(first->json, "status"), "OPERATION_FAILED");
    expect_counts(first->json, "complete=90 failed=3 cancelled=7");
    write_file("newer/main.tf", "variable \"dir\" {}\nvariable \"value\" {}\n");
    ok("deploy s --template newer --var value=two --account a1");

    shell("rm fail.* ledger");
    Run *retry = ok("op retry s %s --json", text_at(first->json, "stack_set_operation_id"));
    expect_counts(retry->json, "complete=10");
    expect_text(text_at(retry->json, "action"), "DEPLOY_STACK_INSTANCES");
    cr_expect_eq(ledger("begin create"), 10);
    for (int i = 91; i <= 100; i++)
        cr_expect_eq(ledger(text_of("end create a%d r1 one", i)), 1);
}

Test(cases, c03_strict_mode_explains_itself_and_soft_reaches_50)
{
    make_home(50);
    make_probe_set("");
    g_setenv("STACKFAN_WORKERS", "50", TRUE);
    Run *strict =
        ok("instances create s --account a1,a2,a3 --region r0 --max-concurrent 50 --json");
    expect_has(strict->err, "Concurrency is 1, not 50");
    expect_has(strict->err, "--tolerance 49 or --soft");
    expect_has(text_at(strict->json, "status_message"), "Concurrency is 1");
    expect_has(read_file("ledger"),
               "end create a1 r0 one\nbegin create a2 r0 one\nend create a2 r0 one\nbegin");

    shell("rm ledger; touch hold");
    Run *soft =
        start("instances create s --ou /prod --region r1 --max-concurrent 50 --soft --json");
    WAIT_UNTIL(ledger("begin") == 50);
    cr_expect_eq(ledger("end"), 0);
    remove_file("hold");
    expect_counts(finish(soft, 0)->json, "complete=50");
    expect_json(at(soft->json, "notices"), "[]");
}

Test(cases, c04_suspended_accounts_are_skipped_and_catch_up)
{
    write_org(20, " a3 a11 ");
    init_home("");
    make_probe_set("");
    Run *run = ok("instances create s --ou /prod --region r1 --json");
    expect_counts(run->json, "complete=18 skipped=2");
    expect_has(run->err, "2 instances skipped. The account is suspended.\n  a3 in r1\n  a11 in r1");
    expect_text(text_at(instance("a3", "r1"), "status"), "CANCEL_COMPLETE");

    write_org(20, " a11 ");
    expect_counts(ok("op retry s --json")->json, "complete=1");
    write_org(20, "");
    expect_counts(ok("deploy s --skip-unchanged --json")->json, "complete=1 unchanged=19");
    cr_expect_eq(ledger("end create"), 20);
}

Test(cases, c05_an_empty_ou_succeeds_and_an_unknown_one_is_refused)
{
    make_home(1);
    make_probe_set("");
    Run *run = ok("instances create s --ou /empty --region r1 --json");
    expect_text(text_at(run->json, "status"), "OPERATION_COMPLETE");
    expect_counts(run->json, "");
    expect_json(at(ok("set show s --json")->json, "organizational_unit_ids"), "['ou-empty']");
    refused("unknown OU '/emtpy'. Did you mean '/empty'?",
            "instances create s --ou /emtpy --region r1");
    refused("unknown OU 'ou-nowhere'", "instances create s --ou ou-prod,ou-nowhere --region r1");
}

Test(cases, c06_a_failed_destroy_keeps_the_instance_and_its_state)
{
    make_home(3);
    make_probe_set("");
    ok("instances create s --ou /prod --region r1");
    touch("fail.a2");
    expect_counts(
        exits(1, "instances delete s --ou /prod --region r1 --tolerance 1 --yes --json")->json,
        "complete=2 failed=1");
    expect_text(statuses(), "a2/r1=OPERATION_FAILED");
    expect_text(text_at(pull_state("a2"), "resources.0.name"), "probe");

    remove_file("fail.a2");
    expect_has(refused("pass --yes", "op retry s")->out,
               "deletes 1 instance of s and destroys 1 resource");
    expect_counts(ok("op retry s --yes --json")->json, "complete=1");
    expect_text(places(), "");
    cr_expect_eq(ledger("end destroy a2"), 2);
}

Test(cases, c07_a_departed_account_can_be_pulled_and_forgotten)
{
    make_home(3);
    make_probe_set("");
    ok("instances create s --ou /prod --region r1");
    write_org(2, "");
    Run *deploy = ok("deploy s --var value=two --json");
    expect_counts(deploy->json, "complete=2 skipped=1");
    expect_has(deploy->err, "has left the organization");
    expect_has(deploy->err, "instances delete s --account a3 --region r1 --retain");
    json_t *state = pull_state("a3");
    expect_text(text_at(state, "outputs.value.value"), "one");

    expect_has(ok("instances delete s --account a3 --region r1 --yes")->out,
               "deletes 0 instances of s and destroys 0 resources. 1 will be skipped");
    g_setenv("STACKFAN_TOFU", "/nonexistent/tofu", TRUE);
    expect_counts(ok("instances delete s --account a3 --region r1 --retain --yes --json")->json,
                  "complete=1");
    expect_text(places(), "a1/r1 a2/r1");
    cr_expect_eq(ledger("begin destroy a3"), 0);
    cr_expect(json_equal(state, pull_state("a3")));
}

Test(cases, c08_ids_in_a_csv_stay_as_typed)
{
    write_file("org.csv", "\xEF\xBB\xBFid,ou\r\nboss,/\r\n012345671234,/prod\r\n");
    ok("init --org org.csv --management-account boss");
    make_probe_set("");
    write_file("ids.csv", "\xEF\xBB\xBF"
                          "012345671234\r\n1.23457E+11\r\n");
    refused("ids.csv:2: '1.23457E+11' is not an account id",
            "instances create s --accounts-file ids.csv --region r1");
    cr_expect_eq(ledger("begin"), 0);

    write_file("ids.csv", "\xEF\xBB\xBF"
                          "012345671234\r\n");
    ok("instances create s --accounts-file ids.csv --region r1");
    cr_expect_eq(ledger("end create 012345671234 r1"), 1);
}

Test(cases, c09_parallel_jobs_share_one_copy_of_each_provider)
{
    make_home(50);
    ok("set create s --template '" BASELINE "' --var out=%s/out", test_dir);
    ok("set create other --template '" SOURCE_DIR "/examples/demo/baseline'");
    files_remove_tree("home/cache");
    g_setenv("STACKFAN_WORKERS", "50", TRUE);
    expect_counts(
        ok("instances create s --ou /prod --region r1 --max-concurrent 100%% --soft --json")->json,
        "complete=50");
    cr_expect_eq(count_files("out"), 50);
    ok("instances create other --account a1 --region r1 --var cloud=%s/cloud", test_dir);
    const char *copies =
        shell("find home -name 'terraform-provider-*' -printf '%%f %%m\\n' | sort")->out;
    cr_expect_eq(count_in(copies, "\n"), 2, "%s", copies);
    cr_expect_eq(count_in(copies, " 555\n") + count_in(copies, " 500\n"), 2, "%s", copies);
    cr_expect_eq(count_files("home/jobs"), 0);
}

static void expect_saved_and_redeployable(const json_t *operation)
{
    expect_text(text_at(operation, "status"), "STOP_COMPLETE");
    expect_counts(operation, "cancelled=2");
    expect_text(text_at(pull_state("a1"), "resources.0.instances.0.status"), "tainted");
    cr_expect_eq(ledger("begin"), 1, "a stopped job does not roll back");
    remove_file("hold");
    expect_counts(ok("deploy s --json")->json, "complete=2");
}

static Run *start_slow_apply(void)
{
    make_home(2);
    make_probe_set("");
    touch("hold");
    Run *run = start("instances create s --ou /prod --region r1 --json");
    WAIT_UNTIL(ledger("begin") == 1);
    return run;
}

Test(cases, c10_stop_now_saves_the_state)
{
    Run *run = start_slow_apply();
    ok("op stop s --now");
    expect_saved_and_redeployable(finish(run, 1)->json);
}

Test(cases, c10_a_second_ctrl_c_interrupts_and_saves_the_state)
{
    Run *run = start_slow_apply();
    kill(run->pid, SIGINT);
    WAIT_UNTIL(strstr(printed(run), "Ctrl-C again"));
    kill(run->pid, SIGINT);
    expect_saved_and_redeployable(finish(run, 1)->json);
}

Test(cases, c10_one_ctrl_c_lets_the_running_job_finish)
{
    Run *run = start_slow_apply();
    kill(run->pid, SIGINT);
    WAIT_UNTIL(strstr(printed(run), "Ctrl-C again"));
    remove_file("hold");
    expect_counts(finish(run, 1)->json, "complete=1 cancelled=1");
    expect_text(statuses(), "a1/r1=OPERATION_COMPLETE a2/r1=CANCEL_COMPLETE");
    expect_counts(ok("deploy s --json")->json, "complete=2");
    cr_expect_eq(ledger("begin create a1"), 1);
}

Test(cases, c11_kill_9_with_five_applies_running_loses_nothing)
{
    make_home(9);
    make_probe_set("");
    shell("touch hold.a3 hold.a4 hold.a5 hold.a6 hold.a7");
    Run *run = start("instances create s --ou /prod --region r1 --max-concurrent 5 --soft");
    WAIT_UNTIL(ledger("begin") == 7 && ledger("end") == 2);
    kill(run->pid, SIGKILL);
    finish(run, 128 + SIGKILL);

    /* Two jobs end while nobody is there; three still run when it is resumed. */
    shell("rm hold.a3 hold.a4");
    WAIT_UNTIL(ledger("end") == 4);
    cr_expect(json_flag(latest_operation(), "interrupted"));
    expect_has(exits(1, "op watch s")->out, "stackfan op resume s");
    refused("was interrupted. Finish it with 'stackfan op resume s'", "deploy s");
    cr_expect_eq(ledger("begin"), 7, "commands that read deploy nothing");

    Run *resume = start("op resume s --json");
    WAIT_UNTIL(ledger("end") == 6);
    shell("rm hold.*");
    expect_counts(finish(resume, 0)->json, "complete=9");
    for (int i = 1; i <= 9; i++) {
        cr_expect_eq(ledger(text_of("begin create a%d ", i)), 1);
        expect_text(text_at(pull_state(text_of("a%d", i)), "resources.0.name"), "probe");
    }
    cr_expect_eq(count_files("home/jobs"), 0);
}

Test(cases, c12_no_background_process_survives_the_job)
{
    make_home(1);
    make_set_from(
        text_of(
            "resource \"terraform_data\" \"x\" {\n  provisioner \"local-exec\" {\n    command = "
            "<<-EOT\n"
            "      sleep 600 >/dev/null 2>&1 &\n      echo $! >>%s/pids\n"
            "      setsid env -i /bin/sh -c 'trap \"\" TERM INT HUP; sleep 600' >/dev/null 2>&1 &\n"
            "      echo $! >>%s/pids\n    EOT\n  }\n}\n",
            test_dir, test_dir),
        "");
    ok("instances create s --account a1 --region r1");
    cr_expect_eq(count_in(read_file("pids"), "\n"), 2);
    shell("for pid in $(cat pids); do test ! -e /proc/$pid || exit 1; done");
    cr_expect_eq(job_process("sleep"), 0);
}

Test(cases, c13_outputs_are_listed_and_secrets_masked)
{
    make_home(50);
    make_set_from(
        "variable \"stackfan_account_id\" {}\nvariable \"stackfan_region\" {}\n"
        "output \"name\" { value = \"logs-${var.stackfan_account_id}-${var.stackfan_region}\" }\n"
        "output \"token\" {\n  value = \"hunter2-${var.stackfan_account_id}\"\n  sensitive = "
        "true\n}\n",
        "--max-concurrent 3 --soft");
    ok("instances create s --ou /prod --region r1,r2");
    const char *table = ok("outputs s")->out;
    cr_expect_eq(count_in(table, " logs-a"), 100);
    cr_expect_eq(count_in(table, "<sensitive>"), 100);
    expect_has(table, "a17      a17   r2      name    logs-a17-r2\n");
    Run *json = ok("outputs s --json");
    cr_expect_eq(json_array_size(at(json->json, "instances")), 100);
    expect_json(at(json->json, "instances.1.outputs"),
                "{'name': 'logs-a1-r2', 'token': '<sensitive>'}");
    expect_lacks(text_of("%s%s%s", table, json->out, ok("op logs s")->out), "hunter2");
}
