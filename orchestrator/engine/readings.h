/* The engine's view of the directory. A reading can take minutes, so it runs on another thread. */
#pragma once

#include "engine/settings.h"
#include "lifecycle/lifecycle.h"

typedef struct Readings Readings;

/* Borrows the settings. `ended` is called, from another thread, after each reading. */
Readings *readings_new(const EngineSettings *settings, void (*ended)(void *data), void *data);
/* Gives up a reading that is under way. */
void readings_free(Readings *readings);

/* Returns the last good reading, or NULL. Fills in the directory's state in `now`, whose text is
   borrowed until the next call. Call it outside any transaction. */
Org *readings_last(Readings *readings, Store *store, Moment *now);
/* Starts a reading, unless one is under way. */
void readings_ask(Readings *readings);
