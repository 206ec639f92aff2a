#include "expect.h"
#include "model/restriction.h"
#include "support/clock.h"

enum {
    CASES = 150,
    MINUTE = 60 * 1000,
    HOUR = 60 * MINUTE,
};

static Restriction *recurring(const char *cron, const char *zone, int minutes)
{
    Restriction *freeze = g_new0(Restriction, 1);
    freeze->definition =
        json_pack("{ss ss* si}", "cron", cron, "time_zone", zone, "duration_seconds", minutes * 60);
    freeze->create_time = freeze->start_time = clock_parse("2026-01-01T00:00:00Z");
    return freeze;
}

static void expect_period(const Restriction *freeze, const char *now, const char *start,
                          const char *end)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Timetable) timetable = restriction_timetable(freeze->definition, &error);
    assert_no_error(error);
    Period period = restriction_period(freeze, timetable, clock_parse(now));
    cr_expect_eq(period.start, clock_parse(start), "the start, at %s", now);
    cr_expect_eq(period.end, clock_parse(end), "the end, at %s", now);
}

Test(freeze_periods, a_single_period_includes_its_start_and_not_its_end)
{
    Restriction freeze = {.start_time = 1000, .end_time = 2000};
    cr_expect_not(period_has_begun(restriction_period(&freeze, NULL, 999), 999));
    cr_expect(period_has_begun(restriction_period(&freeze, NULL, 1000), 1000));
    cr_expect(period_has_begun(restriction_period(&freeze, NULL, 1999), 1999));
    cr_expect_not(period_has_begun(restriction_period(&freeze, NULL, 2000), 2000));
    freeze.end_time = 0;
    cr_expect(period_has_begun(restriction_period(&freeze, NULL, G_MAXINT64), G_MAXINT64));
}

