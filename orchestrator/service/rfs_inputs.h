/* Rewrites the fields of an RFS request as those that the services take, fetching its URIs and
   holding it to RFS's limits. Each function changes `args`. */
#pragma once

#include "service/config.h"
#include "support/json.h"

/* template_body or template_uri become template_files; vars_body and vars_uri a vars_patch that
   replaces all of the set's values. */
bool rfs_read_revision(const Config *config, json_t *args, GError **error);
/* domain_ids_uri becomes domain_ids, and var_overrides a vars_patch that replaces all overrides. */
bool rfs_read_targets(const Config *config, json_t *args, GError **error);
