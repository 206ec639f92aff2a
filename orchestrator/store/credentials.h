/* How callers prove who they are: secret keys, passwords and tokens. */
#pragma once

#include "store/store.h"

/* Replaces any earlier one. A person's secret is the provider's refresh token. */
void credentials_put(Store *store, Id principal_id, const char *secret);
/* NULL or empty if there is none. */
char *credentials_secret(Store *store, Id principal_id);
/* Revokes the principal, of whatever kind, and forgets its secret and its tokens. */
void credentials_revoke(Store *store, Id principal_id);
/* Finds none that is revoked. `account_id` may be NULL for a key, whose name is unique. */
Credential *credentials_find(Store *store, CredentialKind kind, const char *name,
                             const char *account_id);
/* Whether the home has ever had a caller besides its owner. */
bool credentials_exist(Store *store);

/* Tokens are stored as keyed hashes. */
void tokens_insert(Store *store, const char *token, Id principal_id, gint64 expire_time);
void tokens_remove(Store *store, const char *token);
void tokens_remove_all(Store *store);
/* Returns the id of the token's principal, or 0 if the token is unknown or has expired. */
Id tokens_find(Store *store, const char *token);

/* Records a proof that is good for one use, until `expire_time`. False if it has been used. */
bool proofs_spend(Store *store, const char *digest, gint64 expire_time);
