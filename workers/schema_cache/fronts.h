/* Puts fronts in the place of one job's providers. The cache only saves time, so whatever fails
   here leaves the job to run its providers directly. */
#pragma once

#include "workers/schema_cache/entries.h"

#define FRONTS_CLI_CONFIG "tofurc"

typedef struct {
    const char *directory; /* to be made, and shown to the job read-only */
    const char *seen_as;   /* that directory, as the job sees it */
    const char *temp;      /* its TMPDIR, as the job sees it */
} FrontsPlace;

/* Writes FRONTS_CLI_CONFIG, to be used in place of the overrides in the file `cli_config`. Adds to
   `readable` what the job must also be able to read. Returns false if no provider got a front. */
bool fronts_write(const SchemaCache *cache, const char *cli_config, const FrontsPlace *place,
                  GPtrArray *readable);

/* Makes the fronts keep only the types in a job_types_list, which may be NULL. */
void fronts_limit_types(const char *directory, const char *types);
