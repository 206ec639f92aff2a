#include "service/access/access.h"

#include "model/policy.h"
#include "service/access/audit_changes.h"
#include "service/access/callers.h"
#include "service/access/last_use.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/credentials.h"
#include "store/principals.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/text.h"

#include <sodium.h>
#include <string.h>

#define ALPHANUMERIC G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS

enum {
    ACCESS_KEY_LENGTH = 20,
    SECRET_KEY_LENGTH = 40,
    TOKEN_LENGTH = 64
};

/* One hash at a time, since each takes 64 MiB. */
static GMutex hashing;

static char *hash_password(const char *password)
{
    LOCK_BLOCK(&hashing);
    char hash[crypto_pwhash_STRBYTES];
    return crypto_pwhash_str(hash, password, strlen(password), crypto_pwhash_OPSLIMIT_INTERACTIVE,
                             crypto_pwhash_MEMLIMIT_INTERACTIVE) == 0
               ? g_strdup(hash)
               : NULL;
}

/* Takes as long for a user that does not exist. */
static bool password_matches(const Credential *user, const char *password)
{
    if (!user) {
        g_free(hash_password(password));
        return false;
    }
    LOCK_BLOCK(&hashing);
    return crypto_pwhash_str_verify(user->secret, password, strlen(password)) == 0;
}

/* The older fields are always there, and the newer ones only if they have something. A person's
   grants stay apart, since each has limits of its own. */
static json_t *public_fields(const Call *call, const Principal *principal)
{
    json_t *fields =
        json_pack("{ss ss s[] s[]}", principal->kind == PRINCIPAL_KEY ? "access_key" : "user_name",
                  principal->name, "account_id", principal->account_id, "allow", "deny");
    g_autoptr(json_t) grants = json_array();
    JSON_EACH (grant, principal->grants)
        json_array_append_new(grants, grant_with_paths(grant, call->org));
    if (principal->issuer)
        json_object_set(fields, "grants", grants);
    JSON_EACH_FIELD (key, list, principal->issuer ? NULL : json_array_get(grants, 0))
        if (json_array_size(list) > 0)
            json_object_set(fields, key, list);
    json_put_text(fields, "description", principal->description);
    json_put_text(fields, "person", principal->person);
    json_put_text(fields, "issuer", principal->issuer);
    view_put_time(fields, "expire_time", principal->expire_time);
    return fields;
}

static json_t *view_principal(const Call *call, const Principal *principal)
{
    json_t *view = public_fields(call, principal);
    view_put_time(view, "create_time", principal->create_time);
    view_put_time(view, "revoke_time", principal->revoke_time);
    view_put_time(view, "last_use_time", last_use_of(principal));
    if (principal_has_expired(principal, now_ms()))
        json_object_set_new(view, "expired", json_true());
    return view;
}

static json_t *view_listed(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    Principal *principal = (Principal *)record;
    if (principal->issuer) {
        callers_admit(call->home, principal, NULL);
        return view_principal(call, principal);
    }
    DamageCatch catch = damage_catch(call->store);
    g_autoptr(Credential) credential = credentials_find(
        call->store, (CredentialKind)principal->kind, principal->name, principal->account_id);
    g_autofree char *damage = damage_caught(&catch);
    json_t *view = view_principal(call, principal);
    if (credential && credential->id == principal->id)
        json_put_text(view, "description", damage);
    return view;
}

/* OUs are stored by id, so that a grant follows an OU that is renamed, and not its old name. */
static json_t *make_grant(const Call *call, const CredentialRequest *request,
                          const GPtrArray *actions, GError **error)
{
    g_autoptr(json_t) units = request->ous ? json_array() : NULL;
    JSON_EACH (item, request->ous) {
        const Unit *unit = org_unit(call->org, json_string_value(item));
        if (!unit) {
            org_fail_unknown_unit(call->org, json_string_value(item), error);
            return NULL;
        }
        json_array_append_new(units, json_string(unit->id));
    }
    g_autoptr(json_t) grant =
        json_pack("{sO* sO* sO* sO* sO*}", "roles", request->roles, "allow", request->allow, "deny",
                  request->deny, "sets", request->sets, "ous", units);
    return grant_check(grant, error) && grant_check_actions(grant, actions, error)
               ? g_steal_pointer(&grant)
               : NULL;
}

