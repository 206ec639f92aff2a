/* What happens inside one job. */
#include "harness.h"

E2E_SUITE(tofu);

#define CREATE_ONE "instances create s --account a1 --region r1"

Test(tofu, modules_aliases_and_lifecycle_work)
{
    make_home(1);
    ok("set create s --template '" SOURCE_DIR "/tests/templates/modules' --var dir=%s", test_dir);
    ok(CREATE_ONE);
    expect_text(read_file("a1.txt"), "note: first\n");
    ok("deploy s --var text=second");
    expect_text(read_file("a1.txt"), "note: second\n");
    expect_text(text_at(instance("a1", "r1"), "outputs.pinned"), "first");
    expect_has(exits(1, "instances delete s --account a1 --region r1 --yes")->out,
               "prevent_destroy");
    expect_text(read_file("a1.txt"), "note: second\n");
}

Test(tofu, a_zip_is_the_same_template_as_its_directory)
{
    make_home(1);
    make_probe_set("");
    ok(CREATE_ONE);
    shell("cd '" PROBE "' && cmake -E tar cf %s/probe.zip --format=zip main.tf probe.sh", test_dir);
    expect_counts(ok("deploy s --template probe.zip --skip-unchanged --json")->json, "unchanged=1");
}

Test(tofu, events_and_logs_are_kept)
{
    make_home(1);
    ok("set create s --template '" BASELINE "' --var out=%s", test_dir);
    ok(CREATE_ONE);
    json_t *events = at(instance("a1", "r1"), "stack_events");
    cr_assert_eq(json_array_size(events), 5);
    expect_text(text_at(events, "0.event_type"), "CREATION_IN_PROGRESS");
    expect_text(text_at(events, "3.event_type"), "CREATION_COMPLETE");
    expect_text(text_at(events, "3.resource_type"), "local_file");
    expect_text(text_at(events, "4.event_type"), "SUMMARY");
    const char *log = ok("op logs s")->out;
    expect_has(log, "local_file.policy: Creation complete");
    expect_lacks(log, "development overrides");
}

Test(tofu, a_failed_update_rolls_back_to_the_last_good_inputs)
{
    make_home(1);
    make_probe_set("");
    ok(CREATE_ONE);
    touch("fail.bad");
    expect_has(exits(1, "deploy s --var value=bad")->out,
               "Rolled back to its last successful deployment, of revision 1.");
    cr_expect_eq(ledger("end create a1 r1 one"), 2);
    json_t *after = instance("a1", "r1");
    expect_text(text_at(after, "status"), "OPERATION_FAILED");
    expect_text(text_at(after, "outputs.value"), "one");
    expect_json(at(after, "revision"), "1");
    expect_has(ok("op logs s")->out, "-- rollback");
    json_t *set = ok("set show s --json")->json;
    expect_json(at(set, "latest_revision"), "2");
    expect_json(at(set, "promoted_revision"), "1");
    /* Its inputs match again, but its last attempt failed. */
    expect_counts(ok("deploy s --unset-var value --skip-unchanged --json")->json, "complete=1");
}

Test(tofu, a_failed_first_apply_is_destroyed_unless_rollback_is_off)
{
    make_home(2);
    make_probe_set("");
    touch("fail.one");
    exits(1, CREATE_ONE);
    expect_json(at(pull_state("a1"), "resources"), "[]");
    ok("set update s --no-auto-rollback");
    expect_has(exits(1, "instances create s --account a2 --region r1")->out,
               "auto rollback is off");
    expect_text(text_at(pull_state("a2"), "resources.0.instances.0.status"), "tainted");
}

Test(tofu, a_failure_before_any_change_needs_no_rollback)
{
    make_home(2);
    make_set_from(
        "variable \"stackfan_account_id\" {\n  validation {\n    condition = "
        "var.stackfan_account_id != \"a1\"\n"
        "    error_message = \"Not this one.\"\n  }\n}\nresource \"terraform_data\" \"x\" {}\n",
        "");
    Run *run = exits(1, "instances create s --ou /prod --region r1 --tolerance 1 --json");
    expect_counts(run->json, "complete=1 failed=1");
    expect_has(run->err, "Not this one.");
    expect_lacks(run->err, "olled back");
}

