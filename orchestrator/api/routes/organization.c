#include "api/routes/handlers.h"

#include "service/doctor/doctor.h"
#include "service/views/views.h"
#include "support/list.h"

static json_t *show_organization(Call *call, const json_t *args G_GNUC_UNUSED, GError **error)
{
    if (!identity_require_management(call->org, &call->caller, "see the organization", error))
        return NULL;
    json_t *view = view_org(call->org);
    json_put_text(view, "source", SOURCE_KIND_NAMES[call->home->config->cloud.directory.kind]);
    return view;
}

static json_t *sync_organization(Call *call, const json_t *args, GError **error)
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
    OrgSync sync = {call->start_time, json_flag(args, "accept_removals"),
                    json_text(args, "management_account"), .cancel_fd = call->cancel_fd};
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

const Handler ORG_HANDLERS[] = {
    {"ShowOrganization", show_organization, ORG_KNOWN},
    {"SyncOrganization", sync_organization, ORG_OPTIONAL},
    {"CheckHome", doctor_check_home, ORG_OPTIONAL},
    {"CheckSet", doctor_check_set, ORG_LAST},
    {0},
};