json_t *access_service_create(Call *call, CredentialKind kind, const CredentialRequest *request,
                              const GPtrArray *actions, GError **error)
{
    const char *account_id = request->account_id;
    if (!org_account(call->org, account_id)) {
        org_fail_unknown_account(call->org, account_id, error);
        return NULL;
    }
    json_t *grant = make_grant(call, request, actions, error);
    if (!grant)
        return NULL;
    bool is_key = kind == CREDENTIAL_KEY;
    g_autoptr(Principal) principal = g_new(Principal, 1);
    *principal = (Principal){
        .kind = (PrincipalKind)kind,
        .name = is_key ? random_text(G_CSET_A_2_Z G_CSET_DIGITS, ACCESS_KEY_LENGTH)
                       : g_strdup(request->user_name),
        .account_id = g_strdup(account_id),
        .person = request->person ? g_utf8_strdown(request->person, -1) : NULL,
        .description = g_strdup(request->description),
        .grants = json_pack("[o]", grant),
        .create_time = now_ms(),
        .expire_time = request->expires_in ? now_ms() + (gint64)request->expires_in * 1000 : 0,
    };
    g_autofree char *secret =
        is_key ? random_text(ALPHANUMERIC, SECRET_KEY_LENGTH) : hash_password(request->password);
    if (!secret)
        return fail_null(error, ERR_INTERNAL, "there is not enough memory to hash the password");
    store_begin_write(call->store);
    g_autoptr(Credential) twin = credentials_find(call->store, kind, principal->name, account_id);
    g_autoptr(Principal) holder = twin ? principals_get(call->store, twin->id) : NULL;
    if (twin)
        return fail_null(error, ERR_NAME_TAKEN, "account %s already has a user named '%s'%s",
                         account_id, twin->name,
                         holder && principal_has_expired(holder, now_ms())
                             ? ", which has expired; 'stackfan user revoke' frees the name"
                             : "");
    principals_insert(call->store, principal);
    credentials_put(call->store, principal->id, secret);
    audit_fields(call, NULL, public_fields(call, principal));
    g_autoptr(json_t) made =
        json_pack("{ss}", is_key ? "access_key" : "user_name", principal->name);
    json_t *view = call_commit(call, made, error) ? view_principal(call, principal) : NULL;
    if (view && is_key)
        json_put_text(view, "secret_key", secret);
    return view;
}

json_t *access_service_revoke(Call *call, CredentialKind kind, const CredentialRef *ref,
                              GError **error)
{
    const char *word = CREDENTIAL_KIND_NAMES[kind];
    OVERLOOK_DAMAGE(call->store);
    store_begin_write(call->store);
    g_autoptr(GPtrArray) found =
        principals_named(call->store, (PrincipalKind)kind, ref->name, ref->account_id);
    g_autofree char *person = g_utf8_strdown(ref->name, -1);
    if (kind == CREDENTIAL_USER)
        g_ptr_array_extend_and_steal(
            found, principals_named(call->store, PRINCIPAL_PERSON, person, ref->account_id));
    if (found->len == 0)
        return fail_null(
            error, ERR_NOT_FOUND,
            "there is no such %s, or it is already revoked; 'stackfan %s list' shows them", word,
            word);
    FOR_EACH (const Principal, principal, found) {
        credentials_revoke(call->store, principal->id);
        audit_fields(call, public_fields(call, principal), NULL);
    }
    return call_commit(call, NULL, error) ? json_object() : NULL;
}

/* By id, or by a name that only one account has. */
static const Account *account_of(const Org *org, const LoginRequest *request)
{
    const char *name = text_or(request->account_name, "");
    const Account *found = org_account(org, text_or(request->account_id, name));
    if (found || request->account_id)
        return found;
    FOR_EACH (const Account, account, org->accounts) {
        if (found && g_str_equal(account->name, name))
            return NULL;
        found = g_str_equal(account->name, name) ? account : found;
    }
    return found;
}

