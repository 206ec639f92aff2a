/* Seals a running home under a new key. home/keys/key_files.h says how that survives a kill. */
#pragma once

#include "service/call.h"

/* Finishes an interrupted rotation if there is one, and otherwise makes a new one. */
json_t *key_rotation_run(Call *call, GError **error);
json_t *key_rotation_show(Call *call, GError **error);
