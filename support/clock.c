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

GDateTime *clock_parse_typed(const char *text, GTimeZone *zone, gboolean to_end)
{
    g_autoptr(GRegex) minutes = g_regex_new("[Tt ](\\d\\d:\\d\\d)(?=$|[Z+-])", 0, 0, NULL);
    gboolean is_date = !strchr(text, ':');
    g_autofree char *full = is_date ? g_strconcat(text, "T00:00:00", NULL)
                                    : g_regex_replace(minutes, text, -1, 0, "T\\1:00", 0, NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, zone);
    return time ? g_date_time_add_days(time, is_date && to_end) : NULL;
}
