/* Schedules, with the home open in this process and the clock in the test's hands. */
#include "api/dispatch.h"
#include "api/openapi.h"
#include "engine/engine.h"
#include "scratch.h"
#include "service/access/rights.h"
#include "service/automation/automation.h"
#include "store/credentials.h"
#include "store/principals.h"

#include <sqlite3.h>
#include <stdlib.h>

TestSuite(schedules, .init = scratch_set_up, .fini = scratch_tear_down);

#define MINUTE ((gint64)60000)
#define HOUR (60 * MINUTE)

static Home *home;
static Automation *automation;
static int started;
static int refusals;

static void count_event(const char *event, json_t *fields)
{
    started += g_str_equal(event, "schedule_started");
    refusals += g_str_equal(event, "automation_refused");
    json_decref(fields);
}

static void open_home(void)
{
    g_autoptr(GError) error = NULL;
    home = home_open(text_of("%s/home", test_dir), HOME_COMMAND, rights_check, &error);
    automation = home ? automation_new(home, count_event, -1, &error) : NULL;
    assert_no_error(error);
}

static void close_home(void)
{
    g_clear_pointer(&automation, automation_free);
    g_clear_pointer(&home, home_close);
}

static int keep_value(void *value, int count G_GNUC_UNUSED, char **values,
                      char **names G_GNUC_UNUSED)
{
    *(const char **)value = text_of("%s", values[0] ? values[0] : "");
    return 0;
}

/* Runs a statement on the home's database, and returns the value that it selects, if any. */
static const char *run_sql(const char *sql)
{
    const char *value = "";
    sqlite3 *db = NULL;
    cr_assert_eq(sqlite3_open_v2("home/stackfan.db", &db, SQLITE_OPEN_READWRITE, NULL), SQLITE_OK);
    sqlite3_busy_timeout(db, 3 * MINUTE);
    cr_expect_eq(sqlite3_exec(db, sql, keep_value, (void *)&value, NULL), SQLITE_OK, "%s",
                 sqlite3_errmsg(db));
    sqlite3_close(db);
    return value;
}

static gint64 number(const char *sql)
{
    return strtoll(run_sql(sql), NULL, 10);
}

static gint64 next_time(void)
{
    return number("SELECT next_time FROM schedules");
}

static void make_set(void)
{
    make_home("");
    write_file("main.tf", "output \"x\" { value = 1 }");
    stackfan(0, "set create s --template main.tf --executor noop");
    stackfan(0, "instances create s --ou /prod --region r1");
}

/* Returns how many runs it started. */
static int tick(gint64 now)
{
    int before = started;
    automation_tick(automation, now);
    return started - before;
}

static int tick_to_the_end(gint64 now)
{
    int count = tick(now);
    if (count)
        WAIT_UNTIL(number("SELECT count(*) FROM operations WHERE NOT finished") == 0);
    return count;
}

Test(schedules, one_run_makes_up_for_downtime_and_none_repeats)
{
    make_set();
    stackfan(0, "schedule add s --rate 1h --do redeploy");
    gint64 first = next_time();
    open_home();
    cr_expect_eq(tick(first - 1), 0);
    cr_expect_eq(tick_to_the_end(first), 1);
    cr_expect_eq(tick(first), 0);
    close_home();

    open_home();
    cr_expect_eq(tick(first + 1), 0);
    gint64 late = first + 50 * HOUR + 20 * MINUTE;
    cr_expect_eq(tick_to_the_end(late), 1);
    cr_expect_eq(tick(late + 1), 0);
    cr_expect_eq(next_time(), first + 51 * HOUR, "a late run must not shift the rate");
    cr_expect_eq(tick(first), 0, "a clock that is set back must not repeat a run");
    close_home();
    cr_expect_eq(number("SELECT count(*) FROM operations WHERE schedule = 'redeploy'"), 2);
}

Test(schedules, a_run_waits_for_the_last_even_if_that_was_interrupted)
{
    make_set();
    stackfan(0, "schedule add s --rate 1h --do drift");
    gint64 first = next_time();
    open_home();
    engine_drain(home->engine);
    cr_expect_eq(tick(first), 1);
    cr_expect_eq(tick(first + HOUR), 0);
    close_home();

    open_home();
    cr_expect_eq(tick(first + 2 * HOUR), 0);
    const char *id = run_sql("SELECT last_operation FROM schedules");
    cr_assert(engine_drive(home->engine, id, NULL));
    WAIT_UNTIL(number("SELECT count(*) FROM operations WHERE NOT finished") == 0);
    cr_expect_eq(tick_to_the_end(first + 2 * HOUR), 1);
    cr_expect_eq(tick(first + 2 * HOUR), 0);
    close_home();
}

