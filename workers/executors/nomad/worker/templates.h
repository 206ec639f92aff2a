/* A node's cache of templates, by digest. A lock makes sure that each is fetched only once. */
#pragma once

#include "support/bundle.h"
#include "workers/executors/nomad/worker/link.h"

/* Returns the template of the link's job. A damaged copy is fetched again. */
Bundle *templates_get(const char *node_directory, const char *digest, const json_t *link,
                      RetryLimit retry_limit, GError **error);
