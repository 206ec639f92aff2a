#include "accounts/identity.h"

const char *const CALL_IDENTITY_NAMES[] = {"SELF", "DELEGATED_ADMIN", NULL};

static bool require_trusted_service(const Org *org, GError **error)
{
    return org->trusted_service || fail(error, ERR_DENIED,
                                        "stack sets are not a trusted service of the organization; "
                                        "turn trusted_service on in %s, or use a SELF_MANAGED set",
                                        org->source);
}

bool identity_resolve(const Org *org, const char *account_id, CallIdentity identity, Caller *caller,
                      GError **error)
{
    const Account *account = org_account(org, account_id ? account_id : org->management_id);
    if (!account)
        return fail(
            error, ERR_DENIED,
            "the calling account '%s' is not in the organization; call from an account that is",
            account_id);
    if (account->suspended || account->missing)
        return fail(
            error, ERR_DENIED,
            "the calling account %s is %s; it can call once it is active in the organization again",
            account->id, account_status(account));
    *caller = (Caller){account->id, identity, account->id};
    if (identity == IDENTITY_SELF)
        return true;
    if (!account->delegated_admin)
        return fail(error, ERR_DENIED,
                    "account %s is not a delegated administrator, so it cannot call as "
                    "DELEGATED_ADMIN; %s",
                    account->id,
                    g_str_equal(account->id, org->management_id)
                        ? "the management account calls as SELF"
                        : "register it in the organization, or call as SELF");
    caller->owner_id = org->management_id;
    return require_trusted_service(org, error);
}

bool identity_require_management(const Org *org, const Caller *caller, const char *purpose,
                                 GError **error)
{
    return g_str_equal(caller->owner_id, org->management_id) ||
           fail(error, ERR_DENIED,
                "only the management account, or a delegated administrator with --call-identity "
                "DELEGATED_ADMIN, may %s; account %s called as SELF",
                purpose, caller->account_id);
}

bool identity_require_service(const Org *org, const Caller *caller, GError **error)
{
    return identity_require_management(org, caller, "use SERVICE_MANAGED stack sets", error) &&
           require_trusted_service(org, error);
}
