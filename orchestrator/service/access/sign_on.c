#include "service/access/sign_on.h"

#include "home/sso/flows.h"
#include "service/access/access.h"
#include "service/access/callers.h"
#include "service/views/views.h"
#include "store/credentials.h"
#include "store/principals.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

/* The digest is of what is good for only one sign-on. */
typedef struct {
    const char *digest;
    gint64 expire_time;
    const char *refresh_token; /* may be NULL */
} Proof;

static const SsoSettings *admit(const Call *call, bool needs_provider, GError **error)
{
    const SsoSettings *settings = call->home->config->sso;
    if (!settings || (needs_provider ? !settings->provider : settings->pipelines->len == 0))
        return fail_null(error, ERR_INVALID,
                         needs_provider ? "the server's config.yaml has no sso.issuer; log in as a "
                                          "user, or use an access key"
                                        : "the server's config.yaml has no sso.pipelines; add one, "
                                          "or use an access key");
    int wait =
        rate_limiter_take(settings->attempts, call->receipt.entry->source, g_get_monotonic_time());
    return wait ? fail_null(error, ERR_THROTTLED,
                            "more than the limit of %d sign-ons a second from one address; try "
                            "again in %d seconds",
                            MAX_SIGN_ONS_A_SECOND, wait)
                : settings;
}

json_t *sign_on_show(Call *call, GError **error G_GNUC_UNUSED)
{
    const SsoSettings *settings = call->home->config->sso;
    return json_pack("{sb}", "single_sign_on", settings && settings->provider);
}

static json_t *view_login(const Login *login)
{
    g_autofree char *label = principal_label(login->principal);
    return json_pack("{ss ss ss so}", "token", login->token, "principal", label, "account_id",
                     login->principal->account_id, "expire_time", view_time(login->expire_time));
}

/* Returns the stored principal with today's claims, or NULL if there is none to go on with. */
static Principal *renew_known(Store *store, Principal *claimed)
{
    OVERLOOK_DAMAGE(store);
    g_autoptr(Principal) known = principals_find_like(store, claimed);
    if (!known)
        return NULL;
    /* A person keeps the first name, or a new one would let them approve their own request. */
    string_replace(&claimed->name, known->name);
    string_replace(&claimed->person, known->person);
    if (known->revoke_time)
        return NULL;
    if (!g_str_equal(known->account_id, claimed->account_id)) {
        credentials_revoke(store, known->id);
        return NULL;
    }
    principals_set_claims(store, known->id, claimed->claims);
    return g_steal_pointer(&known);
}

/* Takes `claimed`. The new claims are saved even if they give no role, so that what the caller
   started under the old ones stops. */
static json_t *finish(Call *call, Principal *claimed, Proof proof, int lifetime, const char *suffix,
                      GError **error)
{
    g_autoptr(Principal) principal = claimed;
    AuditEntry *entry = call->receipt.entry;
    store_begin_write(call->store);
    bool is_unspent = proofs_spend(call->store, proof.digest, proof.expire_time);
    g_autoptr(Principal) known = is_unspent ? renew_known(call->store, principal) : NULL;
    g_free(entry->principal);
    entry->principal =
        is_unspent ? principal_label(principal) : g_strconcat("unproved:", principal->name, NULL);
    string_replace(&entry->account_id, principal->account_id);
    if (!is_unspent)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the ID token has been used already; get a new one. The commands of one "
                         "job share a token only if they share $HOME");
    g_autoptr(GError) refusal = NULL;
    if (!callers_admit(call->home, principal, &refusal)) {
        if (store_commit(call->store, error))
            g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    Caller caller;
    if (!identity_resolve(call->org, principal->account_id, IDENTITY_SELF, &caller, error))
        return NULL;
    if (known)
        principal->id = known->id;
    else
        principals_insert(call->store, principal);
    if (proof.refresh_token)
        credentials_put(call->store, principal->id, proof.refresh_token);
    g_autoptr(Login) login = login_issue(call, g_steal_pointer(&principal), lifetime, suffix);
    return call_commit(call, NULL, error) ? view_login(login) : NULL;
}

