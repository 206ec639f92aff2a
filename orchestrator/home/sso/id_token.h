/* An OpenID Connect ID token: a signed JWT. cjose checks the signature. */
#pragma once

#include "support/json.h"

typedef struct {
    char *text;
    json_t *header;
    json_t *claims; /* anyone can write these, until the signature has been checked */
} IdToken;

/* Every failure here is ERR_UNAUTHENTICATED. */

/* Takes only the algorithms of public keys, so never "none" or a shared secret. */
IdToken *id_token_parse(const char *text, GError **error);
void id_token_free(IdToken *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IdToken, id_token_free)

/* Whether one of a list of JWKs has signed it. Keys that the token itself names are ignored. */
bool id_token_is_signed_by(const IdToken *token, const json_t *keys);
/* Checks the issuer, the subject and the times. */
bool id_token_check(const IdToken *token, const char *issuer, gint64 now, GError **error);
bool id_token_is_for(const IdToken *token, const char *audience);
gint64 id_token_expire_time(const IdToken *token);
/* A digest of what is signed. The signature is left out, since one can be written in several ways.
 */
char *id_token_digest(const IdToken *token);
