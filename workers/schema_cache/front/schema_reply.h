/* A provider's replies to METHOD_SCHEMA and METHOD_IDENTITIES. Only the top level of their protocol
   buffers is read, and that is the same in protocols 5 and 6. */
#pragma once

#include "workers/schema_cache/front/plugin_protocol.h"

/* Returns the reply without the resource types, of any kind, that are missing from `names`. All
   else is kept byte for byte. Returns NULL if the reply is malformed. */
GBytes *schema_reply_cut(Method method, GBytes *reply, GHashTable *names);

/* Whether a stored copy may stand in for the call. It may not if the reply has diagnostics, or is
   a schema that does not report get_provider_schema_optional. */
bool schema_reply_is_reusable(Method method, GBytes *reply);
