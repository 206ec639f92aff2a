#include "home/sso/flows.h"

#include "support/bounds.h"
#include "support/http_client.h"
#include "support/list.h"
#include "support/text.h"
#include "support/vault.h"

#include <sodium.h>
#include <string.h>

#define ALPHANUMERIC G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS

enum {
    RANDOM_LENGTH = 64,
    DEFAULT_POLL_SECONDS = 5,
    LONGEST_POLL_SECONDS = 60,
    LONGEST_WAIT_SECONDS = 3600,
};

/* PKCE's S256. */
static char *challenge_for(const char *text)
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    char
        encoded[sodium_base64_ENCODED_LEN(sizeof digest, sodium_base64_VARIANT_URLSAFE_NO_PADDING)];
    crypto_hash_sha256(digest, (const unsigned char *)text, strlen(text));
    return g_strdup(sodium_bin2base64(encoded, sizeof encoded, digest, sizeof digest,
                                      sodium_base64_VARIANT_URLSAFE_NO_PADDING));
}

char *flow_nonce(const char *code_verifier)
{
    g_autofree char *text = g_strconcat("nonce ", code_verifier, NULL);
    return challenge_for(text);
}

json_t *flow_start_code(const SsoSettings *settings, const char *redirect_uri, GError **error)
{
    g_autofree char *endpoint =
        issuer_endpoint(settings->provider, "authorization_endpoint", error);
    if (!endpoint)
        return NULL;
    g_autofree char *state = random_text(ALPHANUMERIC, RANDOM_LENGTH);
    g_autofree char *verifier = random_text(ALPHANUMERIC, RANDOM_LENGTH);
    g_autofree char *challenge = challenge_for(verifier);
    g_autofree char *nonce = flow_nonce(verifier);
    g_autofree char *scope = strings_join(settings->scopes, " ");
    g_autoptr(json_t) fields =
        json_pack("{ss ss ss ss ss ss ss ss}", "response_type", "code", "client_id",
                  settings->client_id, "redirect_uri", redirect_uri, "scope", scope, "state", state,
                  "nonce", nonce, "code_challenge", challenge, "code_challenge_method", "S256");
    /* The standard gives a refresh token only after consent. */
    json_put_text(fields, "prompt", settings->recheck ? "consent" : NULL);
    g_autofree char *query = http_encode_query(fields);
    return json_pack("{so ss ss}", "authorization_url",
                     json_sprintf("%s%c%s", endpoint, strchr(endpoint, '?') ? '&' : '?', query),
                     "state", state, "code_verifier", verifier);
}

/* It is read at each use, so it can change without a restart. Its path is not for strangers. */
static bool read_secret(const SsoSettings *settings, char **secret, GError **error)
{
    if (!settings->client_secret_file && !settings->client_secret_env)
        return true;
    g_autoptr(GError) problem = NULL;
    *secret = settings->client_secret_file
                  ? text_read_file(settings->client_secret_file, MAX_CONFIG_BYTES, &problem)
                  : g_strdup(g_getenv(settings->client_secret_env));
    return (*secret && *g_strstrip(*secret)) ||
           fail(error, ERR_UNAVAILABLE,
                "the server has no client secret; its operator must check sso.client_secret_%s",
                settings->client_secret_file ? "file" : "env");
}

bool flow_check_secret(const SsoSettings *settings, GError **error)
{
    g_autofree char *secret = NULL;
    return read_secret(settings, &secret, error);
}

