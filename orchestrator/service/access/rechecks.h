/* With sso.recheck, a thread asks the provider about each person from time to time. So someone who
   leaves a group, or the company, loses the role without signing on again. A provider that cannot
   be reached changes nothing. */
#pragma once

#include "home/home.h"

typedef struct Rechecks Rechecks;

/* Returns NULL without that setting. `warn` is called on the thread. */
Rechecks *rechecks_start(const Home *home, void (*warn)(const char *message));
void rechecks_stop(Rechecks *rechecks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rechecks, rechecks_stop)
