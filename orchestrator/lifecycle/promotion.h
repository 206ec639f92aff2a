/* Decides which revision is promoted, and so may be deployed by automation. */
#pragma once

#include "lifecycle/ledger.h"
#include "support/error.h"

/* What keeps a revision from being promoted. */
typedef struct {
    int unpassed_wave; /* from 1; 0 if the revision has no wave left to pass */
    int laggards;      /* instances in active accounts that lack it */
} PromotionHold;

int promotion_unpassed_wave(Ledger *ledger, const StackSet *set, int revision);
/* Whether the instance lacks the revision, in a region that it could get it in. It counts only if
 * its account is active, and it is not exempt. */
bool promotion_lags(const Instance *instance, int revision);
/* Explains why the latest revision is not promoted, and what the user can do. */
char *promotion_explain(const StackSet *set, const PromotionHold *hold);

/* Promotes the completed operation's revision if it has been proved. For auto-deploy, or an
   operation with no single revision, it considers the set's latest. */
void promotion_consider(Ledger *ledger, StackSet *set, const Operation *operation);
/* Promotes at a person's request. An unpassed wave prevents this, but lagging instances do not. */
bool promotion_by_hand(Ledger *ledger, StackSet *set, int revision, GError **error);
/* Runs the checks of promotion_by_hand, and changes nothing. */
bool promotion_check(Ledger *ledger, const StackSet *set, int revision, GError **error);
