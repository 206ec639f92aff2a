/* The tokens that this Unix user has got from servers, each in a private file below
   $XDG_STATE_HOME/stackfan-logins. `id_token` is NULL for a person's or user's login. A pipeline's
   token is stored without its end, which only its ID token gives back. */
#pragma once

#include "support/files.h"
#include "support/json.h"

/* Creates the directory, and holds its lock until the descriptor is closed. -1 on failure. */
Fd logins_lock(GError **error);
/* Returns the API's SignOn, even one that has expired, or NULL. */
json_t *logins_read(const char *endpoint, const char *id_token);
/* Needs the lock. Also removes the logins that expired over a day ago. */
bool logins_save(const char *endpoint, const char *id_token, const json_t *login, GError **error);
void logins_remove(const char *endpoint, const char *id_token);
