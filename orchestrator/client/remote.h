/* Carries a request to a server over HTTP, signed with an access key. */
#pragma once

#include "support/json.h"

typedef struct Remote Remote;

/* Takes the key from STACKFAN_ACCESS_KEY and STACKFAN_SECRET_KEY, and any private certificate
   authority from STACKFAN_CA_FILE. */
Remote *remote_new(const char *endpoint, GError **error);
void remote_free(Remote *remote);

/* `request` is as in openapi.h. Returns {"status", "body"}. Retries after throttling and, if the
   server has answered before, across its restart. The request id makes a resend safe. */
json_t *remote_exchange(Remote *remote, const json_t *request, GError **error);
