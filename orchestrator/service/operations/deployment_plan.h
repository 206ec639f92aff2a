/* What each instance of a deployment is to get, and the checks on those values. */
#pragma once

#include "service/operations/resolved_targets.h"

/* What one selected instance is to get. */
typedef struct {
    const Selected *item;
    json_t *overrides;
} Planned;

typedef struct {
    Proposal *proposal;
    ResolvedTargets *resolved;
    Draft *draft;
    const json_t *patch;
    bool revises;      /* the patch is to the set's values, and not to each instance's overrides */
    json_t *overrides; /* if not NULL, all that there are to be; see place_overrides.h */
    GPtrArray *planned;
    Operation *preview; /* the one that is being approved, if any; borrowed */
} Deployment;

Deployment deployment_new(const json_t *patch, bool revises);
void deployment_clear(Deployment *deployment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deployment, deployment_clear)

/* Fills `planned`, from the targets and the draft. */
bool deployment_plan(Deployment *deployment, GError **error);
/* As selected_inputs. They are made on demand, since a fleet's worth would fill the memory. */
Inputs *deployment_inputs(const Deployment *deployment, const Planned *planned);
/* Has the executor check the planned values. */
bool deployment_check_values(const Deployment *deployment, GError **error);
