/* Takes one operation through its phases. */
#pragma once

#include "lifecycle/run.h"

/* Does the next thing that needs no slot. Returns false if there is none. What waits for another
   operation looks only if `queue_moved`. */
bool rollout_advance(Run *run, bool queue_moved);

typedef enum {
    SLOT_DECLINED,
    SLOT_TAKEN,
    SLOT_SETTLED_A_TASK, /* its turn came, and today's facts ruled its job out */
} SlotUse;

/* Offers a running operation a free slot. */
SlotUse rollout_use_slot(Run *run);
/* For one of its running tasks. */
StepReply rollout_take_result(Run *run, const Result *result);
