/* Deleting instances. */
#pragma once

#include "service/operations/resolved_targets.h"

typedef struct {
    SetRef set;
    TargetOptions targets;
    RolloutOptions rollout;
    bool retain_for_return; /* a later instance at the same place takes the retained stack up */
    const char *review_id;
    const char *expected_digest; /* of the preview that the caller agreed to */
} DeletionRequest;

Intent deletion_intent(bool retain);
/* Changes nothing. */
json_t *deletion_service_preview(Call *call, const DeletionRequest *request, GError **error);
/* Returns {"stack_set_operation_id"}. */
json_t *deletion_service_start(Call *call, const DeletionRequest *request, GError **error);
/* For a deletion whose targets are resolved and proposed. */
json_t *deletion_commit(Proposal *proposal, ResolvedTargets *resolved, GError **error);
