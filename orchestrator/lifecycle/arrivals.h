/* What auto-deploy may bring to an account that has joined, moved or come back. */
#pragma once

#include "lifecycle/ledger.h"

/* `instance` is NULL where there is none yet. */

/* The promoted revision; but a canary that moves is not taken back from a newer one. */
int arrival_revision(Ledger *ledger, const StackSet *set, const Instance *instance);
/* Whether deploying there would take an unfinished change round its waves. */
bool arrival_awaits_stages(Ledger *ledger, const StackSet *set, const Instance *instance,
                           Place place);

typedef enum {
    ARRIVAL_READY,
    ARRIVAL_DECLINED, /* it was asked for, and refused */
    ARRIVAL_AWAITS_STAGES,
    ARRIVAL_AWAITS_CONSENT, /* the home was restored, so the account may have the resources */
} ArrivalState;

ArrivalState arrival_examine(Ledger *ledger, const StackSet *set, const Instance *instance,
                             Place place, bool consent);

/* Whether its first deployment, or its overrides, wait behind a stage. */
bool arrival_has_staged_values(Ledger *ledger, const StackSet *set, const Instance *instance,
                               Place place);
/* Whether new outputs of another set still have waves to pass before they may reach the place. */
bool arrival_has_staged_outputs(Ledger *ledger, const StackSet *set, Place place);
