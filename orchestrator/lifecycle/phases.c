#include "lifecycle/phases.h"

#define TO(phase) (1U << PHASE_##phase)
#define STOPS (TO(STOPPING) | TO(INTERRUPTING))
#define ENDS_EARLY (TO(FAILING) | STOPS)
#define LEAVES_WAVE (TO(RUNNING) | TO(COMPLETE) | ENDS_EARLY)

static const unsigned MOVES[PHASE_COUNT] = {
    [PHASE_QUEUED] =
        TO(PLANNING) | TO(AWAITING_APPROVAL) | TO(SCREENING) | TO(AWAITING_RESUME) | ENDS_EARLY,
    [PHASE_PLANNING] = TO(AWAITING_APPROVAL) | TO(SCREENING) | ENDS_EARLY,
    [PHASE_AWAITING_APPROVAL] = TO(SCREENING) | ENDS_EARLY,
    [PHASE_SCREENING] = TO(RUNNING) | TO(AWAITING_RESUME) | ENDS_EARLY,
    [PHASE_RUNNING] =
        TO(BAKING) | TO(CHECKING_HEALTH) | TO(AT_GATE) | TO(AWAITING_RESUME) | LEAVES_WAVE,
    [PHASE_BAKING] = TO(CHECKING_HEALTH) | TO(AT_GATE) | LEAVES_WAVE,
    [PHASE_CHECKING_HEALTH] = TO(AT_GATE) | LEAVES_WAVE,
    [PHASE_AT_GATE] = LEAVES_WAVE,
    [PHASE_AWAITING_RESUME] = TO(QUEUED) | TO(SCREENING) | TO(RUNNING) | ENDS_EARLY,
    [PHASE_FAILING] = TO(FAILED) | STOPS,
    [PHASE_STOPPING] = TO(INTERRUPTING) | TO(STOPPED) | TO(STOP_FAILED),
    [PHASE_INTERRUPTING] = TO(STOPPED) | TO(STOP_FAILED),
    /* A preview that is rejected. */
    [PHASE_COMPLETE] = TO(STOPPED),
};

bool phase_may_move(Phase from, Phase to)
{
    return MOVES[from] >> to & 1;
}

void phase_move(Ledger *ledger, Operation *operation, Phase to, const char *message)
{
    g_assert(phase_may_move(operation->phase, to));
    if (to == PHASE_AWAITING_RESUME)
        operation->paused_in = operation->phase;
    operation->phase = to;
    string_replace(&operation->status_message, message);
    ledger->save_operation(ledger, operation);
}
