#include "service/access/callers.h"

#include "home/sso/settings.h"
#include "service/views/views.h"
#include "store/credentials.h"
#include "store/principals.h"
#include "support/clock.h"

bool callers_admit(const Home *home, Principal *principal, GError **error)
{
    g_autofree char *label = principal_label(principal);
    if (principal->revoke_time)
        return fail(error, ERR_DENIED, "%s has been revoked", label);
    if (principal_has_expired(principal, now_ms())) {
        g_autoptr(json_t) time = view_time(principal->expire_time);
        return fail(error, ERR_DENIED, "%s expired at %s; the home's owner can create another",
                    label, json_string_value(time));
    }
    if (!principal->issuer)
        return true;
    json_decref(principal->grants);
    principal->grants = sso_grants_of(home->config->sso, principal, now_ms());
    return json_array_size(principal->grants) > 0 ||
           fail(error, ERR_DENIED, "%s has no role under sso.%s", label,
                principal->kind == PRINCIPAL_PERSON ? "groups in the server's config.yaml; join "
                                                      "one of those groups, and sign on again"
                                                    : "pipelines in the server's config.yaml");
}

Principal *callers_find(const Home *home, Store *store, Id principal_id, GError **error)
{
    g_autoptr(Principal) principal = principals_get(store, principal_id);
    if (!store_check(store, error))
        return NULL;
    if (!principal)
        return fail_null(error, ERR_DENIED, "its key or user has been revoked");
    return callers_admit(home, principal, error) ? g_steal_pointer(&principal) : NULL;
}

static void end_login(Store *store, const char *token)
{
    store_begin_write(store);
    tokens_remove(store, token);
    (void)store_commit(store, NULL);
}

Principal *callers_identify(const Home *home, const char *access_key, const char *token,
                            bool ends_refused_login, char **secret, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (!store)
        return NULL;
    g_autoptr(Credential) key =
        access_key ? credentials_find(store, CREDENTIAL_KEY, access_key, NULL) : NULL;
    Id id = key ? key->id : access_key ? 0 : tokens_find(store, token);
    if (!store_check(store, error))
        return NULL;
    if (!id)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         access_key ? "the access key is unknown or revoked"
                                    : "the token is unknown, revoked or has expired; log in again");
    GError *problem = NULL;
    Principal *principal = callers_find(home, store, id, &problem);
    if (problem) {
        if (ends_refused_login && !access_key && error_kind(problem) == ERR_DENIED)
            end_login(store, token);
        fail_as(&problem, ERR_UNAUTHENTICATED);
        g_propagate_error(error, problem);
    }
    *secret = principal && key ? g_steal_pointer(&key->secret) : NULL;
    return principal;
}