Login *access_service_log_in(Call *call, const LoginRequest *request, GError **error)
{
    const Account *account = account_of(call->org, request);
    const char *name = request->user_name;
    g_autofree char *who = g_strconcat(account ? account->id : "", "/", name, NULL);
    /* Taken before the check, so that guesses in parallel count too. */
    int wait = rate_limiter_take(call->home->login_limiter, who, g_get_monotonic_time());
    if (wait)
        return fail_null(error, ERR_THROTTLED,
                         "too many failed logins for this user; try again in %d seconds", wait);
    g_autoptr(Credential) user =
        account ? credentials_find(call->store, CREDENTIAL_USER, name, account->id) : NULL;
    /* An unknown name stays out of the log, since it may be a password typed in the wrong box. */
    if (user) {
        g_free(call->receipt.entry->principal);
        call->receipt.entry->principal = g_strconcat("user:", user->name, NULL);
        string_replace(&call->receipt.entry->account_id, account->id);
    }
    if (!password_matches(user, request->password) || !user)
        return fail_null(error, ERR_UNAUTHENTICATED, "the account, user name or password is wrong");
    if (account->suspended)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "account %s is suspended; its users can log in once it is active again",
                         account->id);
    rate_limiter_refill(call->home->login_limiter, who);
    Principal *principal = callers_find(call->home, call->store, user->id, error);
    if (!principal) {
        fail_as(error, ERR_UNAUTHENTICATED);
        return NULL;
    }
    store_begin_write(call->store);
    g_autoptr(Login) login =
        login_issue(call, principal, call->home->config->server.token_lifetime, "");
    return call_commit(call, NULL, error) ? g_steal_pointer(&login) : NULL;
}

Login *login_issue(Call *call, Principal *principal, int lifetime, const char *suffix)
{
    g_autofree char *secret = random_text(ALPHANUMERIC, TOKEN_LENGTH);
    Login login = {g_strconcat(secret, suffix, NULL), principal,
                   now_ms() + (gint64)lifetime * 1000};
    if (principal->expire_time)
        login.expire_time = MIN(login.expire_time, principal->expire_time);
    tokens_insert(call->store, login.token, principal->id, login.expire_time);
    principals_note_use(call->store, principal->id, now_ms());
    last_use_note(principal);
    return g_memdup2(&login, sizeof login);
}

void login_free(Login *login)
{
    g_free(login->token);
    principal_free(login->principal);
    g_free(login);
}

json_t *access_service_log_out(Call *call, const char *token, GError **error)
{
    store_begin_write(call->store);
    if (!call->principal || tokens_find(call->store, token) != call->principal->id)
        return fail_null(error, ERR_NOT_FOUND, "X-Subject-Token is not one of your tokens");
    tokens_remove(call->store, token);
    return call_commit(call, NULL, error) ? json_object() : NULL;
}

json_t *access_service_list(Call *call, CredentialKind kind, const ListOptions *options,
                            GError **error)
{
    g_auto(Listing) listing = {0};
    if (!listing_read(&listing, options, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, kind == CREDENTIAL_KEY ? "keys" : "users",
                        principals_list(call->store, kind == CREDENTIAL_KEY, listing.page),
                        view_listed, call, NULL);
}

static bool is_usable(const Call *call, const char *action, const GPtrArray *confinable)
{
    g_autoptr(Limits) limits = limits_new(call->principal, call->org, action);
    return !limits_bind(limits) ||
           (policy_check(call->principal, action, NULL) && strings_contain(confinable, action));
}

/* A key or user that has only patterns is described by its actions. */
static json_t *view_grants(const Call *call)
{
    g_autoptr(json_t) views = json_array();
    JSON_EACH (grant, call->principal ? call->principal->grants : NULL)
        if (call->principal->issuer || grant_is_limited(grant) || json_field(grant, "roles"))
            json_array_append_new(views, grant_with_paths(grant, call->org));
    return json_array_size(views) ? g_steal_pointer(&views) : NULL;
}

json_t *access_service_show_caller(const Call *call, const GPtrArray *actions,
                                   const GPtrArray *confinable)
{
    const Account *account = org_account(call->org, call->caller.account_id);
    json_t *allowed = json_array();
    FOR_EACH (const char, action, actions)
        if (is_usable(call, action, confinable))
            json_array_append_new(allowed, json_string(action));
    return json_pack("{ss ss ss ss so so*}", "principal", call->receipt.entry->principal,
                     "account_id", account->id, "account_name", account->name, "role",
                     g_str_equal(account->id, call->org->management_id) ? "management"
                     : account->delegated_admin                         ? "delegated_admin"
                                                                        : "member",
                     "actions", allowed, "grants", view_grants(call));
}
