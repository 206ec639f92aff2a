/* Deleting instances. */
#pragma once

#include "service/operations/deletion_preview.h"
#include "service/operations/resolved_targets.h"

/* Of a request that may have "retain_all_resources". */
Intent deletion_intent(const json_t *args);
/* Changes nothing. */
DeletionPreview *deletion_service_preview(Call *call, const json_t *args, GError **error);
/* Returns {"stack_set_operation_id"}. */
json_t *deletion_service_start(Call *call, const json_t *args, GError **error);
/* For a deletion whose targets are resolved and proposed. */
json_t *deletion_commit(Proposal *proposal, ResolvedTargets *resolved, GError **error);
