/* The server's log: a line of JSON on stderr for each event. */
#pragma once

#include "support/json.h"

/* Takes ownership of `fields`, which may be NULL. Thread-safe. */
void log_event(const char *event, json_t *fields);
