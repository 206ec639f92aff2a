#include "lifecycle/waves.h"

/* A percentage is of all that meet the condition, rounded up so that the wave is never empty. */
static gint64 size_of(const Wave *wave, gint64 matching)
{
    if (wave->percentage)
        return (matching * wave->percentage + 99) / 100;
    return wave->count ? wave->count : G_MAXINT;
}

void waves_assign(const Guards *guards, WaveSlot *slots, int count)
{
    for (int wave = 0; wave <= guards->wave_count; wave++) {
        guint32 bit = 1U << wave;
        int matching = 0;
        int taken = 0;
        for (int i = 0; i < count; i++) {
            matching += (slots[i].mask & bit) != 0;
            taken += slots[i].wave == wave;
        }
        gint64 room = size_of(&guards->waves[wave], matching) - taken;
        for (int i = 0; i < count && room > 0; i++) {
            if (slots[i].wave < 0 && (wave == guards->wave_count || (slots[i].mask & bit))) {
                slots[i].wave = wave;
                room--;
            }
        }
    }
}

Phase wave_next_pause(const Wave *wave, Phase phase, bool more_to_come)
{
    if (phase < PHASE_BAKING && wave->bake_seconds > 0)
        return PHASE_BAKING;
    if (phase < PHASE_CHECKING_HEALTH && wave->health)
        return PHASE_CHECKING_HEALTH;
    return phase < PHASE_AT_GATE && wave->gate && more_to_come ? PHASE_AT_GATE : PHASE_RUNNING;
}
