/* Where an operation stands. lifecycle/phases.h has the legal moves. The API shows a phase as a
   status and a hold. */
#pragma once

#include "model/status.h"

typedef enum {
    PHASE_QUEUED,
    PHASE_PLANNING,
    PHASE_AWAITING_APPROVAL,
    PHASE_SCREENING, /* settling the tasks that need no job */
    PHASE_RUNNING,
    /* The pauses that follow a wave, in their order: */
    PHASE_BAKING,
    PHASE_CHECKING_HEALTH,
    PHASE_AT_GATE,
    PHASE_AWAITING_RESUME, /* its requester has lost the right to run it */
    /* These three cancel the waiting tasks, and wait for the running ones: */
    PHASE_FAILING,
    PHASE_STOPPING,
    PHASE_INTERRUPTING, /* a stop that also interrupts running jobs */
    PHASE_COMPLETE,
    PHASE_FAILED,
    PHASE_STOPPED,
    PHASE_STOP_FAILED,
    PHASE_COUNT,
} Phase;
extern const char *const PHASE_NAMES[];

OperationStatus phase_status(Phase phase);
Hold phase_hold(Phase phase);
bool phase_is_finished(Phase phase);
/* Whether the operation is unfinished, but can start no more tasks. */
bool phase_is_ending(Phase phase);
/* An operation in such a phase needs no engine while it waits. */
bool phase_awaits_a_person(Phase phase);
