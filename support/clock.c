#include "support/clock.h"

#include <string.h>

gint64 now_ms(void)
{
    return g_get_real_time() / 1000;
}

gint64 clock_parse(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, utc) : NULL;
    return time ? g_date_time_to_unix(time) * 1000 + g_date_time_get_microsecond(time) / 1000 : 0;
}

gint64 deadline_in(gint64 seconds)
{
    return g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
}

/* Where the clocks go back over midnight, GLib takes the second one. */
static GDateTime *start_of_day(GDateTime *date, GTimeZone *zone)
{
    int day = g_date_time_get_day_of_month(date);
    g_autoptr(GDateTime) start = g_date_time_new(zone, g_date_time_get_year(date),
                                                 g_date_time_get_month(date), day, 0, 0, 0);
    g_autoptr(GDateTime) before = start ? g_date_time_add_seconds(start, -1) : NULL;
    return before && g_date_time_get_day_of_month(before) == day
               ? g_date_time_add(start, g_date_time_get_utc_offset(start) -
                                            g_date_time_get_utc_offset(before))
               : g_steal_pointer(&start);
}

static GDateTime *parse_date(const char *text, GTimeZone *zone, gboolean to_end)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *full = g_strconcat(text, "T00:00:00", NULL);
    g_autoptr(GDateTime) named = g_date_time_new_from_iso8601(full, utc);
    g_autoptr(GDateTime) date = named ? g_date_time_add_days(named, to_end ? 1 : 0) : NULL;
    return date ? start_of_day(date, zone) : NULL;
}

GDateTime *clock_parse_typed(const char *text, GTimeZone *zone, gboolean to_end)
{
    if (!g_str_is_ascii(text))
        return NULL;
    if (!strchr(text, ':'))
        return parse_date(text, zone, to_end);
    g_autoptr(GRegex) minutes = g_regex_new("[Tt ](\\d\\d:\\d\\d)(?=$|[Z+-])", 0, 0, NULL);
    g_autofree char *full = g_regex_replace(minutes, text, -1, 0, "T\\1:00", 0, NULL);
    return g_date_time_new_from_iso8601(full, zone);
}
