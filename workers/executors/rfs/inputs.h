/* A job's template and variables, as RFS takes them. */
#pragma once

#include "workers/job.h"

/* Joins the template's files into the single text that RFS takes as template_body. */
char *rfs_template_body(const Bundle *template, GError **error);
/* Returns {"template_body", "vars_body"}. A comment in "vars_body" names the attempt. */
json_t *rfs_inputs(const Job *job, GError **error);
/* Whether the "vars_body" in a stack's metadata has the comment that names this job's attempt. */
bool rfs_inputs_are_from(const json_t *stack, const Job *job);
/* Whether the template can move, forget or import resources, which RFS's events do not show. */
bool rfs_template_reshapes(const Bundle *template);
