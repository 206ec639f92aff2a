/* The steps of a manifest that delete, deploy and create a set's instances. */
#pragma once

#include "service/manifests/manifest.h"
#include "service/manifests/steps.h"
#include "service/operations/deployment_plan.h"

/* One set, as it is and as it should be. */
typedef struct {
    Call *call;
    const ManifestSet *wanted;
    json_t *steps;
    StackSet *present; /* NULL if there is none yet */
    StackSet *set;     /* the wanted settings, with the present set's identity */
    Scope *scope;      /* the wanted one */
    Draft *draft;
    ResolvedTargets *resolved;
} Comparison;

bool manifest_destroys_leavers(const StackSet *set);
void manifest_add_deletions(Call *call, const StackSet *set, const ResolvedTargets *resolved,
                            const Scope *wanted, json_t *steps);
bool manifest_add_deployments(const Comparison *comparison, bool upstream_changes, GError **error);
/* Adds the steps for a set that the manifest no longer lists. */
void manifest_steps_to_remove(Call *call, const StackSet *set, json_t *steps);