static char *basic_authorization(const char *id, const char *secret)
{
    g_autofree char *user = g_uri_escape_string(id, NULL, FALSE);
    g_autofree char *password = g_uri_escape_string(secret, NULL, FALSE);
    g_autofree char *pair = g_strconcat(user, ":", password, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    return g_strconcat("Basic ", encoded, NULL);
}

/* Adds the client's id and secret to `form`, and posts it. */
static json_t *post(const SsoSettings *settings, const char *endpoint, json_t *form, GError **error)
{
    g_autofree char *secret = NULL;
    g_autoptr(json_t) document =
        read_secret(settings, &secret, error) ? issuer_document(settings->provider, error) : NULL;
    if (!document)
        return NULL;
    g_autoptr(GPtrArray) methods = claim_values(document, "token_endpoint_auth_methods_supported");
    bool uses_basic = secret && (!methods->len || strings_contain(methods, "client_secret_basic"));
    g_autofree char *authorization =
        uses_basic ? basic_authorization(settings->client_id, secret) : NULL;
    json_put_text(form, "client_id", settings->client_id);
    json_put_text(form, "client_secret", uses_basic ? NULL : secret);
    return issuer_call(settings->provider, endpoint, form, authorization, error);
}

static bool check_not_refused(const json_t *answer, GError **error)
{
    static const char *const operators[] = {"invalid_client", "unauthorized_client",
                                            "invalid_scope", "unsupported_grant_type", NULL};
    const char *code = json_text(answer, "error");
    const char *detail = json_text(answer, "error_description");
    return !code ||
           fail(error, ERR_UNAUTHENTICATED, "the identity provider refused: %.100s%s%.300s; %s",
                code, detail ? ", " : "", text_or(detail, ""),
                g_strv_contains(operators, code)
                    ? "the server's operator must check the client's id, secret, scopes and flows, "
                      "under sso in config.yaml and at the provider"
                    : "sign in again");
}

/* Many providers keep the name or the groups out of the ID token, and give them only there. */
static bool add_user_info(const SsoSettings *settings, const json_t *answer, json_t *claims,
                          GError **error)
{
    const char *access_token = json_text(answer, "access_token");
    g_autofree char *endpoint = issuer_endpoint(settings->provider, "userinfo_endpoint", NULL);
    if ((json_field(claims, settings->name_claim) && json_field(claims, settings->groups_claim)) ||
        !endpoint || !access_token || strpbrk(access_token, "\r\n"))
        return true;
    g_autofree char *authorization = g_strconcat("Bearer ", access_token, NULL);
    g_autoptr(json_t) info =
        issuer_call(settings->provider, "userinfo_endpoint", NULL, authorization, error);
    if (info && !json_equal(json_field(info, "sub"), json_field(claims, "sub")))
        return fail(error, ERR_UNAUTHENTICATED,
                    "the identity provider described another person than its ID token names");
    json_object_update_missing(claims, info);
    return info != NULL;
}

/* Only the code flow has a `nonce`. */
static json_t *claims_in(const SsoSettings *settings, const json_t *answer, const char *nonce,
                         GError **error)
{
    if (!check_not_refused(answer, error))
        return NULL;
    if (!json_text(answer, "id_token"))
        return fail_null(
            error, ERR_UNAVAILABLE,
            "the identity provider sent no ID token; allow the client the scope openid");
    g_autoptr(IdToken) token = id_token_parse(json_text(answer, "id_token"), error);
    if (!token || !issuer_verify(settings->provider, token, error))
        return NULL;
    if (!id_token_is_for(token, settings->client_id) ||
        !g_str_equal(json_text_or(token->claims, "azp", settings->client_id), settings->client_id))
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the ID token is for another audience than sso.client_id");
    if (nonce && g_strcmp0(json_text(token->claims, "nonce"), nonce) != 0)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the ID token has the nonce of another sign-on; sign in again");
    return add_user_info(settings, answer, token->claims, error) ? json_incref(token->claims)
                                                                 : NULL;
}

void voucher_clear(Voucher *voucher)
{
    json_decref(voucher->claims);
    g_free(voucher->refresh_token);
}

static bool read_voucher(const SsoSettings *settings, const json_t *answer, const char *nonce,
                         Voucher *voucher, GError **error)
{
    voucher->refresh_token =
        settings->recheck ? g_strdup(json_text(answer, "refresh_token")) : NULL;
    voucher->claims = claims_in(settings, answer, nonce, error);
    return voucher->claims != NULL;
}

bool flow_finish_code(const SsoSettings *settings, const char *redirect_uri, const char *code,
                      const char *code_verifier, Voucher *voucher, GError **error)
{
    g_autoptr(json_t) form =
        json_pack("{ss ss ss ss}", "grant_type", "authorization_code", "code", code, "redirect_uri",
                  redirect_uri, "code_verifier", code_verifier);
    g_autoptr(json_t) answer = post(settings, "token_endpoint", form, error);
    g_autofree char *nonce = flow_nonce(code_verifier);
    return answer && read_voucher(settings, answer, nonce, voucher, error);
}

json_t *flow_start_device(const SsoSettings *settings, GError **error)
{
    g_autofree char *scope = strings_join(settings->scopes, " ");
    g_autoptr(json_t) form = json_pack("{ss}", "scope", scope);
    g_autoptr(json_t) answer = post(settings, "device_authorization_endpoint", form, error);
    if (!answer || !check_not_refused(answer, error))
        return NULL;
    gint64 interval = json_int(answer, "interval");
    gint64 lifetime = json_int(answer, "expires_in");
    json_t *view = json_pack(
        "{ss ss ss ss* sI sI}", "device_code", json_text(answer, "device_code"), "user_code",
        json_text(answer, "user_code"), "verification_uri",
        json_text_or(answer, "verification_uri", json_text(answer, "verification_url")),
        "verification_uri_complete", json_text(answer, "verification_uri_complete"), "interval",
        (json_int_t)(interval > 0 ? MIN(interval, LONGEST_POLL_SECONDS) : DEFAULT_POLL_SECONDS),
        "expires_in",
        (json_int_t)(lifetime > 0 ? MIN(lifetime, LONGEST_WAIT_SECONDS) : LONGEST_WAIT_SECONDS));
    return view
               ? view
               : fail_null(error, ERR_UNAVAILABLE,
                           "the identity provider sent no codes; allow the client the device flow");
}

bool flow_finish_device(const SsoSettings *settings, const char *device_code, const char **wait,
                        Voucher *voucher, GError **error)
{
    static const char *const waits[] = {"authorization_pending", "slow_down"};
    g_autoptr(json_t) form =
        json_pack("{ss ss}", "grant_type", "urn:ietf:params:oauth:grant-type:device_code",
                  "device_code", device_code);
    g_autoptr(json_t) answer = post(settings, "token_endpoint", form, error);
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++)
        if (g_strcmp0(json_text(answer, "error"), waits[i]) == 0)
            *wait = waits[i];
    return answer && !*wait && read_voucher(settings, answer, NULL, voucher, error);
}

