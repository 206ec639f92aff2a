/* Spaces out calls to a service whose rate limit is unknown. The caller supplies all times, in
   microseconds, and `chance`, a random number from 0 to 1. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double ceiling; /* the highest rate, in calls a second */
    double rate;
    gint64 next_call;
    gint64 window_start;

    int accepted; /* unthrottled answers in the current window */
    int throttled;
} Pacer;

Pacer pacer_new(double ceiling);
/* Returns 0 and counts a call, or else the time to wait before asking again. */
gint64 pacer_take(Pacer *pacer, gint64 now);
/* Once a second, lowers the rate to what was accepted if many calls were throttled, and otherwise
   raises it. An occasional 429, as from one busy account, therefore slows no other calls. */
void pacer_note_answer(Pacer *pacer, gint64 now, bool throttled);

/* Returns milliseconds to wait. The wait doubles with `failures` up to a cap; half is random. */
int backoff_milliseconds(int failures, double chance);
