/* `stackfan worker`: what Nomad runs on a node. Its files are under `directory`, which all of the
   node's workers share. */
#pragma once

#include "support/error.h"

/* Runs the ticket's job and delivers its result, followed by results that other workers have left.
   Call it before any thread starts. */
bool worker_run(const char *directory, const char *ticket_file, GError **error);

/* Delivers the results that workers have left, and adds their number to *count. Tries every result,
   and fails if any could not be delivered. */
bool worker_deliver_leftovers(const char *directory, int *count, GError **error);
