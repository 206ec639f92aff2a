#include "expect.h"
#include "model/timetable.h"
#include "support/clock.h"

/* Returns Unix milliseconds, or 0 if the text is refused. */
static gint64 typed(const char *text, GTimeZone *zone, bool to_end)
{
    g_autoptr(GDateTime) time = clock_parse_typed(text, zone, to_end);
    return time ? g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000 : 0;
}

Test(clock, a_typed_time_is_in_the_zone_unless_it_names_one)
{
    static const char *const rows[][2] = {
        {"2027-01-02T03:04", "2027-01-02T03:04:00+08"},
        {"2027-01-02 03:04", "2027-01-02T03:04:00+08"},
        {"2027-01-02t03:04:05.678", "2027-01-02T03:04:05.678+08"},
        {"2027-01-02T03:04Z", "2027-01-02T03:04:00Z"},
        {"2027-01-02 03:04-05:30", "2027-01-02T08:34:00Z"},
        {"2027-01-02T03:04:05+01:00", "2027-01-02T02:04:05Z"},
    };
    g_autoptr(GTimeZone) zone = time_zone_load("Asia/Shanghai", NULL);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rows); i++)
        cr_expect_eq(typed(rows[i / 2][0], zone, i % 2), clock_parse(rows[i / 2][1]), "%s",
                     rows[i / 2][0]);
}

Test(clock, what_is_no_date_or_time_is_refused)
{
    static const char *const texts[] = {"",
                                        "tomorrow",
                                        "03:04",
                                        "2027-02-29",
                                        "2027-13-01",
                                        "2027-01-02T",
                                        "2027-01-02T03",
                                        "2027-01-02T24:00",
                                        "2027-01-02T03:60",
                                        "2027-01-02T03:04 ",
                                        "2027-01-02T03:04\n",
                                        "2027-01-02T03:04+25:00",
                                        "2027-01-02T03:04\xff",
                                        "2027-01-02T\xf0:"};
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(texts); i++)
        cr_expect_eq(typed(texts[i / 2], utc, i % 2), 0, "text %zu", i / 2);
}

static char *date_at(gint64 time, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / 1000);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    return g_date_time_format(local, "%F");
}

/* Santiago and Havana reset their clocks at midnight, which is then skipped or repeated. */
Test(clock, a_date_runs_from_its_first_moment_to_that_of_the_next)
{
    static const char *const names[] = {"UTC", "Europe/Berlin", "America/Santiago",
                                        "America/Havana"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GTimeZone) zone = time_zone_load(names[i], NULL);
        cr_assert(zone, "%s", names[i]);
        gint64 start = typed("2026-01-01", zone, false);
        for (int day = 0; day < 365; day++) {
            g_autofree char *date = date_at(start, zone);
            g_autofree char *before = date_at(start - 1, zone);
            cr_assert_str_neq(before, date, "%s in %s", date, names[i]);
            cr_assert_eq(typed(date, zone, false), start, "%s in %s", date, names[i]);
            start = typed(date, zone, true);
            g_autofree char *last = date_at(start - 1, zone);
            cr_assert_str_eq(last, date, "%s in %s", date, names[i]);
        }
    }
}
