/* Results on their way in. They come in parts, so that no limit on a request's size bounds a state.
   Thread-safe. */
#pragma once

#include "support/json.h"

typedef struct Uploads Uploads;

Uploads *uploads_new(void);
void uploads_free(Uploads *uploads);

/* `part` has "offset", "size" (of the whole) and "content_base64"; one that is out of turn is
   dropped. Sets *received to the offset to go on from. Returns the whole, once it is there. */
char *uploads_add(Uploads *uploads, const char *attempt_id, const json_t *part, gint64 *received);
/* Drops those that have got nothing for so long. */
void uploads_expire(Uploads *uploads, int seconds);