/* Takes `kept`, the claims to store. */
static Principal *describe(const Call *call, PrincipalKind kind, const json_t *claims, json_t *kept,
                           const char *account_id)
{
    json_object_del(kept, ACCOUNT_SETTING_CLAIM);
    json_put_text(kept, ACCOUNT_SETTING_CLAIM, account_id);
    Principal principal = {.kind = kind,
                           .account_id = g_strdup(text_or(account_id, call->org->management_id)),
                           .issuer = g_strdup(json_text(claims, "iss")),
                           .subject = g_strdup(json_text(claims, "sub")),
                           .claims = kept,
                           .create_time = now_ms()};
    return g_memdup2(&principal, sizeof principal);
}

static char *read_name(const json_t *claims, const char *claim, const char *setting, GError **error)
{
    const char *name = json_text_or(claims, claim, "");
    if (strlen(name) > MAX_SSO_NAME_BYTES ||
        !g_regex_match_simple("^[^\\p{C}]+$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the claim '%s' is missing, or is no name of up to %d bytes; the server's "
                         "operator must check %s",
                         claim, MAX_SSO_NAME_BYTES, setting);
    g_autoptr(GPtrArray) verified = claim_values(claims, "email_verified");
    return g_str_equal(claim, "email") && strings_contain(verified, "false")
               ? fail_null(error, ERR_UNAUTHENTICATED,
                           "the provider has not verified the address %s; verify it there", name)
               : g_utf8_strdown(name, -1);
}

static json_t *finish_person(Call *call, const Voucher *voucher, const char *digest, GError **error)
{
    const SsoSettings *settings = call->home->config->sso;
    const json_t *claims = voucher->claims;
    Proof proof = {digest, id_token_expire_time(&(IdToken){.claims = voucher->claims}),
                   voucher->refresh_token};
    if (settings->recheck && !voucher->refresh_token)
        return fail_null(error, ERR_UNAVAILABLE,
                         "sso.recheck needs a refresh token, and the identity provider sent none; "
                         "allow the client offline_access there, or drop sso.recheck");
    char *name = read_name(claims, settings->name_claim, "sso.name_claim and sso.scopes", error);
    if (!name)
        return NULL;
    g_autoptr(GPtrArray) groups = claim_values(claims, settings->groups_claim);
    Principal *person =
        describe(call, PRINCIPAL_PERSON, claims,
                 json_pack("{so}", "groups", json_from_strings(groups)), settings->account_id);
    person->name = name;
    person->person = g_strdup(name);
    g_autofree char *listed = strings_join(groups, ", ");
    call->receipt.entry->note =
        groups->len ? g_strdup_printf("subject %s, groups %s", person->subject, listed)
                    : g_strdup_printf("subject %s, with no groups in the claim '%s'",
                                      person->subject, settings->groups_claim);
    text_truncate(call->receipt.entry->note, MAX_AUDIT_VALUE_BYTES);
    return finish(call, person, proof, settings->lifetime, "", error);
}

/* The provider takes only the addresses that are registered with it, so a false Host gains nothing.
 */
static char *redirect_uri(const Call *call)
{
    return g_strconcat(text_or(call->base_url, ""), "/", NULL);
}

json_t *sign_on_start_code(Call *call, GError **error)
{
    const SsoSettings *settings = admit(call, true, error);
    g_autofree char *uri = redirect_uri(call);
    return settings ? flow_start_code(settings, uri, error) : NULL;
}

json_t *sign_on_with_code(Call *call, const CodeRequest *request, GError **error)
{
    const SsoSettings *settings = admit(call, true, error);
    g_autofree char *uri = redirect_uri(call);
    g_autofree char *nonce = flow_nonce(request->code_verifier);
    g_auto(Voucher) voucher = {0};
    return settings && flow_finish_code(settings, uri, request->code, request->code_verifier,
                                        &voucher, error)
               ? finish_person(call, &voucher, nonce, error)
               : NULL;
}

json_t *sign_on_start_device(Call *call, GError **error)
{
    const SsoSettings *settings = admit(call, true, error);
    return settings ? flow_start_device(settings, error) : NULL;
}

json_t *sign_on_with_device(Call *call, const char *device_code, GError **error)
{
    const SsoSettings *settings = admit(call, true, error);
    const char *wait = NULL;
    g_auto(Voucher) voucher = {0};
    if (!settings || !flow_finish_device(settings, device_code, &wait, &voucher, error))
        return wait ? json_pack("{ss}", "wait", wait) : NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, device_code, -1);
    return finish_person(call, &voucher, digest, error);
}

