/* Reassembles the results that workers upload. Results come in parts, so that the limit on a
   request's size does not limit a state's size. Thread-safe. */
#pragma once

#include "support/json.h"

typedef struct Uploads Uploads;

Uploads *uploads_new(void);
void uploads_free(Uploads *uploads);

/* `part` has "offset", "size" (of the whole) and "content_base64"; a part out of order is dropped.
   Sets *received to the next offset to send. Returns the whole text once complete, or else NULL. */
char *uploads_add(Uploads *uploads, const char *attempt_id, const json_t *part, gint64 *received);
/* Drops the uploads that have received no part for `seconds`. */
void uploads_expire(Uploads *uploads, int seconds);
