/* Locks by name: threads that claim the same key take turns. */
#pragma once

#include "support/error.h"

typedef struct Claims Claims;

Claims *claims_new(void);
void claims_free(Claims *claims);
/* Fails only if it has to wait, and `cancel_fd` (which may be -1) is readable. */
bool claims_take(Claims *claims, const char *key, int cancel_fd, GError **error);
void claims_release(Claims *claims, const char *key);
bool claims_is_taken(Claims *claims, const char *key);
