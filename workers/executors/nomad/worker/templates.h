/* A node's copies of templates, by digest. Workers take turns, so each is fetched once. */
#pragma once

#include "support/bundle.h"
#include "workers/executors/nomad/worker/link.h"

/* The template of the link's job. A copy that is damaged is fetched again. */
Bundle *templates_get(const char *node_directory, const char *digest, const json_t *link,
                      Patience patience, GError **error);
