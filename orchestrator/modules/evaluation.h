/* Has tofu evaluate a module's `source` or `version` that is not written out, such as local.base.
 */
#pragma once

#include "modules/fetcher.h"
#include "template/module.h"
#include "template/template.h"

/* A module, as one chain of calls from the root reaches it. */
typedef struct ModuleInstance ModuleInstance;
struct ModuleInstance {
    const Module *module;
    const ModuleInstance *caller; /* NULL for the root */
    const ModuleCall *call;
};

typedef struct {
    Fetcher *fetcher;
    const Bundle *files;
    const Template *root;
    const json_t *values; /* of the root's variables */
    json_t *used;         /* gets what becomes Template's `source_values` */
} Evaluation;

/* Returns the value of one of the instance's attributes, which must be text. */
char *evaluation_run(const Evaluation *evaluation, const ModuleInstance *instance,
                     Located attribute, GError **error);
