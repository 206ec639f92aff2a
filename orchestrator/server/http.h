/* The HTTP listener. Each connection has a thread, so a slow client holds up no other. */
#pragma once

#include "home/home.h"

typedef struct Http Http;

/* `listen` is HOST:PORT; port 0 takes a free one. */
Http *http_start(Home *home, const char *listen, GError **error);
/* Returns a borrowed URL such as "http://127.0.0.1:7440". */
const char *http_url(const Http *http);
/* Whether any request that has been read is still unanswered. */
bool http_is_busy(Http *http);
/* Requests still under way are abandoned, and change nothing. */
void http_stop(Http *http);
