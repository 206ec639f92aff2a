#include "service/access/access.h"

#include "model/policy.h"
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

static json_t *list_or_empty(const json_t *args, const char *key)
{
    return json_field(args, key) ? json_incref(json_field(args, key)) : json_array();
}

Credential *access_service_create(Call *call, CredentialKind kind, const json_t *args,
                                  const GPtrArray *actions, GError **error)
{
    const char *account_id = json_text(args, "account_id");
    if (!org_account(call->org, account_id)) {
        org_fail_unknown_account(call->org, account_id, error);
        return NULL;
    }
    if (!check_patterns(json_field(args, "allow"), actions, error) ||
        !check_patterns(json_field(args, "deny"), actions, error))
        return NULL;
    bool is_key = kind == CREDENTIAL_KEY;
    g_autoptr(Credential) credential = g_new(Credential, 1);
    *credential = (Credential){
        .kind = kind,
        .name = is_key ? random_text(G_CSET_A_2_Z G_CSET_DIGITS, ACCESS_KEY_LENGTH)
                       : g_strdup(json_text(args, "user_name")),
        .account_id = g_strdup(account_id),
        .secret = is_key ? random_text(ALPHANUMERIC, SECRET_KEY_LENGTH)
                         : hash_password(json_text(args, "password")),
        .allow = list_or_empty(args, "allow"),
        .deny = list_or_empty(args, "deny"),
        .description = g_strdup(json_text(args, "description")),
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
    g_autoptr(json_t) made =
        json_pack("{ss}", is_key ? "access_key" : "user_name", credential->name);
    return call_commit(call, made, error) ? g_steal_pointer(&credential) : NULL;
}

bool access_service_revoke(Call *call, CredentialKind kind, const json_t *args, GError **error)
{
    const char *word = CREDENTIAL_KIND_NAMES[kind];
    OVERLOOK_DAMAGE(call->store);
    store_begin_write(call->store);
    g_autoptr(Credential) credential =
        credentials_find(call->store, kind, json_text(args, "name"), json_text(args, "account_id"));
    if (!credential)
        return fail(error, ERR_NOT_FOUND,
                    "there is no such %s, or it is already revoked; 'stackfan %s list' shows them",
                    word, word);
    credentials_revoke(call->store, credential->id);
    return call_commit(call, NULL, error);
}

/* By id, or by a name that only one account has. */
static const Account *account_of(const Org *org, const json_t *domain)
{
    const char *name = json_text_or(domain, "name", "");
    const Account *found = org_account(org, json_text_or(domain, "id", name));
    if (found || json_text(domain, "id"))
        return found;
    FOR_EACH (const Account, account, org->accounts) {
        if (found && g_str_equal(account->name, name))
            return NULL;
        found = g_str_equal(account->name, name) ? account : found;
    }
    return found;
}

Login *access_service_log_in(Call *call, const json_t *user, GError **error)
{
    const Account *account = account_of(call->org, json_field(user, "domain"));
    const char *name = json_text(user, "name");
    g_autofree char *who = g_strconcat(account ? account->id : "", "/", name, NULL);
    /* Taken before the check, so that guesses in parallel count too. */
    int wait = rate_limiter_take(call->home->login_brake, who, g_get_monotonic_time());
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
    if (!password_matches(login->user, json_text(user, "password")) || !account ||
        account->suspended)
        return fail_null(error, ERR_UNAUTHENTICATED, "the account, user name or password is wrong");
    rate_limiter_refill(call->home->login_brake, who);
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

bool access_service_log_out(Call *call, const char *token, GError **error)
{
    store_begin_write(call->store);
    g_autoptr(Credential) user = tokens_find(call->store, token);
    if (!user || !call->credential || user->id != call->credential->id)
        return fail(error, ERR_NOT_FOUND, "X-Subject-Token is not one of your tokens");
    tokens_remove(call->store, token);
    return call_commit(call, NULL, error);
}
