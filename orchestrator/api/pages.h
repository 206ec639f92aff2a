/* The dashboard's files, compiled in. They hold no data, so anyone may have them. */
#pragma once

#include "accounts/signing.h"

/* Returns {"status", "body"} like api_dispatch, or NULL if the request is for no dashboard file. */
json_t *pages_answer(const WireRequest *wire);
