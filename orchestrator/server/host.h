/* The process that holds a home's lock: it opens the home and answers on its socket. */
#pragma once

#include "home/home.h"

typedef struct Host Host;

/* Returns NULL, with no error, if another process holds the home. */
Host *host_try_open(const char *home, HomeMode mode, GError **error);
Home *host_home(const Host *host);
bool host_has_engine(const Host *host);
/* Answers the requests already accepted, and then releases the home. */
void host_close(Host *host);
