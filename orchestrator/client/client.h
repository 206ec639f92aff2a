/* Sends requests to a remote server, or to the process that holds a home. If no process holds the
   home, this process becomes its holder. */
#pragma once

#include "accounts/settings.h"
#include "client/remote.h"
#include "support/json.h"

typedef struct Client Client;

typedef struct {
    const char *method;
    const char *path;
    const json_t *args; /* the query for GET and DELETE, else the body; may be NULL */
    bool starts_jobs;   /* if set, fails when the holder's job settings differ from ours */
    const int
        *interrupt_fd;  /* optional; once readable, the holder is asked to abandon the request */
    const char *reason; /* may be NULL */
    bool breaks_freezes;
    const json_t *provenance; /* may be NULL */
} ClientRequest;

/* `account_id` may be NULL, for the management account. */
Client *client_new(const char *home, const char *account_id);
Client *client_new_remote(const char *endpoint, GError **error);
/* NULL for the client of a home. Borrowed. */
Remote *client_remote(const Client *client);
/* Whether a server answered the last request, and so will carry an operation on. */
bool client_has_server(const Client *client);
void client_free(Client *client);

json_t *client_call(Client *client, ClientRequest request, GError **error);
/* Releases the home if it is held only for reading. Call this before anything that can block. */
void client_idle(Client *client);

/* Sets up a home directly, since `init` needs no holder. Returns the organization's view. */
json_t *client_init_home(const char *home, const char *org_file, const char *management_id,
                         bool consent, GError **error);
bool client_init_cloud_home(const char *home, SourceKind cloud, bool consent, GError **error);
