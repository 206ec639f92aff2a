/* Rewrites the fields of an RFS request as those that the services take, fetching its URIs and
   holding it to RFS's limits. Each function changes `args`. */
#pragma once

#include "service/call.h"

/* template_body or template_uri become template_files. */
bool rfs_read_template(Call *call, json_t *args, GError **error);
/* That, and vars_body, vars_uri and vars_structure become a vars_patch that replaces all values. */
bool rfs_read_revision(Call *call, json_t *args, GError **error);
/* module_uri if there is one, and policy_body or policy_uri, become files. */
bool rfs_read_module(Call *call, json_t *args, GError **error);
bool rfs_read_policy(Call *call, json_t *args, GError **error);
/* domain_ids_uri becomes domain_ids, and var_overrides a vars_patch that replaces all overrides. */
bool rfs_read_targets(const Config *config, json_t *args, GError **error);
