/* Decides when a person may change an instance's state, or check it out, and what follows from it.
 */
#pragma once

#include "lifecycle/ledger.h"

/* Whether a job is changing the instance, or is between two attempts. */
bool hand_edit_meets_a_job(Ledger *ledger, const StackSet *set, Place place);
/* Returns the cause for which the state may not be edited now, or NULL. `*reason` gets a clause
   such as "it is frozen by ...". */
const char *hand_edit_obstacle(Ledger *ledger, const StackSet *set, const Instance *instance,
                               Id breaks_freezes, char **reason);

/* Records that the instance has been given a changed state. It keeps its revision and any failure,
   and is behind until it is deployed. */
void hand_edit_note(Ledger *ledger, Instance *instance, HandEdit edit);
/* The same for a checkin, after which a person has seen to a lost job too. */
void hand_edit_note_checkin(Ledger *ledger, Instance *instance, HandEdit edit);
