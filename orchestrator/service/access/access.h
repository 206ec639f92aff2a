/* Access keys, users and tokens. */
#pragma once

#include "service/call.h"

typedef struct {
    const char *account_id;
    const char *user_name; /* these two are only a user's */
    const char *password;
    /* The parts of a grant; see model/policy.h. */
    const json_t *roles;
    const json_t *allow;
    const json_t *deny;
    const json_t *sets;
    const json_t *ous;
    int expires_in; /* seconds */
    const char *person;
    const char *description;
} CredentialRequest;

typedef struct {
    const char *name;
    const char *account_id; /* only a user's */
} CredentialRef;

typedef struct {
    const char *user_name;
    const char *password;
    const char *account_id; /* one of these two names the user's account */
    const char *account_name;
    const json_t *project; /* IAM's scope, which the token only echoes */
} LoginRequest;

/* The result holds a key's secret, which is shown only now. `actions` lists all that there are, so
   that a pattern which matches none is refused: a mistyped deny would deny nothing. */
json_t *access_service_create(Call *call, CredentialKind kind, const CredentialRequest *request,
                              const GPtrArray *actions, GError **error);
json_t *access_service_list(Call *call, CredentialKind kind, const ListOptions *options,
                            GError **error);
/* A user's tokens end with it. A person is listed and revoked as a user is. */
json_t *access_service_revoke(Call *call, CredentialKind kind, const CredentialRef *ref,
                              GError **error);

typedef struct {
    char *token;
    Principal *principal;
    gint64 expire_time;
} Login;

Login *access_service_log_in(Call *call, const LoginRequest *request, GError **error);
/* Takes `principal`, and makes it a token that ends in `suffix`. The caller commits. */
Login *login_issue(Call *call, Principal *principal, int lifetime, const char *suffix);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)
/* Revokes one of the caller's own tokens. */
json_t *access_service_log_out(Call *call, const char *token, GError **error);

/* Who the caller is, and which of `actions` it is allowed. Those that are not among `confinable`
   count only if it has them with no limits. */
json_t *access_service_show_caller(const Call *call, const GPtrArray *actions,
                                   const GPtrArray *confinable);
