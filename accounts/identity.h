/* Identifies the calling account, and the account whose stack sets it acts on. */
#pragma once

#include "accounts/org.h"

typedef enum {
    IDENTITY_SELF,
    IDENTITY_DELEGATED_ADMIN,
} CallIdentity;

/* Indexed by CallIdentity; NULL-terminated. */
extern const char *const CALL_IDENTITY_NAMES[];

/* The strings are borrowed from the Org. */
typedef struct {
    const char *account_id; /* the real caller */
    CallIdentity identity;
    const char *owner_id; /* the account whose sets the caller works on */
} Caller;

/* Checks that `account_id` (NULL for the management account) may call with `identity`. */
bool identity_resolve(const Org *org, const char *account_id, CallIdentity identity, Caller *caller,
                      GError **error);

/* Checks that the caller acts for the management account. `purpose` completes "only ... may". */
bool identity_require_management(const Org *org, const Caller *caller, const char *purpose,
                                 GError **error);
/* Checks that the caller may deploy with the organization's own permissions. */
bool identity_require_service(const Org *org, const Caller *caller, GError **error);