/* A provider need not send a new ID token, and then only its user information tells. */
static bool read_user_info(const SsoSettings *settings, const json_t *answer, const char *subject,
                           Voucher *voucher, GError **error)
{
    voucher->refresh_token = g_strdup(json_text(answer, "refresh_token"));
    voucher->claims = json_pack("{ss}", "sub", subject);
    return check_not_refused(answer, error) &&
           add_user_info(settings, answer, voucher->claims, error) &&
           (json_object_size(voucher->claims) > 1 ||
            fail(error, ERR_UNAVAILABLE, "the identity provider sent no claims"));
}

bool flow_refresh(const SsoSettings *settings, const char *subject, const char *refresh_token,
                  Voucher *voucher, GError **error)
{
    g_autoptr(json_t) form =
        json_pack("{ss ss}", "grant_type", "refresh_token", "refresh_token", refresh_token);
    g_autoptr(json_t) answer = post(settings, "token_endpoint", form, error);
    if (!answer)
        return false;
    if (g_strcmp0(json_text(answer, "error"), "invalid_grant") == 0)
        return fail(error, ERR_DENIED, "the identity provider has ended the sign-on");
    return (json_text(answer, "id_token")
                ? read_voucher(settings, answer, NULL, voucher, error)
                : read_user_info(settings, answer, subject, voucher, error)) &&
           (g_str_equal(json_text(voucher->claims, "sub"), subject) ||
            fail(error, ERR_UNAVAILABLE, "the identity provider described another person"));
}