Test(freeze_periods, a_period_starts_by_the_zones_clock_and_lasts_its_length)
{
    static const struct {
        const char *cron;
        const char *zone;
        int minutes;
        const char *now;
        const char *start;
        const char *end;
    } rows[] = {
        {"0 18 * * FRI", "Asia/Shanghai", 62 * 60, "2026-01-05T07:59:59+08",
         "2026-01-02T18:00:00+08", "2026-01-05T08:00:00+08"},
        {"0 18 * * FRI", "Asia/Shanghai", 62 * 60, "2026-01-05T08:00:00+08",
         "2026-01-09T18:00:00+08", "2026-01-12T08:00:00+08"},
        {"0 0 * * *", "Asia/Kathmandu", 10, "2026-06-01T18:15:00Z", "2026-06-01T18:15:00Z",
         "2026-06-01T18:25:00Z"},
        /* The weekends on which the clocks go forward and back. */
        {"0 18 * * FRI", "Europe/Berlin", 62 * 60, "2026-03-30T08:30:00+02",
         "2026-03-27T18:00:00+01", "2026-03-30T09:00:00+02"},
        {"0 18 * * FRI", "Europe/Berlin", 62 * 60, "2026-10-26T06:59:00+01",
         "2026-10-23T18:00:00+02", "2026-10-26T07:00:00+01"},
        /* A start that is skipped, and one that is repeated. */
        {"30 2 * * *", "America/New_York", 60, "2026-03-08T03:59:00-04", "2026-03-08T03:00:00-04",
         "2026-03-08T04:00:00-04"},
        {"30 1 * * *", "America/New_York", 45, "2026-11-01T01:10:00-05", "2026-11-01T01:30:00-04",
         "2026-11-01T01:15:00-05"},
        {"30 1 * * *", "America/New_York", 45, "2026-11-01T01:40:00-05", "2026-11-02T01:30:00-05",
         "2026-11-02T02:15:00-05"},
        /* Periods that overlap. */
        {"0 9,10 * * *", NULL, 90, "2026-02-01T10:15:00Z", "2026-02-01T10:00:00Z",
         "2026-02-01T11:30:00Z"},
        /* A period that was under way when the freeze was added. */
        {"0 0 20 12 *", NULL, 15 * 24 * 60, "2026-01-02T00:00:00Z", "2026-01-01T00:00:00Z",
         "2026-01-04T00:00:00Z"},
        {"@every 2h", NULL, 30, "2026-01-01T00:10:00Z", "2026-01-01T02:00:00Z",
         "2026-01-01T02:30:00Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Restriction) freeze = recurring(rows[i].cron, rows[i].zone, rows[i].minutes);
        expect_period(freeze, rows[i].now, rows[i].start, rows[i].end);
    }
}

Test(freeze_periods, the_freezes_own_start_and_end_cut_its_periods)
{
    g_autoptr(Restriction) freeze = recurring("0 22 * * *", NULL, 8 * 60);
    freeze->start_time = clock_parse("2026-02-01T01:00:00Z");
    freeze->end_time = clock_parse("2026-02-02T23:00:00Z");
    expect_period(freeze, "2026-01-10T23:00:00Z", "2026-02-01T01:00:00Z", "2026-02-01T06:00:00Z");
    expect_period(freeze, "2026-02-02T12:00:00Z", "2026-02-02T22:00:00Z", "2026-02-02T23:00:00Z");
    expect_period(freeze, "2026-02-02T23:00:00Z", NULL, NULL);
    freeze->end_time = clock_parse("2026-02-02T22:00:00Z");
    expect_period(freeze, "2026-02-02T12:00:00Z", NULL, NULL);
}

/* Walks through every start, as the code under test does not. */
static Period period_by_walking(const Timetable *timetable, gint64 length, gint64 now)
{
    gint64 start = timetable_next(timetable, 0, now - length - 48LL * HOUR);
    for (gint64 next = timetable_next(timetable, 0, start); next <= now || start + length <= now;
         next = timetable_next(timetable, 0, next))
        start = next;
    return (Period){start, start + length};
}

Test(freeze_periods, any_time_near_a_reset_of_the_clocks_has_the_right_period)
{
    static const char *const resets[][2] = {{"America/New_York", "2026-03-08T07:00:00Z"},
                                            {"America/New_York", "2026-11-01T06:00:00Z"},
                                            {"Europe/Berlin", "2026-10-25T01:00:00Z"},
                                            {"Australia/Lord_Howe", "2026-04-04T15:00:00Z"},
                                            {"Australia/Lord_Howe", "2026-10-03T15:30:00Z"},
                                            {"America/Santiago", "2026-09-06T04:00:00Z"},
                                            {"America/Santiago", "2026-04-05T03:00:00Z"}};
    static const char *const hours[] = {"0", "1", "2", "23", "1-3", "*", "*/2"};
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    int frozen = 0;
    for (int i = 0; i < CASES; i++) {
        const char *const *reset = resets[pick(random, G_N_ELEMENTS(resets))];
        int minute = pick(random, 4) * 15;
        g_autofree char *cron =
            g_strdup_printf("%d %s * * *", minute, hours[pick(random, G_N_ELEMENTS(hours))]);
        int minutes = 15 * (1 + pick(random, i % 4 ? 8 : 200));
        g_autoptr(Restriction) freeze = recurring(cron, reset[0], minutes);
        g_autoptr(Timetable) timetable = restriction_timetable(freeze->definition, NULL);
        cr_assert(timetable, "%s in %s", cron, reset[0]);
        for (int j = 0; j < 8; j++) {
            gint64 now = clock_parse(reset[1]) + (pick(random, 33) - 16) * 15LL * MINUTE;
            now += pick(random, 3) - 1;
            Period got = restriction_period(freeze, timetable, now);
            Period wanted = period_by_walking(timetable, (gint64)minutes * MINUTE, now);
            cr_assert(got.start == wanted.start && got.end == wanted.end,
                      "'%s' in %s for %d minutes, at %" G_GINT64_FORMAT, cron, reset[0], minutes,
                      now);
            frozen += period_has_begun(got, now);
        }
    }
    cr_expect(frozen > CASES && frozen < 7 * CASES, "%d were frozen", frozen);
}