Test(tofu, a_timeout_interrupts_the_job_and_saves_its_state)
{
    make_home(1);
    make_probe_set("--timeout 1s");
    touch("hold");
    expect_has(exits(1, CREATE_ONE)->out, "Timed out after 1s");
    expect_text(statuses(), "a1/r1=OPERATION_FAILED");
    remove_file("hold");
    ok("set update s --timeout 1h");
    ok("op retry s");
}

Test(tofu, a_revision_that_drops_a_provider_destroys_its_resources)
{
    make_home(1);
    ok("set create s --template '" BASELINE "' --var out=%s/out", test_dir);
    ok(CREATE_ONE);
    write_file("bare.tf", "output \"x\" { value = 1 }\n");
    refused("add --unset-var out", "deploy s --template bare.tf");
    expect_has(ok("deploy s --template bare.tf --unset-var out")->out, "2 destroyed");
    cr_expect_eq(count_files("out"), 0);
}

Test(tofu, a_damaged_provider_is_not_used_for_a_new_template)
{
    make_home(1);
    ok("set create s --template '" BASELINE "'");
    shell("for file in $(find home/cache -name 'terraform-provider-local*'); do chmod u+w $file; "
          "echo >>$file; done");
    expect_has(exits(1, "set create t --template '" SOURCE_DIR "/examples/demo/baseline'")->err,
               "remove ");
}

Test(tofu, push_adopts_a_terraform_state_and_recreates_nothing)
{
    make_home(1);
    write_file("tofurc",
               text_of("provider_installation {\n filesystem_mirror { path = \"%s\" }\n}\n",
                       g_getenv("STACKFAN_PROVIDER_MIRROR")));
    shell("mkdir old && cp '" BASELINE
          "/main.tf' old && cd old && export TF_CLI_CONFIG_FILE=../tofurc &&"
          " \"$STACKFAN_TOFU\" init && \"$STACKFAN_TOFU\" apply -auto-approve -var out=%s/out"
          " -var stackfan_account_id=a1 -var stackfan_region=r1 &&"
          " sed s/registry.opentofu.org/registry.terraform.io/g terraform.tfstate >../state",
          test_dir);
    const char *policy = read_file("out/a1.r1.json");
    ok("set create s --template '" BASELINE "' --var out=%s/out", test_dir);
    expect_has(ok("state push s --account a1 --region r1 <state")->out, "2 resources");
    expect_text(ok("state pull s --account a1 --region r1")->out, read_file("state"));
    expect_json(at(instance("a1", "r1"), "revision"), "null");
    expect_has(ok("deploy s --skip-unchanged")->out, "0 added, 0 changed, 0 destroyed");
    expect_text(read_file("out/a1.r1.json"), policy);

    write_file("other",
               "{\"version\": 4, \"lineage\": \"other\", \"serial\": 9, \"resources\": []}");
    refused("another lineage", "state push s --account a1 --region r1 <other");
    refused("has no higher serial", "state push s --account a1 --region r1 <state");
    refused("not valid JSON", "state push s --account a1 --region r1 <tofurc");
    refused("standard input is empty", "state push s --account a1 --region r1");
    refused("unknown account 'a9'", "state push s --account a9 --region r1 <other");
    ok("state push s --account a1 --region r1 --yes <other");
}

Test(tofu, an_adopted_state_is_never_rolled_back)
{
    make_home(2);
    make_probe_set("");
    ok(CREATE_ONE);
    ok("state pull s --account a1 --region r1 >state");
    refused("lineage of the instance in account a1, region r1",
            "state push s --account a2 --region r1 <state");
    ok("state push s --account a2 --region r1 --yes <state");
    touch("fail.two");
    expect_has(exits(1, "deploy s --account a2 --var value=two")->out,
               "no successful deployment to return to");
    expect_text(text_at(pull_state("a2"), "resources.0.name"), "probe");
}

