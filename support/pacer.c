#include "support/pacer.h"

enum {
    WINDOW = G_USEC_PER_SEC,
    BURST = G_USEC_PER_SEC / 20, /* calls may catch up by this long after a late wake-up */
    FEWEST_TELLING_REFUSALS = 3,
    FIRST_BACKOFF_MILLISECONDS = 200,
    LONGEST_BACKOFF_MILLISECONDS = 10000,
};

Pacer pacer_new(double ceiling)
{
    return (Pacer){.ceiling = ceiling, .rate = ceiling};
}

gint64 pacer_take(Pacer *pacer, gint64 now)
{
    if (pacer->next_call > now)
        return pacer->next_call - now;
    pacer->next_call = MAX(pacer->next_call, now - BURST) + (gint64)(G_USEC_PER_SEC / pacer->rate);
    return 0;
}

static double next_rate(const Pacer *pacer)
{
    if (pacer->throttled == 0)
        return pacer->rate * 1.5;
    if (pacer->throttled < FEWEST_TELLING_REFUSALS || pacer->throttled * 3 < pacer->accepted)
        return pacer->rate * 1.1;
    return MIN(pacer->rate, 1.1 * pacer->accepted);
}

void pacer_note_answer(Pacer *pacer, gint64 now, bool throttled)
{
    if (now - pacer->window_start >= WINDOW) {
        double rate = next_rate(pacer);
        pacer->rate = CLAMP(rate, 1, pacer->ceiling);
        pacer->window_start = now;
        pacer->accepted = pacer->throttled = 0;
    }

    pacer->accepted += !throttled;
    pacer->throttled += throttled;
}

int backoff_milliseconds(int failures, double chance)
{
    int doublings = CLAMP(failures - 1, 0, 10);
    int most = MIN(FIRST_BACKOFF_MILLISECONDS << doublings, LONGEST_BACKOFF_MILLISECONDS);
    return (int)(most * (1 + chance) / 2);
}
