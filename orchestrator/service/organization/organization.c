#include "service/organization/organization.h"

#include "service/access/trimming.h"
#include "service/views/views.h"
#include "store/organization.h"
#include "support/list.h"

json_t *org_service_show(Call *call, GError **error)
{
    if (!identity_require_management(call->org, &call->caller, "see the organization", error))
        return NULL;
    json_t *view = view_org(call->org);
    trim_organization(call, view);
    json_put_text(view, "source", SOURCE_KIND_NAMES[call->home->config->cloud.directory.kind]);
    return view;
}

json_t *org_service_sync(Call *call, const OrgSyncRequest *request, GError **error)
{
    /* Only the home's owner gets here without an organization, as after damage to the snapshot. */
    if (call->org &&
        !identity_require_management(call->org, &call->caller, "read the directory", error))
        return NULL;
    /* Any other failure is that of a reading which has just been made. */
    if (!call->org && call->org_error->code != ERR_CONSENT) {
        g_propagate_error(error, g_error_copy(call->org_error));
        return NULL;
    }
    OrgSync sync = {call->start_time, request->accept_removals, request->management_account,
                    .cancel_fd = call->cancel_fd};
    g_autoptr(Org) org = org_cache_sync(call->home->org_cache, call->store, &sync, error);
    if (!org)
        return NULL;
    json_t *missing = json_array();
    FOR_EACH (const Account, account, org->accounts)
        if (account->missing)
            json_array_append_new(missing, json_string(account->id));
    g_autoptr(json_t) answer = json_pack("{so so si}", "changes", sync.changes, "missing", missing,
                                         "account_count", (int)org->accounts->len);
    view_put_time(answer, "read_time", org->read_time);
    store_begin_write(call->store);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

/* If the cloud is down, the server starts with the snapshot. */
Org *org_service_first_reading(Home *home, int cancel_fd, GError **stale, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (!store)
        return NULL;
    Org *org = org_cache_get(home->org_cache, store, ORG_FRESH, cancel_fd, stale);
    g_autofree char *snapshot = organization_version(store);
    if (!org && snapshot && home->config->cloud.directory.kind != SOURCE_FILE)
        return org_cache_get(home->org_cache, store, ORG_LAST, cancel_fd, error);
    if (!org)
        g_propagate_error(error, g_steal_pointer(stale));
    return org;
}

json_t *org_service_refresh(Home *home, int cancel_fd, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    OrgSync sync = {now_ms(), .cancel_fd = cancel_fd};
    g_autoptr(Org) org = store ? org_cache_sync(home->org_cache, store, &sync, error) : NULL;
    return org ? sync.changes : NULL;
}
