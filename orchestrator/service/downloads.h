/* Links to a set's template that work for five minutes, without credentials. A link's token is its
   sealed terms, so nothing is stored. */
#pragma once

#include "service/call.h"

char *download_service_token(Call *call, const json_t *args, GError **error);
/* A template of one file is that file; any other is a zip. `address` is the client's. */
GBytes *download_service_open(Call *call, const char *token, const char *address, char **file_name,
                              GError **error);
