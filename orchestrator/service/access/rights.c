#include "service/access/rights.h"

#include "service/access/actor.h"

bool rights_check(void *home, Store *store, Org *org, const StackSet *set, const json_t *actor,
                  const char *account_id, GError **error)
{
    bool is_remote = json_field(actor, "credential") != NULL;
    if (account_id && !(is_remote && set->member_owned))
        return true;
    Call call = {home, store, .org = org, .credential = is_remote ? &(Credential){0} : NULL};
    CallIdentity identity =
        enum_from_name(CALL_IDENTITY_NAMES, json_text(actor, "call_identity"), IDENTITY_SELF);
    if (!identity_resolve(org, json_text(actor, "account_id"), identity, &call.caller, error))
        return false;
    if (account_id)
        return call_check_reach(&call, set, account_id, error);
    if (actor_is_revoked(store, actor))
        return fail(error, ERR_DENIED, "%s has been revoked", json_text(actor, "principal"));
    return (set->permission_model != SERVICE_MANAGED ||
            identity_require_service(org, &call.caller, error)) &&
           call_check_may_own(&call, error);
}
