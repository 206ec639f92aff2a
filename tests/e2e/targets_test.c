/* Targets, preferences, revisions and retries. The noop executor serves where no job matters. */
#include "harness.h"

E2E_SUITE(targets);

#define NOOP "--executor noop"

Test(targets, the_four_filters_select_the_right_accounts)
{
    make_home(3);
    make_probe_set(NOOP);
    expect_has(ok("instances create s --ou / --region all")->out, "nothing is deployed");
    ok("instances create s --ou /prod --account a1,admin --region both");
    ok("instances create s --ou /prod --account a1 --filter difference --region rest");
    ok("instances create s --account a3 --region alone");
    expect_text(places(), "a1/all a1/both a2/all a2/rest a3/all a3/alone a3/rest admin/all");
    ok("instances delete s --ou /security --account a3 --filter UNION --region all --yes");
    expect_text(places(), "a1/all a1/both a2/all a2/rest a3/alone a3/rest");
    expect_counts(ok("deploy s --region rest --json")->json, "complete=2");
    expect_counts(ok("deploy s --account a1 --json")->json, "complete=2");
    cr_expect_eq(ledger("begin"), 0);
}

Test(targets, bad_targets_and_preferences_are_refused)
{
    static const char *const rows[][2] = {
        {"instances create s --ou / --region ''", "--region has an empty value"},
        {"instances create s --ou '' --region r1", "--ou has an empty value"},
        {"deploy s --account ,", "holds an empty value"},
        {"deploy s --accounts-file empty.csv", "empty.csv holds no account ids"},
        {"deploy s --ou //", "unknown OU '//'"},
        {"instances create s --ou /", "name at least one region"},
        {"instances delete s --region r1 --yes", "name the accounts (--account) or the OUs"},
        {"instances create s --ou / --region CN-North-4", "is not a region name"},
        {"instances create s --account a9 --region r1", "unknown account 'a9'"},
        {"instances create s --accounts-file ids.csv --region r1",
         "ids.csv:3: unknown account 'a9'"},
        {"instances create s --ou / --account a9 --filter DIFFERENCE --region r1",
         "unknown account 'a9'"},
        {"instances create s --account boss --region r1", "boss is the management account"},
        {"instances create s --ou / --account a1 --filter UNION --region r1",
         "UNION is not allowed"},
        {"instances create s --ou / --account a1 --filter NONE --region r1",
         "NONE takes no account ids"},
        {"instances delete s --account a1 --filter DIFFERENCE --region r1 --yes", "give both"},
        {"deploy s --region r9", "does not manage the region 'r9'"},
        {"deploy s --ou /security", "does not manage the OU '/security'"},
        {"instances update s --account admin --region r1", "no instance in account admin"},
        {"deploy s --parallel-regions --region-order r1,r2", "contradicts parallel regions"},
        {"deploy s --region-order r1", "leaves out 'r2'"},
        {"deploy s --region-order r1,r2,r3", "names 'r3'"},
        {"deploy s --region-order r1,r1", "names 'r1' twice"},
        {"deploy s --tolerance 1 --tolerance 10%", "--tolerance is given twice"},
        {"deploy s --tolerance 101%", "up to 100%"},
        {"deploy s --tolerance -1", "not '-1'"},
        {"deploy s --max-concurrent 0", "from 1 up"},
        {"deploy s --soft --strict", "--soft contradicts --strict"},
        {"instances delete s --ou / --region r1", "pass --yes"},
    };
    make_home(2);
    make_probe_set(NOOP);
    ok("instances create s --ou /prod --region r1,r2");
    write_file("empty.csv", "id\n\n");
    write_file("ids.csv", "id\na1\na9\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        refused(rows[i][1], "%s", rows[i][0]);
}

Test(targets, a_deletion_lists_what_it_will_destroy)
{
    make_home(2);
    make_probe_set("");
    ok("instances create s --ou /prod --region r1");
    const char *listing = refused("--yes", "instances delete s --account a2 --region r1")->out;
    expect_has(listing, "a2       a2    r1      1\n");
    expect_has(listing, "deletes 1 instance of s and destroys 1 resource");
    expect_lacks(listing, "a1");
}

Test(targets, regions_go_in_order_and_a_failure_cancels_those_after)
{
    make_home(2);
    make_probe_set("--no-auto-rollback --region-order r3,r9,r2");
    ok("instances create s --account a1 --region r1,r2,r3");
    expect_text(shell("awk '$1 == \"end\" { printf \"%%s \", $4 }' ledger")->out, "r3 r2 r1 ");
    touch("fail.a2");
    expect_counts(
        exits(1, "instances create s --account a2 --region r1,r2 --region-order r1,r2 --json")
            ->json,
        "failed=1 cancelled=1");
    cr_expect_eq(ledger("begin create a2 r1"), 1);
    expect_counts(exits(1, "op retry s --parallel-regions --json")->json, "failed=2");
}

Test(targets, a_sets_preferences_are_defaults)
{
    make_home(10);
    make_probe_set(NOOP " --max-concurrent 50% --tolerance 9 --parallel-regions");
    json_t *operation =
        ok("instances create s --ou /prod --region r1 --tolerance 25%% --json")->json;
    expect_json(at(operation, "operation_preferences"),
                "{'region_concurrency_type': 'PARALLEL', 'failure_tolerance_mode': "
                "'STRICT_FAILURE_TOLERANCE',"
                " 'max_concurrent_percentage': 50, 'failure_tolerance_percentage': 25}");
    expect_json(at(operation, "regions.0.failure_tolerance"), "2");
    expect_json(at(operation, "regions.0.max_concurrent"), "3");
    ok("set update s --soft");
    expect_json(at(ok("deploy s --json")->json, "regions.0.max_concurrent"), "5");
    refused("only while the set has no instances", "set update s --executor tofu");
    refused("nothing to update", "set update s");
}

Test(targets, a_revision_is_promoted_once_it_is_everywhere)
{
    write_org(4, " a4 ");
    init_home("");
    make_probe_set(NOOP);
    ok("instances create s --ou /prod --region r1");
    ok("deploy s --var value=two --account a1");
    expect_json(at(ok("set show s --json")->json, "promoted_revision"), "1");
    expect_has(ok("instances update s --account a2 --region r1 --var value=x")->out,
               "also moves 1 instance from an older revision to revision 2");
    expect_json(at(instance("a3", "r1"), "revision"), "1");
    ok("deploy s --skip-unchanged");
    expect_json(at(ok("set show s --json")->json, "promoted_revision"), "2");
}

Test(targets, a_retry_skips_what_a_later_operation_changed)
{
    make_home(3);
    make_probe_set("");
    touch("fail.one");
    const char *first = text_at(exits(1, "instances create s --ou /prod --region r1 --json")->json,
                                "stack_set_operation_id");
    ok("deploy s --account a2 --var value=two");
    refused("left nothing to retry", "op retry s");
    ok("instances delete s --account a3 --region r1 --yes");
    remove_file("fail.one");
    Run *retry = ok("op retry s %.8s --json", first);
    expect_counts(retry->json, "complete=1 skipped=2");
    expect_text(text_at(retry->json, "skipped_tasks.0.cause"), "superseded");
    expect_text(text_at(instance("a2", "r1"), "outputs.value"), "two");
    expect_text(places(), "a1/r1 a2/r1");
}

Test(targets, long_lists_are_merged_across_pages)
{
    make_home(1050);
    make_probe_set(NOOP " --max-concurrent 100% --soft");
    Run *run = ok("instances create s --ou /prod --region r1,r2");
    cr_expect_eq(count_in(run->out, "\ncomplete "), 2100);
    cr_expect_eq(json_array_size(
                     at(ok("instances list s --status complete --json")->json, "stack_instances")),
                 2100);
    cr_expect_eq(json_array_size(at(ok("op show s --tasks --json")->json, "tasks")), 2100);
    expect_json(at(ok("instances list s --status INOPERABLE --json")->json, "stack_instances"),
                "[]");
}

Test(targets, the_same_retry_can_be_repeated_until_it_works)
{
    make_home(1);
    make_probe_set("--no-auto-rollback");
    touch("fail.a1");
    const char *id = text_at(exits(1, "instances create s --ou /prod --region r1 --json")->json,
                             "stack_set_operation_id");
    expect_counts(exits(1, "op retry s %s --json", id)->json, "failed=1");
    expect_counts(exits(1, "op retry s %s --json", id)->json, "failed=1");
    remove_file("fail.a1");
    expect_counts(ok("op retry s %s --json", id)->json, "complete=1");
    expect_counts(ok("op retry s %s --json", id)->json, "skipped=1");
}

Test(targets, lists_can_be_narrowed_to_a_place)
{
    make_home(2);
    make_probe_set(NOOP);
    ok("instances create s --ou /prod --region r1,r2");
    cr_expect_eq(
        json_array_size(at(ok("instances list s --account a1 --json")->json, "stack_instances")),
        2);
    cr_expect_eq(
        json_array_size(at(ok("outputs s --account a1 --region r2 --json")->json, "instances")), 1);
    refused("no instance in that account", "op logs s --account a9");
}
