/* Builds a sandbox's file system, which holds only the paths that are listed. */
#pragma once

#include "workers/sandbox/sandbox.h"

/* Appends bubblewrap's mount options to `command`. Fails as ERR_INVALID, naming the key, if a path
   in the settings cannot be shared. With `isolated`, the run gets that network's resolv.conf. */
bool sandbox_mounts_add(GStrvBuilder *command, const SandboxSettings *settings,
                        const SandboxRun *run, const char *program, bool isolated, GError **error);
