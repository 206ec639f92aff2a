/* Works out what a set must do to follow the organization, without I/O. Only the current state
   counts, so it does not matter how often an account has moved in between. */
#pragma once

#include "targeting/selection.h"

/* Returns a digest of everything about an account that can affect an instance's inputs or scope. An
   instance records the digest whenever a rollout handles it, successfully or not, so each change is
   acted on once. `account` is NULL if it has left the organization. */
char *placement_of(const Account *account);

/* Returns the ids of the accounts that only one of two readings has, or that differ between them in
   their placement, their status or in being the management account. */
GPtrArray *accounts_that_differ(const Org *one, const Org *other);

/* Lists of Selected, which borrow from the fleet and from `regions`. */
typedef struct {
    GPtrArray *regions;
    GPtrArray
        *arrivals; /* accounts that joined, moved or changed within the scope, or lay dormant */
    GPtrArray *leavers;  /* accounts that moved out of the scope */
    GPtrArray *departed; /* accounts that left the organization */
} Reconciliation;

Reconciliation *reconciliation_find(const Fleet *fleet);
/* Looks for joiners only among `accounts`. The fleet needs only those accounts' instances. */
Reconciliation *reconciliation_find_among(const Fleet *fleet, const GPtrArray *accounts);
void reconciliation_free(Reconciliation *reconciliation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reconciliation, reconciliation_free)

/* Whether the instance is out of scope because its account changed, and not because a deletion
   narrowed the scope and was then stopped. */
bool instance_has_left_scope(const Scope *scope, const Account *account, const Instance *instance);
