/* A keyring source that gets a target's keys through agencies. `fetch->source` is the Cloud. Each
   stage asks a keyring for the previous stage's keys, so all are cached and shared. Regional keys
   come from the account's keys, which come from the first hop's keys or Stackfan's own. */
#pragma once

#include "accounts/keyring.h"

void agencies_begin(KeyFetch *fetch);

/* Returns the name in an agency's URN, or `agency` itself if it is a name. Refuses a URN outside
   the account `account_id`, since one account could then use the trust granted to another. */
const char *agency_name_in(const char *agency, const char *account_id, GError **error);
