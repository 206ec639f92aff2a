#include "service/access/rechecks.h"

#include "home/sso/flows.h"
#include "store/audit.h"
#include "store/credentials.h"
#include "store/principals.h"
#include "store/sqlite/damage.h"
#include "support/clock.h"
#include "support/list.h"
#include "support/lock.h"

struct Rechecks {
    const Home *home;
    void (*warn)(const char *message);
    GThread *thread;
    GMutex lock;
    GCond stopped;
    bool is_stopping;
};

/* Returns false once the thread is to stop. */
static bool wait_until(Rechecks *rechecks, gint64 deadline)
{
    LOCK_BLOCK(&rechecks->lock);
    while (!rechecks->is_stopping &&
           g_cond_wait_until(&rechecks->stopped, &rechecks->lock, deadline))
        continue;
    return !rechecks->is_stopping;
}

static void set_groups(Store *store, const Principal *person, const GPtrArray *groups,
                       const char *note)
{
    g_autoptr(json_t) after = json_from_strings(groups);
    json_t *before = json_field(person->claims, "groups");
    if (json_equal(before, after))
        return;
    g_autofree char *label = principal_label(person);
    g_autoptr(json_t) changes =
        json_pack("[{ss sO* sO}]", "field", "groups", "before", before, "after", after);
    json_object_set(person->claims, "groups", after);
    principals_set_claims(store, person->id, person->claims);
    audit_append(store, &(AuditEntry){.principal = label,
                                      .account_id = person->account_id,
                                      .action = "stackfan:signOn:recheck",
                                      .resource = "/stackfan/v1/sign-on",
                                      .source = "recheck",
                                      .result = "success",
                                      .note = (char *)note,
                                      .changes = changes});
}

static char *refresh_token_of(Store *store, const Principal *person)
{
    OVERLOOK_DAMAGE(store);
    return credentials_secret(store, person->id);
}

/* Nothing could ever take the roles of someone who signed on while sso.recheck was off. */
static bool drop_unchecked(Store *store, const Principal *person, GError **error)
{
    if (json_array_size(json_field(person->claims, "groups")) == 0)
        return true;
    store_begin_write(store);
    g_autofree char *token = refresh_token_of(store, person);
    g_autoptr(Principal) stored = principals_get(store, person->id);
    g_autoptr(GPtrArray) none = strings_new();
    if (stored && !stored->revoke_time && !(token && *token))
        set_groups(store, stored, none,
                   "sso.recheck has no refresh token for this person, who must sign on again");
    return store_commit(store, error);
}

static bool recheck(const SsoSettings *settings, Store *store, const Principal *person,
                    GError **error)
{
    g_autofree char *token = refresh_token_of(store, person);
    if (!token || !*token)
        return drop_unchecked(store, person, error);
    g_auto(Voucher) voucher = {0};
    g_autoptr(GError) problem = NULL;
    bool is_known = flow_refresh(settings, person->subject, token, &voucher, &problem);
    bool is_gone = !is_known && error_kind(problem) == ERR_DENIED;
    store_begin_write(store);
    /* A sign-on or a revocation meanwhile has the later word. */
    g_autofree char *present = refresh_token_of(store, person);
    bool is_current = g_strcmp0(present, token) == 0;
    g_autoptr(Principal) stored = is_current ? principals_get(store, person->id) : NULL;
    if (stored && (is_gone || voucher.refresh_token))
        credentials_put(store, person->id, is_gone ? "" : voucher.refresh_token);
    g_autoptr(GPtrArray) groups = claim_values(voucher.claims, settings->groups_claim);
    if (stored && (is_known || is_gone))
        set_groups(store, stored, groups, is_gone ? problem->message : NULL);
    return store_commit(store, error) &&
           (is_known || is_gone || fail(error, ERR_UNAVAILABLE, "%s", problem->message));
}

/* One warning speaks for a round, since a provider that is down fails for everyone. */
static void recheck_all(Rechecks *rechecks)
{
    const SsoSettings *settings = rechecks->home->config->sso;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = home_open_store(rechecks->home, &error);
    g_autoptr(GPtrArray) callers =
        store ? principals_list(store, false, PAGE_ALL) : g_ptr_array_new();
    FOR_EACH (const Principal, person, callers)
        if (!person->revoke_time && person->claims &&
            g_strcmp0(person->issuer, issuer_url(settings->provider)) == 0 &&
            wait_until(rechecks, 0))
            recheck(settings, store, person, error ? NULL : &error);
    g_autofree char *message =
        error ? g_strconcat("not everyone's groups were checked again: ", error->message, NULL)
              : NULL;
    if (message)
        rechecks->warn(message);
}

/* The first round comes soon, or a server that restarts often would never have one. */
static void *run(void *data)
{
    enum {
        FIRST_ROUND_SECONDS = 10
    };
    Rechecks *rechecks = data;
    int interval = rechecks->home->config->sso->recheck;
    for (int pause = MIN(interval, FIRST_ROUND_SECONDS); wait_until(rechecks, deadline_in(pause));
         pause = interval)
        recheck_all(rechecks);
    return NULL;
}

Rechecks *rechecks_start(const Home *home, void (*warn)(const char *message))
{
    const SsoSettings *settings = home->config->sso;
    if (!settings || !settings->provider || !settings->recheck)
        return NULL;
    Rechecks *rechecks = g_new(Rechecks, 1);
    *rechecks = (Rechecks){home, .warn = warn};
    g_mutex_init(&rechecks->lock);
    g_cond_init(&rechecks->stopped);
    rechecks->thread = g_thread_new("rechecks", run, rechecks);
    return rechecks;
}

void rechecks_stop(Rechecks *rechecks)
{
    g_mutex_lock(&rechecks->lock);
    rechecks->is_stopping = true;
    g_cond_signal(&rechecks->stopped);
    g_mutex_unlock(&rechecks->lock);
    g_thread_join(rechecks->thread);
    g_cond_clear(&rechecks->stopped);
    g_mutex_clear(&rechecks->lock);
    g_free(rechecks);
}
