/* Which waves an operation goes through, and which unfinished changes it carries on. */
#pragma once

#include "lifecycle/ledger.h"

/* Whether waves apply to it at all. */
bool staging_applies(Ledger *ledger, const Operation *operation);
/* The set's changes that the operation carries on or alters, oldest first: those that are for one
   of its places, and those whose unproved revision it deploys or builds on. */
GPtrArray *staging_related(Ledger *ledger, const StackSet *set, const Operation *operation);

/* Unless the request gave waves, gives it those of an unfinished change that it carries, or else
   the set's. Safe to repeat until its waves are assigned. */
void staging_choose(Ledger *ledger, const StackSet *set, Operation *operation);
/* A sentence if it goes round waves that would otherwise apply; else NULL. */
char *staging_describe_bypass(Ledger *ledger, const StackSet *set, const Operation *operation);

/* Whether the change's unpassed stages stand between `revision` and the fleet. */
bool staging_holds(Ledger *ledger, const StackSet *set, const Change *change, int revision);
/* Whether any change's do. */
bool staging_is_held(Ledger *ledger, const StackSet *set, int revision);
/* Whether another operation is taking it through its waves, so that it must be left alone. */
bool staging_is_in_other_hands(Ledger *ledger, const Change *change, Id operation_id);
/* Ends a change. That of an unproved revision stays, without members, since the set may return to
   the revision, which then still has those waves to pass. */
void staging_retire(Ledger *ledger, Change *change);
