/* Makes many GET calls to Organizations at once, for a thread that may block. */
#pragma once

#include "accounts/cloud.h"

/* Each question is {"path" (after /v1/organizations), "query", "list" (the key of a paged list)}.
   Returns the answers in the same order: a list's items, or else the whole body. The first
   failure fails them all, and the rest are not sent. */
json_t *batch_get(Cloud *cloud, const json_t *questions, int cancel_fd, GError **error);
