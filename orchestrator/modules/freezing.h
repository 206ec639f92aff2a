/* Makes a template whole: adds the modules that it calls and the files that those can reach, and
   records where each call leads. Nothing needs fetching afterwards. */
#pragma once

#include "modules/fetcher.h"
#include "support/bundle.h"

typedef struct {
    /* The template is either files that may be partly frozen already, */
    Bundle *files;
    /* or a directory, as a real path. Then: */
    const char *directory;
    const char *top;      /* it, or a directory above it; all that lies below is taken */
    const char *boundary; /* no path may lead out of this; NULL for none */
    json_t *origin;       /* {"source", "version", "commit"} if it was fetched, or else NULL */

    /* These give the variables that a source or a path may rest on. The function returns the last
     * revision's values, borrowed, or NULL. It is called only if they are needed. */
    const json_t *(*base_values)(void *data);
    void *data;
    const json_t *patch;
    bool root_only;      /* no call is followed */
    bool fetches;        /* if not, calls that need a download stay unresolved */
    bool *needs_fetch;   /* then set if there is such a call */
    GPtrArray *warnings; /* optional: gets those about files that may be missing or private */
} Freezing;

/* An error names the call, its file and its line. */
Bundle *freezing_run(const Freezing *request, Fetcher *fetcher, GError **error);
