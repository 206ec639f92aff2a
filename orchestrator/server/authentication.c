#include "server/authentication.h"

#include "service/access/access.h"
#include "workers/executors/nomad/executor.h"

#define TOKEN_HEADER "x-auth-token"

/* Returns the credential named in the headers. If *authorization is set, it is not yet proved. */
static Credential *find_named_credential(const Home *home, const json_t *headers,
                                         Authorization **authorization, GError **error)
{
    const char *header = json_text(headers, "authorization");
    const char *token = json_text(headers, TOKEN_HEADER);
    if (!header && !token)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "sign the request with an access key, or send X-Auth-Token");
    *authorization = header ? authorization_parse(header, error) : NULL;
    if (header && !*authorization)
        return NULL;
    return access_service_find(home, header ? (*authorization)->access_key : NULL, token, error);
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