Test(tofu, retained_states_outlive_their_set)
{
    make_home(1);
    make_probe_set("");
    ok(CREATE_ONE);
    refused("still has 1 instance", "set delete s");
    ok("instances delete s --ou / --region r1 --retain --yes");
    ok("set delete s");
    cr_expect_eq(ledger("begin destroy"), 0);
    ok("state pull s --account a1 --region r1 >state");
    make_probe_set("");
    ok("state push s --account a1 --region r1 <state");
    ok("instances delete s --ou / --region r1 --yes");
    cr_expect_eq(ledger("end destroy a1"), 1);
}

Test(tofu, a_job_sees_only_the_allowed_environment)
{
    make_home(1);
    g_setenv("HW_SECRET_KEY", "servers-own-key", TRUE);
    g_setenv("TF_VAR_x", "leaked", TRUE);
    g_setenv("PASSED", "through", TRUE);
    make_set_from(text_of("resource \"terraform_data\" \"x\" {\n  provisioner \"local-exec\" {\n"
                          "    command = \"(env;  stat -c %%a $TMPDIR) >%s/seen\"\n  }\n}\n",
                          test_dir),
                  "");
    ok(CREATE_ONE);
    const char *seen = read_file("seen");
    expect_has(seen, "PASSED=through");
    expect_lacks(seen, "servers-own-key");
    expect_lacks(seen, "leaked");
    expect_lacks(seen, "STACKFAN_HOME");
    expect_has(seen, text_of("HOME=%s/home/jobs/", test_dir));
    cr_expect(g_str_has_suffix(seen, "\n700\n"), "a private TMPDIR:\n%s", seen);
}

Test(tofu, a_flood_of_output_is_capped_and_the_error_survives)
{
    make_home(1);
    make_set_from("resource \"terraform_data\" \"x\" {\n  provisioner \"local-exec\" {\n"
                  "    command = \"yes $(printf %02000d 0) | head -n 6000; exit 7\"\n  }\n}\n",
                  "--no-auto-rollback");
    expect_has(exits(1, CREATE_ONE)->out, "exit status 7");
    const char *log = ok("op logs s")->out;
    expect_has(log, "the middle is left out");
    cr_expect_lt(strlen(log), 5500000);
}

Test(tofu, a_torn_state_keeps_the_last_good_one)
{
    make_home(1);
    make_probe_set("");
    ok(CREATE_ONE);
    touch("hold");
    Run *run = start("deploy s --var value=two");
    WAIT_UNTIL(ledger("begin") == 2);
    kill(run->pid, SIGKILL);
    finish(run, 128 + SIGKILL);
    remove_file("hold");
    WAIT_UNTIL(job_process("sf-runner") == 0);
    shell("truncate -s 100 home/jobs/*/template/terraform.tfstate");
    expect_has(exits(1, "op resume s")->out, "What it wrote is kept as");
    expect_text(statuses(), "a1/r1=INOPERABLE");
    expect_text(text_at(pull_state("a1"), "outputs.value.value"), "one");
    cr_expect_eq(count_files("home/salvage"), 1);
}

Test(tofu, a_broken_template_is_reported_once)
{
    static const char *const rows[][2] = {
        {"resource \"x\" \"y\" {\n", "main.tf:1: this block is never closed"},
        {"\noutput \"x\" { value = var.nope }\n", "on main.tf line 2"},
        {"resource \"nosuch_thing\" \"x\" {}\n", "the template cannot be initialized"},
        {"resource \"local_file\" \"x\" { colour = 1 }\n", "\"colour\" is not expected"},
        {"terraform {\n  backend \"s3\" {}\n}\n", "main.tf:2: remove the backend block"},
        {"import {\n  to = terraform_data.x\n  id = \"1\"\n}\nresource \"terraform_data\" \"x\" "
         "{}\n",
         "--no-auto-rollback"},
    };
    make_home(3);
    make_set_from("output \"x\" { value = 1 }\n", "");
    ok("instances create s --ou /prod --region r1");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        write_file("main.tf", rows[i][0]);
        refused(rows[i][1], "set create t --template main.tf");
        cr_expect_eq(count_in(refused(rows[i][1], "deploy s --template main.tf")->err, rows[i][1]),
                     1);
    }
    ok("set create t --template main.tf --no-auto-rollback");
    refused("needs auto rollback off", "set update t --auto-rollback");
    g_setenv("STACKFAN_TOFU", "no-such-tofu", TRUE);
    refused("cannot find the program 'no-such-tofu'", "deploy s");
}

