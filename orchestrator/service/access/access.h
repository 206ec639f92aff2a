/* Access keys, users and tokens. */
#pragma once

#include "service/call.h"

/* The result holds a key's secret, which is shown only now. `actions` lists all that there are, so
   that a pattern which matches none is refused: a mistyped deny would deny nothing. */
Credential *access_service_create(Call *call, CredentialKind kind, const json_t *args,
                                  const GPtrArray *actions, GError **error);
/* A user's tokens end with it. */
bool access_service_revoke(Call *call, CredentialKind kind, const json_t *args, GError **error);

typedef struct {
    char *token;
    Credential *user;
    gint64 expire_time;
} Login;

/* `user` is IAM's {"name", "password", "domain": {"id" or "name"}}. */
Login *access_service_log_in(Call *call, const json_t *user, GError **error);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)
/* Revokes one of the caller's own tokens. */
bool access_service_log_out(Call *call, const char *token, GError **error);
