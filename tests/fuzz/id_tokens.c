/* An ID token, and the keys of its issuer. */
#include "home/sso/id_token.h"

#include "fuzz.h"
#include "support/bounds.h"

/* The first line is the token, and the rest is a list of JWKs. */
void fuzz_id_token(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(*text ? text : " ", "\n", 2);
    GError *error = NULL;
    g_autoptr(IdToken) token = id_token_parse(lines[0], &error);
    if (!fuzz_outcome(token != NULL, &error) || !token)
        return;
    const char *algorithm = json_text(token->header, "alg");
    g_assert_true(strlen(lines[0]) <= MAX_ID_TOKEN_BYTES && strchr("RPE", *algorithm));
    if (fuzz_outcome(id_token_check(token, "https://ci.example", 1000, &error), &error))
        g_assert_true(id_token_expire_time(token) > 1000 && *json_text(token->claims, "sub"));
    g_assert_true(!id_token_is_for(token, "stackfan") || json_field(token->claims, "aud"));
    g_free(id_token_digest(token));
    /* Nobody without a private key can sign, so only a seed's claims ever pass. */
    g_autoptr(json_t) keys = json_loads(lines[1] ? lines[1] : "", 0, NULL);
    g_assert_false(id_token_is_signed_by(token, NULL));
    if (id_token_is_signed_by(token, keys))
        g_assert_cmpstr(json_text(token->claims, "sub"), ==, "seed");
}