static Issuer *issuer_of(const SsoSettings *settings, const IdToken *token, GError **error)
{
    const char *url = json_text_or(token->claims, "iss", "");
    FOR_EACH (const Pipeline, pipeline, settings->pipelines)
        if (g_str_equal(issuer_url(pipeline->issuer), url))
            return pipeline->issuer;
    return fail_null(error, ERR_UNAUTHENTICATED,
                     "no pipeline in the server's config.yaml has the ID token's issuer, '%.200s'",
                     url);
}

/* The first that matches wins. Anyone can get a forge's token, so only the audit log says which
   claims the entries want. */
static const Pipeline *find_pipeline(Call *call, const Issuer *issuer, const IdToken *token,
                                     GError **error)
{
    g_autoptr(GPtrArray) misses = strings_new();
    FOR_EACH (const Pipeline, pipeline, call->home->config->sso->pipelines) {
        if (pipeline->issuer != issuer || !id_token_is_for(token, pipeline->audience))
            continue;
        const char *claim = pipeline_mismatch(pipeline, token->claims);
        bool has_expired = pipeline->expire_time && pipeline->expire_time <= now_ms();
        if (!claim && !has_expired)
            return pipeline;
        g_ptr_array_add(misses, claim
                                    ? g_strdup_printf("%s wants another %s", pipeline->name, claim)
                                    : g_strdup_printf("%s has expired", pipeline->name));
    }
    if (misses->len == 0)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the ID token is for another audience; ask for the one that the server's "
                         "config.yaml has under sso.pipelines");
    g_autofree char *listed = strings_join(misses, "; ");
    call->receipt.entry->note =
        g_strdup_printf("subject %s: %s", json_text(token->claims, "sub"), listed);
    text_truncate(call->receipt.entry->note, MAX_LABEL_BYTES);
    return fail_null(error, ERR_DENIED,
                     "the claims of the ID token for '%.200s' match no pipeline in the server's "
                     "config.yaml; the audit log says which differ",
                     json_text(token->claims, "sub"));
}

/* What tells an auditor which job it was, on GitHub and on GitLab. */
static char *describe_job(const json_t *claims)
{
    static const char *const names[] = {"sub", "sha", "run_id", "actor", "job_id", "user_login"};
    g_autoptr(GPtrArray) parts = strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GPtrArray) values = claim_values(claims, names[i]);
        if (values->len)
            g_ptr_array_add(parts, g_strjoin(" ", names[i], (const char *)values->pdata[0], NULL));
    }
    char *text = strings_join(parts, ", ");
    text_truncate(text, MAX_AUDIT_VALUE_BYTES);
    return text;
}

json_t *sign_on_with_id_token(Call *call, const char *text, GError **error)
{
    const SsoSettings *settings = admit(call, false, error);
    g_autoptr(IdToken) token = settings ? id_token_parse(text, error) : NULL;
    Issuer *issuer = token ? issuer_of(settings, token, error) : NULL;
    const Pipeline *pipeline = issuer && issuer_verify(issuer, token, error)
                                   ? find_pipeline(call, issuer, token, error)
                                   : NULL;
    char *person = pipeline && pipeline->person_claim
                       ? read_name(token->claims, pipeline->person_claim, "person_claim", error)
                       : NULL;
    if (!pipeline || (pipeline->person_claim && !person))
        return NULL;
    Principal *principal = describe(call, PRINCIPAL_PIPELINE, token->claims,
                                    json_deep_copy(token->claims), pipeline->account_id);
    principal->name = g_strdup(pipeline->name);
    principal->person = person;
    call->receipt.entry->note = describe_job(token->claims);
    g_autofree char *digest = id_token_digest(token);
    g_autofree char *suffix = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return finish(call, principal, (Proof){digest, id_token_expire_time(token), NULL},
                  pipeline->lifetime, suffix, error);
}

json_t *sign_on_with_password(Call *call, const PasswordRequest *request, GError **error)
{
    g_autoptr(Login) login = access_service_log_in(
        call,
        &(LoginRequest){request->user_name, request->password, .account_name = request->account},
        error);
    return login ? view_login(login) : NULL;
}
