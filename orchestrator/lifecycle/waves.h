/* The arithmetic of waves. */
#pragma once

#include "model/guards.h"
#include "model/phase.h"

typedef struct {
    guint32 mask; /* a bit for each wave whose condition it meets */
    int wave;     /* -1 until it is assigned */
} Seat;

/* Gives a wave to each of `count` seats that has none, in their order. Those that have one take up
   its room. */
void waves_assign(const Guards *guards, Seat *seats, int count);

/* The pause that comes after `phase` at the end of a wave. PHASE_RUNNING is both before the first
   and after the last. A gate with nothing behind it is no gate. */
Phase wave_next_pause(const Wave *wave, Phase phase, bool more_to_come);
