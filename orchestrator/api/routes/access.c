#include "api/routes/handlers.h"

#include "api/openapi.h"
#include "service/access/audit.h"
#include "service/access/iam.h"
#include "service/access/sign_on.h"

FIELDS_OF(CredentialRequest, FIELD(account_id), FIELD(user_name), FIELD(password), FIELD(allow),
          FIELD(deny), FIELD(roles), FIELD(sets), FIELD(ous), FIELD(expires_in), FIELD(person),
          FIELD(description))
FIELDS_OF(CredentialRef, FIELD(name), FIELD(account_id))
FIELDS_OF(LoginRequest, KEY("auth.identity.password.user.name", user_name),
          KEY("auth.identity.password.user.password", password),
          KEY("auth.identity.password.user.domain.id", account_id),
          KEY("auth.identity.password.user.domain.name", account_name),
          KEY("auth.scope.project", project))
FIELDS_OF(CodeRequest, FIELD(code), FIELD(code_verifier))
FIELDS_OF(PasswordRequest, FIELD(user_name), FIELD(password), FIELD(account))
FIELDS_OF(AuditRequest, PART(list, ListOptions), FIELD(account_id), FIELD(principal), FIELD(action),
          FIELD(resource), FIELD(result), FIELD(since), FIELD(until), FIELD(operation_id))

static GPtrArray *all_actions(void)
{
    return openapi_actions();
}

static json_t *create_key(Call *call, const CredentialRequest *request, GError **error)
{
    g_autoptr(GPtrArray) actions = all_actions();
    return access_service_create(call, CREDENTIAL_KEY, request, actions, error);
}

static json_t *list_keys(Call *call, const ListOptions *options, GError **error)
{
    return access_service_list(call, CREDENTIAL_KEY, options, error);
}

static json_t *revoke_key(Call *call, const CredentialRef *ref, GError **error)
{
    return access_service_revoke(call, CREDENTIAL_KEY, ref, error);
}

static json_t *create_user(Call *call, const CredentialRequest *request, GError **error)
{
    g_autoptr(GPtrArray) actions = all_actions();
    return access_service_create(call, CREDENTIAL_USER, request, actions, error);
}

static json_t *list_users(Call *call, const ListOptions *options, GError **error)
{
    return access_service_list(call, CREDENTIAL_USER, options, error);
}

static json_t *revoke_user(Call *call, const CredentialRef *ref, GError **error)
{
    return access_service_revoke(call, CREDENTIAL_USER, ref, error);
}

static json_t *show_caller(Call *call, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) actions = openapi_actions();
    g_autoptr(GPtrArray) confinable = openapi_confinable_actions();
    return access_service_show_caller(call, actions, confinable);
}

const Handler ACCESS_HANDLERS[] = {
    ROUTE("CreateKey", create_key, CredentialRequest, ORG_KNOWN),
    ROUTE("ListKeys", list_keys, ListOptions, ORG_LAST),
    ROUTE("RevokeKey", revoke_key, CredentialRef, ORG_LAST),
    ROUTE("CreateUser", create_user, CredentialRequest, ORG_KNOWN),
    ROUTE("ListUsers", list_users, ListOptions, ORG_LAST),
    ROUTE("RevokeUser", revoke_user, CredentialRef, ORG_LAST),
    ROUTE("CreateToken", iam_create_token, LoginRequest, ORG_KNOWN),
    TEXT_ROUTE("RevokeToken", access_service_log_out, "X-Subject-Token", ORG_NONE),
    BARE_ROUTE("ShowSignOn", sign_on_show, ORG_NONE),
    BARE_ROUTE("StartCodeSignOn", sign_on_start_code, ORG_NONE),
    ROUTE("SignOnWithCode", sign_on_with_code, CodeRequest, ORG_KNOWN),
    BARE_ROUTE("StartDeviceSignOn", sign_on_start_device, ORG_NONE),
    TEXT_ROUTE("SignOnWithDevice", sign_on_with_device, "device_code", ORG_KNOWN),
    TEXT_ROUTE("SignOnWithIdToken", sign_on_with_id_token, "id_token", ORG_KNOWN),
    ROUTE("SignOnWithPassword", sign_on_with_password, PasswordRequest, ORG_KNOWN),
    TEXT_ROUTE("ListProjects", iam_list_projects, "name", ORG_LAST),
    BARE_ROUTE("ListDomains", iam_list_domains, ORG_LAST),
    BARE_ROUTE("ShowCaller", show_caller, ORG_LAST),
    ROUTE("ListAudit", audit_service_list, AuditRequest, ORG_LAST),
    {0},
};
