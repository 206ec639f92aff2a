/* What a set must do to follow the organization. Pure. It looks only at how things stand, so any
   number of moves in between come to the same. */
#pragma once

#include "targeting/selection.h"

/* A digest of all about an account that an instance's inputs or its place in a scope can rest on.
   An instance records it whenever a rollout takes it into account, successfully or not; so each
   change is acted on once. `account` is NULL if it has left. */
char *placement_of(const Account *account);

/* Lists of Selected, which borrow from the fleet and from `regions`. */
typedef struct {
    GPtrArray *regions;
    GPtrArray
        *arrivals; /* accounts that joined, moved or changed within the scope, or lay dormant */
    GPtrArray *leavers;  /* that moved out of it */
    GPtrArray *departed; /* that left the organization */
} Reconciliation;

Reconciliation *reconciliation_find(const Fleet *fleet);
void reconciliation_free(Reconciliation *reconciliation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reconciliation, reconciliation_free)

/* Whether the account's own change took the instance out of the scope, rather than a deletion that
   narrowed the scope and was then stopped. */
bool instance_has_left_scope(const Scope *scope, const Account *account, const Instance *instance);
