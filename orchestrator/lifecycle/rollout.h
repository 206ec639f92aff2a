/* Takes one operation through its phases. */
#pragma once

#include "lifecycle/run.h"

/* Takes the next step that needs no job slot, and returns false if there is none. An operation that
   waits for another one checks again only if `queue_moved`. */
bool rollout_advance(Run *run, bool queue_moved);

typedef enum {
    SLOT_DECLINED,
    SLOT_TAKEN,
    SLOT_SETTLED_A_TASK, /* the next task was screened again, and finished without a job */
} SlotUse;

/* Whether it is running, or is ending and may have stacks to roll back first. */
bool rollout_wants_slots(const Run *run);
/* Offers such an operation a free slot. If it wants one and `has_memory` is false, it is marked
 * as waiting for memory. */
SlotUse rollout_use_slot(Run *run, bool has_memory);
/* Records the result of one of the operation's running tasks. */
StepReply rollout_take_result(Run *run, const Result *result);
