/* An issuer of ID tokens: its endpoints and its keys, which are fetched when they are first needed
   and kept for ten minutes. So a key that it withdraws stops working by then. Thread-safe. */
#pragma once

#include "home/sso/id_token.h"

typedef struct Issuer Issuer;

/* `ca_file` may be NULL. */
Issuer *issuer_new(const char *url, const char *ca_file);
void issuer_free(Issuer *issuer);
const char *issuer_url(const Issuer *issuer);
const char *issuer_ca_file(const Issuer *issuer);

/* An issuer that cannot be reached, or that answers nonsense, is ERR_UNAVAILABLE. */

/* Returns its discovery document. */
json_t *issuer_document(Issuer *issuer, GError **error);
/* Returns the URL of an endpoint, such as "token_endpoint". */
char *issuer_endpoint(Issuer *issuer, const char *name, GError **error);
/* Posts `form` to an endpoint, or gets it if that is NULL. `authorization` may be NULL. The answer
   may be one of OAuth's errors, with an "error". */
json_t *issuer_call(Issuer *issuer, const char *endpoint, const json_t *form,
                    const char *authorization, GError **error);
/* Checks the signature, the issuer and the times, but not the audience. For a signature that no
   known key has made it fetches the keys again, a few times a minute at most. */
bool issuer_verify(Issuer *issuer, const IdToken *token, GError **error);
