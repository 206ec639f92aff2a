/* `stackfan serve`: holds a home, resumes its operations, and answers HTTP. */
#pragma once

#include "support/error.h"

/* Returns after SIGTERM or SIGINT, once the server has drained. If `listen` is NULL, uses the
   configured address. */
bool server_run(const char *home_path, const char *listen, GError **error);
