/* Finds a caller together with its grants, as they are today. */
#pragma once

#include "home/home.h"
#include "model/principal.h"

/* Fails with ERR_DENIED if it is revoked, has expired or has lost its last role. */
Principal *callers_find(const Home *home, Store *store, Id principal_id, GError **error);
/* The same for one that has been read. A person or pipeline gets its grants from config.yaml. */
bool callers_admit(const Home *home, Principal *principal, GError **error);

/* Returns whom a request names by its access key or, if that is NULL, by its token. For a key it
   also sets *secret, with which the caller must yet check the signature. With `ends_refused_login`,
   a token whose caller has lost its rights is ended, so that it does not work again if they return.
 */
Principal *callers_identify(const Home *home, const char *access_key, const char *token,
                            bool ends_refused_login, char **secret, GError **error);
