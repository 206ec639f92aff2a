#include "service/access/rights.h"

#include "service/access/actor.h"
#include "service/access/confinement.h"

static bool check_limits(const Call *call, const StackSet *set, const json_t *actor,
                         const char *account_id, GError **error)
{
    if (!limits_take_set(call->limits, set->name))
        return fail(error, ERR_DENIED, "the set is no longer one of those of %s",
                    json_text(actor, "principal"));
    if (g_strcmp0(account_id, EVERY_ACCOUNT) == 0)
        return confinement_check_whole_set(call, set, error);
    return !account_id || limits_take_account(call->limits, set->name, account_id) ||
           fail(error, ERR_DENIED, "the account is no longer in the OUs of %s",
                json_text(actor, "principal"));
}

static bool check_principal(Home *home, Store *store, Org *org, const StackSet *set,
                            const json_t *actor, const char *account_id, GError **error)
{
    g_autoptr(Principal) principal = actor_find(home, store, actor, error);
    g_autoptr(Limits) limits = limits_new(principal, org, json_text(actor, "action"));
    Call call = {home, store, .org = org, .principal = principal, .limits = limits};
    return principal && check_limits(&call, set, actor, account_id, error);
}

bool rights_check(void *home, Store *store, Org *org, const StackSet *set, const json_t *actor,
                  const char *account_id, GError **error)
{
    bool is_remote = json_field(actor, "credential") != NULL;
    if (account_id && json_flag(actor, "may_be_limited") &&
        !check_principal(home, store, org, set, actor, account_id, error))
        return false;
    if (account_id && (!(is_remote && set->member_owned) || g_str_equal(account_id, EVERY_ACCOUNT)))
        return true;
    Call call = {home, store, .org = org, .principal = is_remote ? &(Principal){0} : NULL};
    CallIdentity identity =
        enum_from_name(CALL_IDENTITY_NAMES, json_text(actor, "call_identity"), IDENTITY_SELF);
    if (!identity_resolve(org, json_text(actor, "account_id"), identity, &call.caller, error))
        return false;
    if (account_id)
        return call_check_reach(&call, set, account_id, error);
    return (!is_remote || check_principal(home, store, org, set, actor, NULL, error)) &&
           (set->permission_model != SERVICE_MANAGED ||
            identity_require_service(org, &call.caller, error)) &&
           call_check_may_own(&call, error);
}
