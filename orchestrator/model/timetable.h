/* When a schedule is due. Pure: times are Unix milliseconds, and are passed in. */
#pragma once

#include "support/error.h"

typedef struct Timetable Timetable;

/* Give exactly one of `cron` and `rate`. `zone` is an IANA name, or NULL for UTC. */
Timetable *timetable_parse(const char *cron, const char *rate, const char *zone, GError **error);
void timetable_free(Timetable *timetable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timetable, timetable_free)

/* The first due time later than `after`. A rate or @every counts from `origin`, so late runs do not
   shift it; it is first due one period after that.

   When clocks are reset, a fixed time of day that is skipped is due at the jump, and one that is
   repeated is due the first time. A rule for every hour, or with a step of hours, is due whenever
   the clock shows a time that it names. */
gint64 timetable_next(const Timetable *timetable, gint64 origin, gint64 after);

/* `name` is an IANA name, or NULL for UTC. */
GTimeZone *time_zone_load(const char *name, GError **error);
