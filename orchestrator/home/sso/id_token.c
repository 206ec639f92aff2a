#include "home/sso/id_token.h"

#include "support/bounds.h"
#include "support/error.h"

#include <cjose/cjose.h>
#include <sodium.h>
#include <string.h>

enum {
    CLOCK_SKEW_SECONDS = 60,
    SHORTEST_MODULUS_CHARACTERS = 342, /* 2,048 bits */
    MAX_CLAIM_VALUES = 5000,
    MAX_CLAIM_NESTING = 16,
};
#define LATEST_SECONDS 1e11

static const char *const ALGORITHMS[] = {"RS256", "RS384", "RS512", "PS256", "PS384",
                                         "PS512", "ES256", "ES384", "ES512", NULL};

static json_t *decode_part(const char *part)
{
    size_t length = strlen(part);
    size_t size = 0;
    g_autofree char *text = g_malloc0(length + 1);
    if (sodium_base642bin((unsigned char *)text, length, part, length, NULL, &size, NULL,
                          sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0 ||
        strlen(text) != size)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) object =
        json_decode_within(text, JSON_REJECT_DUPLICATES,
                           (JsonLimits){MAX_CLAIM_VALUES, MAX_CLAIM_NESTING}, "the token", &error);
    return json_is_object(object) ? g_steal_pointer(&object) : NULL;
}

IdToken *id_token_parse(const char *text, GError **error)
{
    if (strlen(text) > MAX_ID_TOKEN_BYTES)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the ID token is larger than the limit of %zu KiB; have the provider send "
                         "fewer groups",
                         MAX_ID_TOKEN_BYTES / KIB(1));
    g_auto(GStrv) parts = g_strsplit(text, ".", 4);
    g_autoptr(IdToken) token = g_new0(IdToken, 1);
    if (g_strv_length(parts) == 3)
        *token = (IdToken){g_strdup(text), decode_part(parts[0]), decode_part(parts[1])};
    if (!token->header || !token->claims)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the ID token is not a signed JWT, which has three parts between dots");
    if (!*parts[2] || !g_strv_contains(ALGORITHMS, json_text_or(token->header, "alg", "")))
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the ID token is unsigned, or its algorithm is not accepted; have the "
                         "provider sign with RS256, PS256, ES256 or their longer forms");
    return !json_object_get(token->header, "crit")
               ? g_steal_pointer(&token)
               : fail_null(error, ERR_UNAUTHENTICATED,
                           "the ID token has critical headers, and Stackfan knows none");
}

void id_token_free(IdToken *token)
{
    g_free(token->text);
    json_decref(token->header);
    json_decref(token->claims);
    g_free(token);
}

/* Whether the key's member is absent, or is `wanted`. */
static bool permits(const json_t *key, const char *member, const char *wanted)
{
    return !wanted || g_str_equal(json_text_or(key, member, wanted), wanted);
}

/* Returns only the public members, or NULL if the key is not one for this token. */
static json_t *usable_key(const IdToken *token, const json_t *key)
{
    const char *algorithm = json_text(token->header, "alg");
    const char *type = json_text_or(key, "kty", "");
    if (!permits(key, "use", "sig") || !permits(key, "alg", algorithm) ||
        !permits(key, "kid", json_text(token->header, "kid")))
        return NULL;
    if (*algorithm == 'E')
        return g_str_equal(type, "EC")
                   ? json_pack("{ss ss ss ss}", "kty", type, "crv", json_text(key, "crv"), "x",
                               json_text(key, "x"), "y", json_text(key, "y"))
                   : NULL;
    const char *modulus = json_text_or(key, "n", "");
    return g_str_equal(type, "RSA") && strlen(modulus) >= SHORTEST_MODULUS_CHARACTERS
               ? json_pack("{ss ss ss}", "kty", type, "n", modulus, "e", json_text(key, "e"))
               : NULL;
}

static bool verify(const IdToken *token, json_t *key)
{
    cjose_err problem;
    cjose_jwk_t *jwk = cjose_jwk_import_json(key, &problem);
    cjose_jws_t *jws = jwk ? cjose_jws_import(token->text, strlen(token->text), &problem) : NULL;
    bool is_signed = jws && cjose_jws_verify(jws, jwk, &problem);
    g_clear_pointer(&jws, cjose_jws_release);
    if (jwk)
        cjose_jwk_release(jwk);
    return is_signed;
}

bool id_token_is_signed_by(const IdToken *token, const json_t *keys)
{
    JSON_EACH (listed, keys) {
        g_autoptr(json_t) key = usable_key(token, listed);
        if (key && verify(token, key))
            return true;
    }
    return false;
}

/* 0 if the claim is absent, or is no number. */
static gint64 time_of(const IdToken *token, const char *claim)
{
    return (gint64)(CLAMP(json_number_value(json_field(token->claims, claim)), 0, LATEST_SECONDS) *
                    1000);
}

gint64 id_token_expire_time(const IdToken *token)
{
    return time_of(token, "exp");
}

bool id_token_check(const IdToken *token, const char *issuer, gint64 now, GError **error)
{
    if (g_strcmp0(json_text(token->claims, "iss"), issuer) != 0)
        return fail(error, ERR_UNAUTHENTICATED, "the ID token is not from the issuer %s", issuer);
    const char *subject = json_text_or(token->claims, "sub", "");
    if (!*subject || strlen(subject) > MAX_LABEL_BYTES)
        return fail(error, ERR_UNAUTHENTICATED, "the ID token has no subject of 1 to %d bytes",
                    MAX_LABEL_BYTES);
    if (id_token_expire_time(token) <= now)
        return fail(error, ERR_UNAUTHENTICATED,
                    "the ID token has expired, or has no expiry; get a new one");
    return MAX(time_of(token, "nbf"), time_of(token, "iat")) <= now + CLOCK_SKEW_SECONDS * 1000LL ||
           fail(error, ERR_UNAUTHENTICATED,
                "the ID token is not valid yet; check the clocks of the server and the issuer");
}

/* Any other audience could present the token here too, so it must have been issued to this one. */
bool id_token_is_for(const IdToken *token, const char *audience)
{
    const json_t *named = json_field(token->claims, "aud");
    bool is_named = g_strcmp0(json_string_value(named), audience) == 0;
    JSON_EACH (item, named)
        is_named |= g_strcmp0(json_string_value(item), audience) == 0;
    return is_named && (json_array_size(named) <= 1 ||
                        g_strcmp0(json_text(token->claims, "azp"), audience) == 0);
}

char *id_token_digest(const IdToken *token)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token->text,
                                         strrchr(token->text, '.') - token->text);
}
