/* Rewrites the fields of an RFS request as those that the services take, fetching its URIs and
   holding it to RFS's limits. The call keeps what the rewritten fields point to. */
#pragma once

#include "service/call.h"

typedef struct {
    const char *body;
    const char *uri;
    const json_t *structure;
    const json_t *use_stack_set_vars; /* only among overrides */
} RfsVariables;

typedef struct {
    const char *template_body;
    const char *template_uri;
    RfsVariables variables;
} RfsInputs;

/* A template and its values, for a service that RFS's routes share with Stackfan's own. */
typedef struct {
    bool is_rfs; /* it came by one of RFS's routes, and `rfs` has yet to become `changes` */
    RfsInputs rfs;
    RevisionChanges changes;
} TemplateRequest;

/* Sets template_files. */
bool rfs_read_template(Call *call, const RfsInputs *inputs, RevisionChanges *changes,
                       GError **error);
/* Sets a vars_patch that replaces all values. */
bool rfs_read_variables(Call *call, const RfsVariables *variables, RevisionChanges *changes,
                        GError **error);
/* Does both. As in a tfvars file, a value for an undeclared variable is then no error. */
bool rfs_read_revision(Call *call, const RfsInputs *inputs, RevisionChanges *changes,
                       GError **error);
/* These two set *field to a list of files. A module's `uri` may be NULL, and then sets nothing. */
bool rfs_read_module(Call *call, const char *uri, const json_t **field, GError **error);
bool rfs_read_policy(Call *call, const char *body, const char *uri, const json_t **field,
                     GError **error);
/* Adds the accounts at domain_ids_uri as domain_ids. */
bool rfs_read_targets(Call *call, TargetOptions *options, GError **error);