Test(schedules, a_busy_set_holds_up_all_but_a_check)
{
    make_set();
    for (const char *const *task = (const char *[]){"redeploy", "repair", "drift", NULL}; *task;
         task++)
        stackfan(0, "schedule add s --rate 1d --do %s", *task);
    stackfan(4, "deploy s --wave 1,gate");
    gint64 now = now_ms() + 25 * HOUR;
    open_home();
    cr_expect_eq(tick(now), 1);
    WAIT_UNTIL(number("SELECT count(*) FROM operations WHERE finished AND schedule = 'drift'"));
    close_home();

    stackfan(0, "op stop s");
    open_home();
    int count = tick_to_the_end(now);
    cr_expect_eq(count + tick_to_the_end(now), 2);
    cr_expect_eq(tick(now), 0);
    cr_expect_eq(refusals, 0);
    close_home();
}

/* The UTC times, of the six hours from `start`, at which it runs. */
static void expect_runs(const char *start, const char *wanted)
{
    g_autoptr(GDateTime) origin = g_date_time_new_from_iso8601(start, NULL);
    g_autoptr(GString) times = g_string_new(NULL);
    run_sql("UPDATE schedules SET next_time = 0");
    tick_to_the_end(g_date_time_to_unix(origin) * 1000);
    for (int minutes = 15; minutes <= 360; minutes += 15) {
        g_autoptr(GDateTime) now = g_date_time_add_minutes(origin, minutes);
        if (tick_to_the_end(g_date_time_to_unix(now) * 1000))
            g_string_append_printf(times, " %02d:%02d", g_date_time_get_hour(now),
                                   g_date_time_get_minute(now));
    }
    expect_text(g_strstrip(times->str), wanted);
}

Test(schedules, daylight_saving_neither_loses_a_run_nor_repeats_one)
{
    const char *const rows[][3] = {
        {"30 2 * * *", "2026-03-08T04:00:00Z", "07:00"},
        {"30 1 * * *", "2026-11-01T03:00:00Z", "05:30"},
        {"30 * * * *", "2026-11-01T03:00:00Z", "03:30 04:30 05:30 06:30 07:30 08:30"},
    };
    make_set();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        stackfan(0, "schedule add s --cron '%s' --time-zone America/New_York --do redeploy",
                 rows[i][0]);
        open_home();
        expect_runs(rows[i][1], rows[i][2]);
        close_home();
        stackfan(0, "schedule remove s");
    }
}

static int count_in(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void add_schedule_as(const char *user)
{
    g_autoptr(Store) store = home_open_store(home, NULL);
    g_autoptr(Credential) credential = credentials_find(store, CREDENTIAL_USER, user, "boss");
    cr_assert(credential);
    g_autoptr(Principal) principal = principals_get(store, credential->id);
    g_autoptr(json_t) request =
        parse("{'method': 'POST', 'path': '/stackfan/v1/stack-sets/s/schedules',"
              " 'body': {'task': 'redeploy', 'rate': '1h'}}");
    Origin origin = {.principal = principal, .source = "test", .cancel_fd = -1};
    g_autoptr(json_t) answer = api_dispatch(home, request, &origin);
    expect_json(json_field(answer, "body"), "{'schedule_name': 'redeploy'}");
}

Test(schedules, a_revoked_creator_stops_it_even_if_the_name_is_used_again)
{
    const char *create = "user create ann --account boss --allow '*' --password-env PASSWORD";
    g_setenv("PASSWORD", "a long enough password", TRUE);
    make_set();
    stackfan(0, "%s", create);
    open_home();
    add_schedule_as("ann");
    gint64 first = next_time();
    cr_expect_eq(tick_to_the_end(first), 1);
    close_home();

    stackfan(0, "user revoke ann --account boss --yes");
    stackfan(0, "%s", create);
    open_home();
    cr_expect_eq(tick(first + HOUR), 0);
    cr_expect_eq(next_time(), first + 2 * HOUR);
    cr_expect_eq(tick(first + 2 * HOUR), 0);
    cr_expect_eq(refusals, 1);
    close_home();
    expect_has(stackfan(0, "schedule list"), "ann, who set this up, has been revoked");
    cr_expect_eq(
        count_in(stackfan(0, "audit list --result denied --format csv"), "schedule:redeploy"), 2);
}

Test(schedules, a_run_that_cannot_start_is_tried_each_minute)
{
    make_set();
    stackfan(0, "schedule add s --rate 1d --do redeploy");
    gint64 first = next_time();
    open_home();
    write_file("org.yaml", "accounts: [");
    cr_expect_eq(tick(first), 0);
    cr_expect_eq(refusals, 1);
    write_org();
    cr_expect_eq(tick(first + MINUTE - 1), 0);
    cr_expect_eq(tick_to_the_end(first + MINUTE), 1);
    cr_expect_eq(next_time(), first + 24 * HOUR);
    close_home();
    expect_lacks(stackfan(0, "schedule list"), "refused");
}
