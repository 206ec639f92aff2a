/* Links to stored files that work for five minutes, without credentials. A link's token is its
   sealed terms, so nothing is stored. */
#pragma once

#include "service/call.h"

#define DOWNLOAD_ROUTE "/stackfan/v1/downloads/"

/* `args` may limit who can use it. `kind` is "template", "module" or "hook". */
char *download_service_link(Call *call, const json_t *args, const char *kind, const char *digest,
                            GError **error);
/* Less the copies of private modules and providers. */
Bundle *download_service_files(Call *call, const char *token, GError **error);
/* A template or policy of one file is that file; anything else is a zip. */
GBytes *download_service_open(Call *call, const char *token, char **file_name, GError **error);
