/* The real provider behind a front.

   Its stdout and stderr are FIFOs, which the front copies to its own. So a process that was never
   configured can outlive its front: it waits as a spare, and the job's next front adopts it. Spares
   are listed in the job's own TMPDIR, and end with the job. */
#pragma once

#include "workers/schema_cache/front/plugin_protocol.h"

#include <poll.h>

typedef struct ProviderProcess ProviderProcess;

enum {
    PROVIDER_OUTPUTS = 2
};

/* Adopts one of the spares in the directory `spares`, or else runs `program` with `env`. */
ProviderProcess *provider_process_get(const char *program, char **env, const char *spares,
                                      GError **error);
int provider_process_protocol(const ProviderProcess *process);
/* Returns a new connection to it, or -1. */
int provider_process_connect(ProviderProcess *process);

/* Fills in PROVIDER_OUTPUTS entries to poll. */
void provider_process_watch(const ProviderProcess *process, struct pollfd *watched);
/* Copies what it has printed. Never waits for more. */
void provider_process_copy_output(ProviderProcess *process);
bool provider_process_has_ended(const ProviderProcess *process);

/* Each of these frees `process`. The first leaves it running as a spare. The second copies its
   output until it ends, and kills it if that takes too long. */
void provider_process_keep(ProviderProcess *process);
void provider_process_end(ProviderProcess *process);
