/* A job's template and variables, as RFS takes them. */
#pragma once

#include "workers/job.h"

/* The one text that RFS's template_body is. */
char *rfs_template_body(const Bundle *template, GError **error);
/* {"template_body", "vars_body"}. A comment in the variables names the attempt. */
json_t *rfs_inputs(const Job *job, GError **error);
/* Whether a stack's metadata has that comment. */
bool rfs_inputs_are_from(const json_t *stack, const Job *job);
/* Whether the template can move, forget or import resources, which RFS's events do not show. */
bool rfs_template_reshapes(const Bundle *template);