Test(tofu, a_new_instance_says_that_a_retained_state_exists)
{
    make_home(1);
    make_probe_set("");
    ok(CREATE_ONE);
    refused("no state was retained", "state pull s --account a1 --region r1 --retained");
    ok("instances delete s --ou / --region r1 --retain --yes");
    expect_has(ok(CREATE_ONE " --var value=two")->out, "state pull --retained");
    expect_text(text_at(ok("state pull s --account a1 --region r1 --retained")->json,
                        "outputs.value.value"),
                "one");
}

#define BROKEN                                                                                     \
    "resource \"terraform_data\" \"broken\" {\n  provisioner \"local-exec\" { command = "          \
    "\"false\" }\n}\n"

Test(tofu, a_rollback_never_destroys_a_resource_that_was_moved)
{
    make_home(1);
    make_set_from("resource \"terraform_data\" \"db\" {}\n", "");
    ok(CREATE_ONE);
    const char *id = text_at(pull_state("a1"), "resources.0.instances.0.attributes.id");
    write_file("main.tf", "resource \"terraform_data\" \"a_database\" {}\nmoved {\n  from = "
                          "terraform_data.db\n  to = terraform_data.a_database\n}\n" BROKEN);
    expect_has(exits(1, "deploy s --template main.tf")->out,
               "Not rolled back: resources were moved");
    /* The second plan no longer shows the move. */
    expect_has(exits(1, "op retry s")->out, "Not rolled back: resources were moved");
    expect_text(text_at(pull_state("a1"), "resources.0.instances.0.attributes.id"), id);

    write_file("main.tf", "resource \"terraform_data\" \"a_database\" {}\n");
    ok("deploy s --template main.tf");
    write_file("main.tf", "resource \"terraform_data\" \"a_database\" {}\n" BROKEN);
    expect_has(exits(1, "deploy s --template main.tf")->out, "Rolled back to its last successful");
}

Test(tofu, a_rollback_never_duplicates_a_resource_that_was_forgotten)
{
    make_home(1);
    make_set_from("resource \"terraform_data\" \"db\" {}\n", "");
    ok(CREATE_ONE);
    write_file(
        "main.tf",
        "removed {\n  from = terraform_data.db\n  lifecycle { destroy = false }\n}\n" BROKEN);
    expect_has(exits(1, "deploy s --template main.tf")->out, "Not rolled back");
}

Test(tofu, a_packed_mirror_works_and_a_templates_lock_file_is_enforced)
{
    make_home(1);
    shell("mkdir -p packed/registry.opentofu.org/hashicorp/random && cd "
          "packed/registry.opentofu.org/hashicorp/random && to=$PWD &&"
          " cd \"$STACKFAN_PROVIDER_MIRROR\"/registry.opentofu.org/hashicorp/random && if ls "
          "*.zip; then cp *.zip $to; else"
          " for package in */*; do (cd $package && cmake -E tar cf "
          "$to/terraform-provider-random_$(echo $package | tr / _).zip --format=zip *); done; fi");
    g_setenv("STACKFAN_PROVIDER_MIRROR", text_of("%s/packed", test_dir), TRUE);
    write_file("t/main.tf", "resource \"random_id\" \"x\" { byte_length = 1 }\n");
    ok("set create s --template t");
    ok(CREATE_ONE);
    shell("cp home/cache/workspaces/*/.terraform.lock.hcl t");
    expect_has(ok("deploy s --template t")->out, "0 added");
    shell("sed -i 's/h1:..../h1:AAAA/' t/.terraform.lock.hcl");
    refused("checksums", "deploy s --template t");
}
