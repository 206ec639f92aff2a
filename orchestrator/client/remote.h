/* Carries a request to a server over HTTP, signed with an access key or with a login's token. */
#pragma once

#include "support/json.h"

typedef struct Remote Remote;

#define SIGN_ON_PATH "/stackfan/v1/sign-on"

/* The caller is the key in STACKFAN_ACCESS_KEY and STACKFAN_SECRET_KEY, or else the pipeline of
   STACKFAN_ID_TOKEN, or else whoever has logged in to that endpoint. Requests below SIGN_ON_PATH
   need none. STACKFAN_CA_FILE names any private certificate authority. */
Remote *remote_new(const char *endpoint, GError **error);
void remote_free(Remote *remote);

/* `request` is as in openapi.h. Returns {"status", "body"}. Retries after throttling and, if the
   server has answered before, across its restart. The request id makes a resend safe. */
json_t *remote_exchange(Remote *remote, const json_t *request, GError **error);

/* Keeps the answer to a sign-on for later commands, and calls as that from now on. */
bool remote_keep_login(Remote *remote, const json_t *login, GError **error);
/* Revokes and forgets the login. Sets *principal, unless there was none. */
bool remote_log_out(Remote *remote, char **principal, GError **error);
