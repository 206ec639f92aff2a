/* Lets a server that is about to exit call off the requests on its socket, whose clients would wait
   for good. It is process-wide, as the signal that asks for it is. Thread-safe. */
#pragma once

#include "support/files.h"

typedef struct {
    int cancel_fd; /* readable once the client's is, or after closing_call_off */
    Fd own;
    bool writes;
} Watch;

/* For the length of one request. */
Watch closing_watch(int client_fd, bool writes);
void closing_unwatch(Watch *watch);

/* Whether a request that writes is being watched. */
bool closing_has_writers(void);
/* Cancels those being watched, and all later ones. */
void closing_call_off(void);
