/* Which waves an operation goes through, and which unfinished changes it carries on. */
#pragma once

#include "lifecycle/ledger.h"

/* Whether the operation is subject to waves at all. */
bool staging_applies(Ledger *ledger, const Operation *operation);
/* Returns the changes that the operation continues or alters, oldest first: those for one of its
   places, and those whose unproved revision it deploys or builds on. */
GPtrArray *staging_related(Ledger *ledger, const StackSet *set, const Operation *operation);
/* Whether a deployment with waves left to pass is meant for the place, and has not come there. */
bool staging_has_yet_to_reach(Ledger *ledger, const StackSet *set, Place place);

/* Gives the operation the waves of an unfinished change that it continues, or else the set's,
   unless its request gave waves. Safe to repeat until the waves are assigned. */
void staging_choose(Ledger *ledger, const StackSet *set, Operation *operation);
/* Returns a sentence if the operation bypasses waves that would otherwise apply, or else NULL. */
char *staging_describe_bypass(Ledger *ledger, const StackSet *set, const Operation *operation);

/* Whether the change has waves to pass before `revision` may reach the fleet. */
bool staging_holds(Ledger *ledger, const StackSet *set, const Change *change, int revision);
/* Whether staging_holds is true for any of the set's changes. */
bool staging_is_held(Ledger *ledger, const StackSet *set, int revision);
/* Whether another operation is taking the change through its waves. If so, leave it alone. */
bool staging_is_driven_by_another(Ledger *ledger, const Change *change, Id operation_id);
/* Deletes a change. The change of an unproved revision only loses its members, since the set may
   return to that revision, which must then still pass its waves. */
void staging_retire(Ledger *ledger, Change *change);
