/* Who a caller is. A Credential or a token proves that, and its grants say what it may do. */
#pragma once

#include "model/records.h"

typedef enum {
    PRINCIPAL_KEY = CREDENTIAL_KEY,
    PRINCIPAL_USER = CREDENTIAL_USER,
    PRINCIPAL_PERSON,   /* signs on through the identity provider */
    PRINCIPAL_PIPELINE, /* the jobs of one subject that match an entry of sso.pipelines */
} PrincipalKind;
extern const char *const PRINCIPAL_KIND_NAMES[];

typedef struct {
    Id id;
    PrincipalKind kind;
    char *name; /* an access key, a user's or person's name, or a pipeline's entry */
    char *account_id;
    char *person; /* the human being that it stands for, in lower case; may be NULL */
    char *description;
    /* These three are NULL for a key or user. The claims are those of the last sign-on. */
    char *issuer;
    char *subject;
    json_t *claims;
    json_t *grants; /* a list; see model/policy.h */
    gint64 create_time;
    gint64 expire_time; /* 0 for never */
    gint64 revoke_time;
    gint64 last_use_time;
} Principal;

void principal_free(Principal *principal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Principal, principal_free)

/* "KIND:NAME", as in the audit log. */
char *principal_label(const Principal *principal);
bool principal_has_expired(const Principal *principal, gint64 now);
