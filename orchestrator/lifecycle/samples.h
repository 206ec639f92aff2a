/* The overrides that some instances are to have, in bounded room. */
#pragma once

#include "lifecycle/ledger.h"

enum {
    MOST_SAMPLES = 32
};

/* Inputs, no two of them with the same overrides. */
typedef struct {
    int count;
    Id inputs[MOST_SAMPLES];
} Samples;

/* Does nothing once they are full. */
void samples_add(Ledger *ledger, Samples *samples, Id inputs_id);
/* Whether one of them has every override that changes from `earlier` (may be 0) to `later`. */
bool samples_have_new_overrides(Ledger *ledger, const Samples *samples, Id earlier, Id later);
