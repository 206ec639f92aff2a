/* `demo --serve`: a server with a fleet in every state that the dashboard can show. */
#pragma once

#include "cli/cli.h"

/* Runs until the server is stopped. The working directory must hold the demo's files. `listen` may
   be NULL. */
bool demo_serve(const char *home, const char *cloud, const char *listen, GError **error);
