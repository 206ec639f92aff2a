/* Ends the operations of a restored home, whose jobs stayed behind with the original. */
#pragma once

#include "engine/ledger/ledger.h"

typedef struct {
    int operations;
    int instances_in_doubt; /* made INOPERABLE */
} Abandoned;

/* Call it inside a write transaction, with no engine running. */
Abandoned abandon_unfinished(Store *store);
