#include "service/access/access.h"

#include "model/policy.h"
#include "service/access/audit_changes.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/credentials.h"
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

static bool check_patterns(const json_t *patterns, const GPtrArray *actions, GError **error)
{
    JSON_EACH (item, patterns) {
        const char *pattern = json_string_value(item);
        bool used = false;
        FOR_EACH (const char, action, actions)
            used |= policy_pattern_matches(pattern, action);
        g_autofree char *hint = used ? NULL : text_suggest(pattern, actions);
        if (!used)
            return fail(
                error, ERR_INVALID,
                "the pattern '%s' matches no action.%s docs/reference/security.md lists them",
                pattern, hint);
    }
    return true;
}

static json_t *list_or_empty(const json_t *list)
{
    return list ? json_incref((json_t *)list) : json_array();
}

static json_t *public_fields(const Credential *credential)
{
    return json_pack(
        "{ss ss sO sO ss*}", credential->kind == CREDENTIAL_KEY ? "access_key" : "user_name",
        credential->name, "account_id", credential->account_id, "allow", credential->allow, "deny",
        credential->deny, "description", credential->description);
}

static json_t *view_credential(Call *call G_GNUC_UNUSED, const void *owner G_GNUC_UNUSED,
                               const void *record)
{
    const Credential *credential = record;
    json_t *view = public_fields(credential);
    view_put_time(view, "create_time", credential->create_time);
    view_put_time(view, "revoke_time", credential->revoke_time);
    return view;
}

json_t *access_service_create(Call *call, CredentialKind kind, const CredentialRequest *request,
                              const GPtrArray *actions, GError **error)
{
    const char *account_id = request->account_id;
    if (!org_account(call->org, account_id)) {
        org_fail_unknown_account(call->org, account_id, error);
        return NULL;
    }
    if (!check_patterns(request->allow, actions, error) ||
        !check_patterns(request->deny, actions, error))
        return NULL;
    bool is_key = kind == CREDENTIAL_KEY;
    g_autoptr(Credential) credential = g_new(Credential, 1);
    *credential = (Credential){
        .kind = kind,
        .name = is_key ? random_text(G_CSET_A_2_Z G_CSET_DIGITS, ACCESS_KEY_LENGTH)
                       : g_strdup(request->user_name),
        .account_id = g_strdup(account_id),
        .secret = is_key ? random_text(ALPHANUMERIC, SECRET_KEY_LENGTH)
                         : hash_password(request->password),
        .allow = list_or_empty(request->allow),
        .deny = list_or_empty(request->deny),
        .description = g_strdup(request->description),
        .create_time = now_ms(),
    };
    if (!credential->secret)
        return fail_null(error, ERR_INTERNAL, "there is not enough memory to hash the password");
    store_begin_write(call->store);
    g_autoptr(Credential) twin = credentials_find(call->store, kind, credential->name, account_id);
    if (twin)
        return fail_null(error, ERR_NAME_TAKEN, "account %s already has a user named '%s'",
                         account_id, twin->name);
    credentials_insert(call->store, credential);
    audit_fields(call, NULL, public_fields(credential));
    g_autoptr(json_t) made =
        json_pack("{ss}", is_key ? "access_key" : "user_name", credential->name);
    json_t *view = call_commit(call, made, error) ? view_credential(call, NULL, credential) : NULL;
    if (view && is_key)
        json_put_text(view, "secret_key", credential->secret);
    return view;
}

json_t *access_service_revoke(Call *call, CredentialKind kind, const CredentialRef *ref,
                              GError **error)
{
    const char *word = CREDENTIAL_KIND_NAMES[kind];
    OVERLOOK_DAMAGE(call->store);
    store_begin_write(call->store);
    g_autoptr(Credential) credential =
        credentials_find(call->store, kind, ref->name, ref->account_id);
    if (!credential)
        return fail_null(
            error, ERR_NOT_FOUND,
            "there is no such %s, or it is already revoked; 'stackfan %s list' shows them", word,
            word);
    credentials_revoke(call->store, credential->id);
    audit_fields(call, public_fields(credential), NULL);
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
    g_autoptr(Login) login = g_new0(Login, 1);
    login->user =
        account ? credentials_find(call->store, CREDENTIAL_USER, name, account->id) : NULL;
    /* An unknown name stays out of the log, since it may be a password typed in the wrong box. */
    if (login->user) {
        g_free(call->receipt.entry->principal);
        call->receipt.entry->principal = credential_label(login->user);
        string_replace(&call->receipt.entry->account_id, account->id);
    }
    if (!password_matches(login->user, request->password) || !account)
        return fail_null(error, ERR_UNAUTHENTICATED, "the account, user name or password is wrong");
    if (account->suspended)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "account %s is suspended; its users can log in once it is active again",
                         account->id);
    rate_limiter_refill(call->home->login_limiter, who);
    login->token = random_text(ALPHANUMERIC, TOKEN_LENGTH);
    login->expire_time = now_ms() + (gint64)call->home->config->server.token_lifetime * 1000;
    store_begin_write(call->store);
    tokens_insert(call->store, login->token, login->user->id, login->expire_time);
    return call_commit(call, NULL, error) ? g_steal_pointer(&login) : NULL;
}

void login_free(Login *login)
{
    g_free(login->token);
    g_clear_pointer(&login->user, credential_free);
    g_free(login);
}

json_t *access_service_log_out(Call *call, const char *token, GError **error)
{
    store_begin_write(call->store);
    g_autoptr(Credential) user = tokens_find(call->store, token);
    if (!user || !call->credential || user->id != call->credential->id)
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
                        credentials_list(call->store, kind, listing.page), view_credential, call,
                        NULL);
}

Credential *access_service_find(const Home *home, const char *access_key, const char *token,
                                GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (!store)
        return NULL;
    g_autoptr(Credential) credential =
        access_key ? credentials_find(store, CREDENTIAL_KEY, access_key, NULL)
                   : tokens_find(store, token);
    if (!store_check(store, error))
        return NULL;
    if (!credential)
        return fail_null(error, ERR_UNAUTHENTICATED,
                         access_key ? "the access key is unknown or revoked"
                                    : "the token is unknown, revoked or has expired; log in again");
    return g_steal_pointer(&credential);
}

json_t *access_service_show_caller(const Call *call, const GPtrArray *actions)
{
    const Account *account = org_account(call->org, call->caller.account_id);

    json_t *allowed = json_array();
    FOR_EACH (const char, action, actions)
        if (call_check_action(call, action, NULL))
            json_array_append_new(allowed, json_string(action));
    return json_pack("{ss ss ss ss so}", "principal", call->receipt.entry->principal, "account_id",
                     account->id, "account_name", account->name, "role",
                     g_str_equal(account->id, call->org->management_id) ? "management"
                     : account->delegated_admin                         ? "delegated_admin"
                                                                        : "member",
                     "actions", allowed);
}
