/* Which revision automation may spread. */
#pragma once

#include "lifecycle/ledger.h"
#include "support/error.h"

enum {
    NAMED_LAGGARDS = 10
};

/* What keeps a revision from being promoted. */
typedef struct {
    int unpassed_wave; /* from 1; 0 if it has no stage left to pass */
    int deployed;      /* instances in active accounts that have it, */
    int laggards;      /* and that have not */
    bool within_tolerance;
    bool is_empty;    /* the set has no instances */
    GPtrArray *named; /* the first laggards, as Instance */
} PromotionHold;

/* `operation` gives the tolerance, and is NULL for the set's own. */
PromotionHold promotion_examine(Ledger *ledger, const StackSet *set, const Operation *operation,
                                int revision);
void promotion_hold_clear(PromotionHold *hold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PromotionHold, promotion_hold_clear)
/* One or two sentences, with the way on. */
char *promotion_explain(const StackSet *set, const PromotionHold *hold);

/* After an operation that has completed: promotes its revision, or else the latest, if that has
   been proved. */
void promotion_consider(Ledger *ledger, StackSet *set, const Operation *operation);
/* A person's decision. It passes over instances that lag, and never over a stage. */
bool promotion_by_hand(Ledger *ledger, StackSet *set, int revision, GError **error);
