/* Keys for one account, as the environment that a provider reads them from. */
#pragma once

#include "support/json.h"

typedef enum {
    KEYS_TO_DEPLOY,
    KEYS_TO_PLAN, /* the plan agency's, if there is one */
    /* The plan agency's, or none. A guest is a caller who may preview, and may not deploy. */
    KEYS_FOR_GUEST,
} KeyUse;

/* Names an account and the chain of roles that leads to its keys. Any string may be NULL. */
typedef struct {
    char *account_id;
    char *region; /* "" for keys that are only to be checked */
    char *agency;
    char *administration_account_id; /* the account of the first hop's agency */
    char *administration_agency;     /* the first hop's agency, as a name or a URN */
    char *operation_id;              /* with the requester, for the cloud's audit trail */
    char *requester;
    int min_seconds;   /* cached keys must last at least this much longer */
    gint64 not_before; /* cached keys must not have been fetched before this time */
    KeyUse use;        /* cloud_complete_request chooses the agency by it */
} KeyRequest;

KeyRequest *key_request_copy(const KeyRequest *request);
void key_request_free(KeyRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyRequest, key_request_free)

/* Reference-counted, and immutable but for `refused`, which only the cloud's loop touches. */
typedef struct {
    json_t *env;
    GPtrArray *secrets; /* the values to keep out of logs */
    gint64 fetch_time;
    gint64 expire_time; /* 0 if it is not known */
    bool refused;       /* the cloud has said that the keys are no longer valid */
    bool renewable;     /* the source asks that these AWS keys be renewed while a job runs */
} Credentials;

/* Takes ownership of `env`. Fails if the keys are empty or have expired, since a provider would
   then fall back on the machine's own identity. */
Credentials *credentials_new(json_t *env, gint64 expire_time, const KeyRequest *request,
                             GError **error);
Credentials *credentials_ref(Credentials *credentials);
void credentials_unref(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_unref)

/* Whether the keys will stay valid for `seconds` more, as far as is known. */
bool credentials_last(const Credentials *credentials, int seconds);
/* Fails unless `actual_id`, which the source of the keys reports, is the account asked for. */
bool credentials_check_account(const KeyRequest *request, const char *actual_id, GError **error);
