/* Which revision is a set's latest, and which may never be. */
#pragma once

#include "lifecycle/ledger.h"

/* Changes the record, and saves it. The promoted revision is then no newer. */
void revision_make_latest(Ledger *ledger, StackSet *set, int number);
/* Marks those after `kept`, up to `last`, as rolled back: they no longer count as proved, and no
   retry spreads them. */
void revision_withdraw_between(Ledger *ledger, const StackSet *set, int kept, int last);
/* Records that it has no stage left to pass. */
void revision_mark_cleared(Ledger *ledger, StackSet *set, int number);

/* Such as "a -> b -> a" if the set, depending on these, would close a cycle; else NULL. Another
   set counts with its latest and its promoted revision, since new accounts get that. Those named in
   `passed_over`, which may be NULL, do not count. */
char *dependencies_find_cycle(Ledger *ledger, const StackSet *set, const GPtrArray *names,
                              const GPtrArray *passed_over);
/* The same for a stored revision. */
char *revision_find_cycle(Ledger *ledger, const StackSet *set, int number);
