/* Who may sign on, and with which grants: the `sso` section of config.yaml. */
#pragma once

#include "accounts/org.h"
#include "home/config/sso.h"
#include "home/sso/issuer.h"
#include "model/principal.h"
#include "support/rate_limiter.h"

/* Among a principal's stored claims, the `account` that config.yaml had when it signed on. */
#define ACCOUNT_SETTING_CLAIM "stackfan:account"

/* A grant (see model/policy.h) for the members of a group. */
typedef struct {
    char *group;
    json_t *grant;
    gint64 expire_time; /* 0 for never */
} GroupGrant;

/* A grant for the CI jobs whose tokens have these claims. */
typedef struct {
    char *name;
    Issuer *issuer; /* borrowed */
    char *audience;
    json_t *claims;     /* {claim: [patterns, of which one must match]} */
    char *account_id;   /* NULL for the management account */
    char *person_claim; /* may be NULL */
    int lifetime;       /* seconds */
    json_t *grant;
    gint64 expire_time;
} Pipeline;

struct SsoSettings {
    Issuer *provider; /* borrowed; NULL if only pipelines sign on */
    char *client_id;
    char *client_secret_env; /* both are NULL for a public client */
    char *client_secret_file;
    GPtrArray *scopes;
    char *name_claim;
    char *groups_claim;
    char *account_id; /* NULL for the management account */
    int lifetime;
    int recheck; /* seconds between readings of each person's groups; 0 for none */
    GPtrArray *groups;
    GPtrArray *pipelines;
    GPtrArray *issuers;
    RateLimiter *attempts; /* by the address that they come from */
};

/* Each of these takes NULL for `settings`. */

/* Returns the list of grants that a person's or pipeline's claims give it now. */
json_t *sso_grants_of(const SsoSettings *settings, const Principal *principal, gint64 now);
bool sso_check_actions(const SsoSettings *settings, const GPtrArray *actions, GError **error);
/* Returns a warning for each OU or account that the organization lacks, and so gives nothing. */
GPtrArray *sso_unknown_places(const SsoSettings *settings, const Org *org);

/* Returns the first of the pipeline's claims that these do not match, or NULL. */
const char *pipeline_mismatch(const Pipeline *pipeline, const json_t *claims);
/* Returns a claim's values as texts. A list has several, and an absent claim has none. */
GPtrArray *claim_values(const json_t *claims, const char *name);
