/* Decides what auto-deploy may deploy to an account that has joined, moved or come back. */
#pragma once

#include "lifecycle/ledger.h"

/* In every function, `instance` is NULL if the place has no instance yet. */

/* Returns the promoted revision, or the instance's own if it is a canary on a newer one. */
int arrival_revision(Ledger *ledger, const StackSet *set, const Instance *instance);
/* Whether deploying to the place would let an unfinished change bypass its waves. */
bool arrival_awaits_stages(Ledger *ledger, const StackSet *set, const Instance *instance,
                           Place place);

typedef enum {
    ARRIVAL_READY,
    ARRIVAL_DECLINED,     /* auto-deploy asked for the instance, and was refused */
    ARRIVAL_OUT_OF_REACH, /* the set skips the account, which has not enabled the home region */
    ARRIVAL_EXEMPT,
    ARRIVAL_AWAITS_RELEASE, /* it is frozen or checked out */
    ARRIVAL_AWAITS_STAGES,
    ARRIVAL_AWAITS_CONSENT, /* the home was restored */
    ARRIVAL_AWAITS_PREVIEW, /* its state was pushed */
    ARRIVAL_AWAITS_HOME,    /* it would only be skipped again, for the account's home instance */
} ArrivalState;

/* Whether auto-deploy must add, change and remove nothing. After a restore, a joiner may have its
   resources already, and an old file of the organization makes accounts seem to have left. */
bool arrival_awaits_consent(const StackSet *set, bool consent);
ArrivalState arrival_examine(Ledger *ledger, const StackSet *set, const Instance *instance,
                             Place place, bool consent);

/* Whether the instance's first deployment or new overrides wait for a wave to pass. */
bool arrival_has_staged_values(Ledger *ledger, const StackSet *set, const Instance *instance,
                               Place place);
/* Whether new outputs of another set still have waves to pass before they may reach the place. */
bool arrival_has_staged_outputs(Ledger *ledger, const StackSet *set, Place place);
