/* `stackfan serve`: holds a home, resumes its operations, and answers HTTP. */
#pragma once

#include "support/error.h"

/* Returns once SIGTERM or SIGINT has drained it. `listen` may be NULL, for the configured address.
 */
bool server_run(const char *home_path, const char *listen, GError **error);
