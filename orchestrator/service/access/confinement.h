/* Keeps a request within its caller's sets and OUs. Each check passes a caller with no limits, and
   no refusal tells whether what it refuses exists. Lists use service/access/sieve.h, and views
   service/access/trimming.h. */
#pragma once

#include "service/call.h"

/* What dispatch checks for a route. `declared` is its x-limits, and may be NULL:

     "open"      it shows and changes nothing of any set or account;
     "filtered"  the caller must have the set and the account that the request names, if any, and
                 the service confines the rest;
     "whole-set" the caller must have every account of the set that the request names;
     otherwise   it is not for limited callers. */
bool confinement_admit(Call *call, const char *declared, Subject subject, GError **error);

/* Checks a further action, wherever the request reaches. */
bool confinement_check_action(const Call *call, const char *action, GError **error);
bool confinement_check_set_name(const Call *call, const char *set_name, GError **error);
bool confinement_check_account(const Call *call, const char *set_name, const char *account_id,
                               GError **error);
/* Checks the OUs and accounts that a deployment_targets names. */
bool confinement_check_targets(const Call *call, const char *set_name, const json_t *targets,
                               GError **error);
/* For whatever all of a set's instances share, such as a revision or a setting. The caller must
   have its instances, its scope and the places of its unfinished rollouts. */
bool confinement_check_whole_set(const Call *call, const StackSet *set, GError **error);
/* Drops the Selected that are out of the caller's limits. Returns whether there were any. */
bool confinement_narrow(const Call *call, const StackSet *set, GPtrArray *selected);

/* Checks what a new operation would do besides its tasks. */
bool confinement_check_proposal(const Call *call, const StackSet *set, const Operation *operation,
                                GError **error);
/* Checks that the caller has all that is left of the operation, to stop or resume it. */
bool confinement_check_remainder(const Call *call, const StackSet *set, const Operation *operation,
                                 GError **error);
/* Checks that the caller has every instance that approving the operation or preview releases. */
bool confinement_check_decision(const Call *call, const StackSet *set, const Operation *operation,
                                GError **error);
/* Checks a dependency that a request adds, since the template could pass its outputs on. */
bool confinement_check_dependency(const Call *call, const StackSet *set, const json_t *dependency,
                                  GError **error);

/* Makes the limits those of another action, if the caller has that at all. Returns the earlier
   ones, which the caller frees or gives to confinement_return. */
Limits *confinement_assume(Call *call, const char *action);
void confinement_return(Call *call, Limits *earlier);
