/* Reconciles a set without reading it all. It remembers the accounts in which the last look found
   something to do. The next look takes those, and the accounts that have changed since in the
   organization or in the store. Both are compared with what they were, so no event can be missed.
 */
#pragma once

#include "service/operations/resolved_targets.h"
#include "store/census.h"
#include "targeting/reconciliation.h"

/* Finds what reconciliation_find would in the whole set, as of the call's snapshot. The result
   borrows from *resolved, which the caller frees. */
Reconciliation *pending_accounts_reconcile(Call *call, const StackSet *set,
                                           ResolvedTargets **resolved);
/* True only if it is known, from a look at just that state, that the set has no leavers. */
bool pending_accounts_rule_out_leavers(Call *call, const PlacementMark *mark);
