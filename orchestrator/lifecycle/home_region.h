/* In a set with a home region, an account's home instance is deployed before its others, and
   destroyed after them.

   Three things bring that order about: the queue, the waves and the order of a wave's regions. The
   check before each job then holds it, whatever those did. That check skips a task and never makes
   it wait, so nothing can wait in a circle. */
#pragma once

#include "lifecycle/run.h"

/* Whether the place is in the home region. */
bool home_is_at(const Guards *guards, Place place);

/* Whether two operations of a set must not run together, for the sake of an account's order. */
bool home_binds(Ledger *ledger, const StackSet *set, Id operation_id, Id other_id);

/* Moves the home region to the front of an operation's RegionTallies or, for a deletion, to the
   end. Returns how many of the regions must finish before any other begins. */
int home_order_regions(const Run *run, GPtrArray *tallies);

typedef enum {
    HOME_UNORDERED,
    HOME_LEADS, /* its wave must not come after that of the account's followers */
    HOME_FOLLOWS,
} HomeRole;
HomeRole home_role(const Run *run, const Task *task, const Instance *instance);

/* Like the ledger's wave_mask. A deletion cannot begin in the home region, so its first other
   region meets the conditions that the home region does. */
guint32 home_wave_mask(const Run *run, Place place);

/* Returns why the task must be skipped, or NULL. Until its job is `starting`, it is enough that
   the operation has yet to get to the account's other tasks. */
const char *home_obstacle(const Run *run, const Task *task, const Instance *instance,
                          bool starting);

/* Whether the place is outside the home region, in an account that was found not to have that. */
bool home_is_disabled(Ledger *ledger, const StackSet *set, const Guards *guards, Place place);

/* Returns why the place cannot get `revision` while its home instance stays as it is, or NULL. */
const char *home_shortfall(Ledger *ledger, const StackSet *set, const Guards *guards, Place place,
                           int revision);
/* Whether a task that must come before this one in its account has been postponed. */
bool home_is_postponed(const Run *run, const Task *task);
