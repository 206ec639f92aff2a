/* The steps of a manifest that delete, deploy and create a set's instances. */
#pragma once

#include "service/manifests/comparison.h"
#include "service/manifests/steps.h"
#include "service/operations/deployment_plan.h"
#include "targeting/reconciliation.h"

/* Each active place that the manifest's targets cover, and what it is to get. */
typedef struct {
    Reconciliation *found;
    GPtrArray *items; /* of Selected */
    ResolvedTargets resolved;
    Deployment deployment; /* it borrows its proposal, targets, draft and overrides */
} WantedPlaces;

bool wanted_places_plan(WantedPlaces *places, const Comparison *comparison, Proposal *proposal,
                        GError **error);
void wanted_places_clear(WantedPlaces *places);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WantedPlaces, wanted_places_clear)

bool manifest_destroys_leavers(const StackSet *set);
void manifest_add_deletions(Call *call, const StackSet *set, const ResolvedTargets *resolved,
                            const Scope *wanted, json_t *steps);
/* With `takes_over`, nothing will be caught up that these steps do not ask for. */
bool manifest_add_deployments(const Comparison *comparison, bool upstream_changes, bool takes_over,
                              GError **error);
/* Adds the steps for a set that the manifest no longer lists. `hint` is added to the details of
   those that remove instances. */
void manifest_steps_to_remove(Call *call, const StackSet *set, const char *hint, json_t *steps);
