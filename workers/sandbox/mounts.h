/* The file system that a sandbox sees: nothing but what is listed. */
#pragma once

#include "workers/sandbox/sandbox.h"

/* Appends bubblewrap's options for it. Fails as ERR_INVALID, naming the key, if a path in the
   settings cannot be shared. */
bool sandbox_mounts_add(GStrvBuilder *command, const SandboxSettings *settings,
                        const SandboxRun *run, const char *program, GError **error);
