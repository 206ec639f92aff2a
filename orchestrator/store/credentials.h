/* Access keys, users and their tokens. Lookups find nothing that is revoked or has expired. */
#pragma once

#include "store/store.h"

void credentials_insert(Store *store, const Credential *credential);
void credentials_revoke(Store *store, Id credential_id);
/* `account_id` may be NULL for a key, whose name is unique. */
Credential *credentials_find(Store *store, CredentialKind kind, const char *name,
                             const char *account_id);
/* Newest first, revoked ones included. */
GPtrArray *credentials_list(Store *store, CredentialKind kind, Page page);
/* Whether any key or user has ever been created. */
bool credentials_exist(Store *store);

/* Tokens are stored as keyed hashes. */
void tokens_insert(Store *store, const char *token, Id credential_id, gint64 expire_time);
void tokens_remove(Store *store, const char *token);
Credential *tokens_find(Store *store, const char *token);
