#include "server/authentication.h"

#include "store/credentials.h"
#include "workers/executors/nomad/executor.h"

#define TOKEN_HEADER "x-auth-token"

/* The credential that the headers name, unproved if *authorization is set. */
static Credential *find_named_credential(const Home *home, const json_t *headers,
                                         Authorization **authorization, GError **error)
{
    const char *header = json_text(headers, "authorization");
    const char *token = json_text(headers, TOKEN_HEADER);
    if (!header && !token)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "sign the request with an access key, or send X-Auth-Token");
    *authorization = header ? authorization_parse(header, error) : NULL;
    g_autoptr(Store) store = !header || *authorization ? home_open_store(home, error) : NULL;
    if (!store)
        return NULL;
    g_autoptr(Credential) credential =
        *authorization ? credentials_find(store, CREDENTIAL_KEY, (*authorization)->access_key, NULL)
                       : tokens_find(store, token);
    if (!store_check(store, error))
        return NULL;
    if (!credential)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         header ? "the access key is unknown or revoked"
                                : "the token is unknown, revoked or has expired; log in again");
    return g_steal_pointer(&credential);
}

bool authenticate(const Home *home, const WireRequest *request, Credential **named_credential,
                  GError **error)
{
    g_autoptr(Authorization) authorization = NULL;
    *named_credential = find_named_credential(home, request->headers, &authorization, error);
    if (!*named_credential || !authorization)
        return *named_credential != NULL;
    return signing_check_form(request, authorization, now_ms() / 1000, error) &&
           (signing_matches(request, authorization, (*named_credential)->secret) ||
            fail(error, ERR_UNAUTHENTICATED, "the signature does not match; check the secret key"));
}

bool authentication_is_worker(const Home *home, const json_t *headers)
{
    return worker_api_knows_token(nomad_worker_api(home->executors),
                                  json_text(headers, "x-worker-token"));
}

bool authentication_is_plausible(const Home *home, const json_t *headers)
{
    g_autoptr(Authorization) authorization = NULL;
    g_autoptr(Credential) credential = find_named_credential(home, headers, &authorization, NULL);
    return credential || authentication_is_worker(home, headers);
}
