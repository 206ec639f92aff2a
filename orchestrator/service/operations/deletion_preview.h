/* What a deletion, or the retry of one, would do: for the caller to consent to. */
#pragma once

#include "service/operations/proposal.h"

typedef struct {
    bool retain;
    json_t *instances; /* each with stack_domain_id, account_name, region, resource_count, and a
                          cause if it would be skipped or postponed_as if it would wait */
    GChecksum *sum;
} DeletionPreview;

/* Without `lists` it has only a digest, and no view. */
DeletionPreview *deletion_preview_new(bool retain, bool lists);
void deletion_preview_free(DeletionPreview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeletionPreview, deletion_preview_free)

/* `task` is the one that the proposed operation would have for the instance. */
void deletion_preview_add(DeletionPreview *preview, const Proposal *proposal, const Task *task,
                          const Instance *instance);

/* Identifies the instances. */
const char *deletion_preview_digest(const DeletionPreview *preview);
/* Refuses a request whose expected_digest is not this preview's, so that consent covers exactly
   what was shown. */
bool deletion_preview_check(const DeletionPreview *preview, const char *expected_digest,
                            GError **error);

json_t *view_deletion_preview(const DeletionPreview *preview);
