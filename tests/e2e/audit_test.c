#include "harness.h"

#include <sqlite3.h>

E2E_SUITE(audit);

static const char *listed(const char *options)
{
    g_autoptr(GPtrArray) lines = strings_new();
    JSON_EACH (entry, at(ok("audit list --json %s", options)->json, "entries"))
        strings_add(lines, text_of("%s %s %s", json_text(entry, "account_id"),
                                   json_text(entry, "action"), json_text(entry, "result")));
    g_autofree char *joined = strings_join(lines, "; ");
    return text_of("%s", joined);
}

Test(audit, commands_are_recorded_filtered_and_exported)
{
    make_home(1);
    make_probe_set("");
    touch("hold");
    Run *run = start("instances create s --ou /prod --region r1");
    WAIT_UNTIL(ledger("begin") == 1);
    ok("op stop s --now");
    finish(run, 1);
    ok("set show s");
    exits(2, "set show '=cmd|\"x\"' --as-account a1 --call-identity DELEGATED_ADMIN");
    exits(2, "set delete s");
    expect_text(listed(""),
                "boss rf:stackSet:delete refused; a1 rf:stackSet:showMetadata denied; boss "
                "rf:stackSet:stopOperation success; "
                "boss rf:stackSet:createInstances success; boss rf:stackSet:create success");
    expect_text(listed("--action 'rf:stackset:create*' --since 1h --resource s"),
                "boss rf:stackSet:createInstances success; boss rf:stackSet:create success");
    expect_text(listed("--result denied"), listed("--account a1"));
    expect_text(listed("--as-account a1"), "a1 rf:stackSet:showMetadata denied");
    expect_text(listed("--since 2999-01-01"), "");
    cr_expect_eq(count_in(ok("audit list --format jsonl")->out, "\"source\":\"socket\""), 5);
    const char *csv = ok("audit list --format csv")->out;
    cr_expect_eq(count_in(csv, "\n"), 6);
    expect_has(csv, ",\"'=cmd|\"\"x\"\"\",");
    expect_has(ok("audit list")->out, "rf:stackSet:stopOperation");
}

Test(audit, entries_cannot_be_changed_or_removed)
{
    make_home(1);
    make_probe_set("--executor noop");
    sqlite3 *db = NULL;
    cr_assert_eq(sqlite3_open("home/stackfan.db", &db), SQLITE_OK);
    cr_expect_eq(sqlite3_exec(db, "UPDATE audit SET principal = 'x'", NULL, NULL, NULL),
                 SQLITE_CONSTRAINT);
    cr_expect_eq(sqlite3_exec(db, "DELETE FROM audit", NULL, NULL, NULL), SQLITE_CONSTRAINT);
    sqlite3_close(db);
}

Test(audit, a_change_that_cannot_be_recorded_does_not_happen)
{
    make_home(1);
    make_probe_set("--executor noop");
    run_sql("CREATE TRIGGER sabotage BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'disk is "
            "full'); END");
    expect_has(exits(1, "set delete s")->err, "disk is full");
    exits(1, "instances create s --ou /prod --region r1");
    expect_text(places(), "");
    expect_json(at(ok("op list s --json")->json, "stack_set_operations"), "[]");
}
