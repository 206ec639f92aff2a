#include "model/phase.h"

#include <stddef.h>

const char *const PHASE_NAMES[] = {
    "queued",          "planning", "awaiting_approval", "screening",   "running",  "baking",
    "checking_health", "at_gate",  "awaiting_resume",   "failing",     "stopping", "interrupting",
    "complete",        "failed",   "stopped",           "stop_failed", NULL};

static const struct {
    OperationStatus status;
    Hold hold;
} SHOWN[PHASE_COUNT] = {
    [PHASE_QUEUED] = {OPERATION_QUEUED, HOLD_NONE},
    [PHASE_PLANNING] = {OPERATION_QUEUED, HOLD_PLANS},
    [PHASE_AWAITING_APPROVAL] = {OPERATION_QUEUED, HOLD_APPROVAL},
    [PHASE_SCREENING] = {OPERATION_RUNNING, HOLD_NONE},
    [PHASE_RUNNING] = {OPERATION_RUNNING, HOLD_NONE},
    [PHASE_BAKING] = {OPERATION_RUNNING, HOLD_BAKE},
    [PHASE_CHECKING_HEALTH] = {OPERATION_RUNNING, HOLD_HEALTH},
    [PHASE_AT_GATE] = {OPERATION_RUNNING, HOLD_GATE},
    [PHASE_AWAITING_RESUME] = {OPERATION_RUNNING, HOLD_RESUME},
    [PHASE_FAILING] = {OPERATION_RUNNING, HOLD_NONE},
    [PHASE_STOPPING] = {OPERATION_STOPPING, HOLD_NONE},
    [PHASE_INTERRUPTING] = {OPERATION_STOPPING, HOLD_NONE},
    [PHASE_COMPLETE] = {OPERATION_COMPLETE, HOLD_NONE},
    [PHASE_FAILED] = {OPERATION_FAILED, HOLD_NONE},
    [PHASE_STOPPED] = {OPERATION_STOPPED, HOLD_NONE},
    [PHASE_STOP_FAILED] = {OPERATION_STOP_FAILED, HOLD_NONE},
};

OperationStatus phase_status(Phase phase)
{
    return SHOWN[phase].status;
}

Hold phase_hold(Phase phase)
{
    return SHOWN[phase].hold;
}

bool phase_is_finished(Phase phase)
{
    return operation_is_finished(phase_status(phase));
}

bool phase_is_ending(Phase phase)
{
    return phase >= PHASE_FAILING && !phase_is_finished(phase);
}

bool phase_awaits_a_person(Phase phase)
{
    return hold_needs_a_person(phase_hold(phase));
}
