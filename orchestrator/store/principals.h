/* Callers, and the grants of keys and users. */
#pragma once

#include "model/page.h"
#include "model/principal.h"
#include "store/store.h"

/* Sets the id. It also stores the one grant of a key or user. */
void principals_insert(Store *store, Principal *principal);
/* Finds one that is revoked or has expired too. A person or pipeline comes with no grants. */
Principal *principals_get(Store *store, Id id);
/* Returns those of that name that are not revoked. `account_id` may be NULL for any. Only people
   can share a name within an account. */
GPtrArray *principals_named(Store *store, PrincipalKind kind, const char *name,
                            const char *account_id);
/* Returns the newest with the kind, issuer and subject of `like`, even if it is revoked. A
   pipeline must also have its name, account and person. */
Principal *principals_find_like(Store *store, const Principal *like);
/* Lists the keys, or else the users and people. Newest first, revoked ones included. */
GPtrArray *principals_list(Store *store, bool keys, Page page);

void principals_set_claims(Store *store, Id id, const json_t *claims);
void principals_note_use(Store *store, Id id, gint64 time);
