/* The one place where an operation's phase changes. */
#pragma once

#include "lifecycle/ledger.h"

bool phase_may_move(Phase from, Phase to);
/* Sets the phase, and saves the whole operation. The move must be legal. `message` may be NULL. */
void phase_move(Ledger *ledger, Operation *operation, Phase to, const char *message);
