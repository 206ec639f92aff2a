/* Lets an exiting server cancel the requests on its socket, whose clients would otherwise wait
   forever. The state is process-wide, like the signal that asks for the exit. Thread-safe. */
#pragma once

#include "support/files.h"

typedef struct {
    int cancel_fd; /* readable once `client_fd` is, or after closing_call_off */
    Fd own;
    bool writes;
} Watch;

/* Watches one request, until closing_unwatch. */
Watch closing_watch(int client_fd, bool writes);
void closing_unwatch(Watch *watch);

/* Whether a request that writes is being watched. */
bool closing_has_writers(void);
/* Cancels the requests that are being watched, and all later ones. */
void closing_call_off(void);
