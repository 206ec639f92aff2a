/* The audit log. */
#pragma once

#include "store/store.h"

/* Keeps the entry's changes only if it is a success, and only as much of them as the limits allow.
 */
void audit_append(Store *store, const AuditEntry *entry);

/* A member that is NULL or 0 lets every entry through. */
typedef struct {
    /* Only this account's entries, and with the flag also those about the organization's sets. */
    const char *viewer_id;
    bool with_organization;

    /* Each of these three may list alternatives, separated by '|'. */
    const char *account_id;
    const char *principal; /* a pattern for "KIND:NAME@ACCOUNT", whose ends may be left out */
    const char *resource;  /* or else it is one pattern */

    const char *action; /* a pattern for the action, or for its last parts */
    const char *result;
    const char *operation; /* the start of the id of an operation that was named or made */
    gint64 since;
    gint64 until; /* the first time that is not listed */
} AuditFilter;

/* Lists the newest first. */
GPtrArray *audit_list(Store *store, const AuditFilter *filter, Page page);
/* "denied", "refused" or "failed". */
const char *audit_result_for(ErrorKind kind);
