#include "server/authentication.h"

#include "service/access/callers.h"
#include "service/access/last_use.h"
#include "workers/executors/nomad/executor.h"

#define TOKEN_HEADER "x-auth-token"

/* Returns the caller named in the headers. If *authorization is set, it is not yet proved. */
static Principal *find_named(const Home *home, const json_t *headers, bool ends_refused_login,
                             Authorization **authorization, char **secret, GError **error)
{
    const char *header = json_text(headers, "authorization");
    const char *token = json_text(headers, TOKEN_HEADER);
    if (!header && !token)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "sign the request with an access key, or send X-Auth-Token");
    *authorization = header ? authorization_parse(header, error) : NULL;
    if (header && !*authorization)
        return NULL;
    return callers_identify(home, header ? (*authorization)->access_key : NULL, token,
                            ends_refused_login, secret, error);
}

static bool check_signature(const WireRequest *request, const Authorization *authorization,
                            const char *secret, GError **error)
{
    return signing_check_form(request, authorization, now_ms() / 1000, error) &&
           (signing_matches(request, authorization, secret) ||
            fail(error, ERR_UNAUTHENTICATED, "the signature does not match; check the secret key"));
}

bool authenticate(const Home *home, const WireRequest *request, Principal **named, GError **error)
{
    g_autoptr(Authorization) authorization = NULL;
    g_autofree char *secret = NULL;
    /* A client takes a refused logout as done, so the refusal ends the login. */
    *named = find_named(home, request->headers, true, &authorization, &secret, error);
    if (!*named || (authorization && !check_signature(request, authorization, secret, error)))
        return false;
    last_use_note(*named);
    return true;
}

bool authentication_is_worker(const Home *home, const json_t *headers)
{
    return worker_api_knows_token(nomad_worker_api(home->executors),
                                  json_text(headers, "x-worker-token"));
}

bool authentication_is_plausible(const Home *home, const json_t *headers)
{
    g_autoptr(Authorization) authorization = NULL;
    g_autofree char *secret = NULL;
    g_autoptr(Principal) named = find_named(home, headers, false, &authorization, &secret, NULL);
    return named || authentication_is_worker(home, headers);
}
