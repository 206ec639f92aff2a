/* Access keys, users and tokens. */
#pragma once

#include "service/call.h"

typedef struct {
    const char *account_id;
    const char *user_name; /* these two are only a user's */
    const char *password;
    const json_t *allow; /* lists of action patterns */
    const json_t *deny;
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
/* A user's tokens end with it. */
json_t *access_service_revoke(Call *call, CredentialKind kind, const CredentialRef *ref,
                              GError **error);

typedef struct {
    char *token;
    Credential *user;
    gint64 expire_time;
} Login;

Login *access_service_log_in(Call *call, const LoginRequest *request, GError **error);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)
/* Revokes one of the caller's own tokens. */
json_t *access_service_log_out(Call *call, const char *token, GError **error);

/* The live key, or else the user whose token it is. It does not check a key's signature. */
Credential *access_service_find(const Home *home, const char *access_key, const char *token,
                                GError **error);
/* Who the caller is, and which of `actions` it is allowed. */
json_t *access_service_show_caller(const Call *call, const GPtrArray *actions);
