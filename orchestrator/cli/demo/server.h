/* `demo --serve`: a server with a fleet in every state that the dashboard can show. */
#pragma once

#include "cli/cli.h"

/* The working directory holds the demo's files. It returns once the server has been stopped.
   `listen` may be NULL. */
bool demo_serve(const char *home, const char *cloud, const char *listen, GError **error);
