#include "service/operations/deletion_preview.h"

#include "lifecycle/restrictions.h"
#include "lifecycle/skips.h"
#include "support/text.h"

DeletionPreview *deletion_preview_new(bool retain, bool lists)
{
    DeletionPreview *preview = g_new(DeletionPreview, 1);
    *preview =
        (DeletionPreview){retain, lists ? json_array() : NULL, g_checksum_new(G_CHECKSUM_SHA256)};
    return preview;
}

void deletion_preview_free(DeletionPreview *preview)
{
    json_decref(preview->instances);
    g_checksum_free(preview->sum);
    g_free(preview);
}

void deletion_preview_add(DeletionPreview *preview, const Proposal *proposal, const Task *task,
                          const Instance *instance)
{
    const Operation *operation = proposal->operation;
    const char *cause = skip_cause(operation, task, instance, task->inactivity);
    const Restriction *restriction =
        preview->instances && !cause
            ? restriction_on_change(call_ledger(proposal->call), proposal->set, PLACE_OF(instance),
                                    operation->breaks_freezes)
            : NULL;
    if (preview->instances)
        json_array_append_new(
            preview->instances,
            json_pack("{ss ss ss si ss* ss*}", "stack_domain_id", instance->account_id,
                      "account_name", instance->account_name, "region", instance->region,
                      "resource_count", instance->stack.resource_count, "cause", cause,
                      "postponed_as", restriction ? restriction_cause(restriction) : NULL));
    if (!cause)
        g_checksum_update(preview->sum, (const guchar *)instance->stack.uuid, -1);
}

const char *deletion_preview_digest(const DeletionPreview *preview)
{
    return g_checksum_get_string(preview->sum);
}

bool deletion_preview_check(const DeletionPreview *preview, const char *expected_digest,
                            GError **error)
{
    const char *digest = deletion_preview_digest(preview);
    return g_str_equal(text_or(expected_digest, digest), digest) ||
           fail(error, ERR_CONFLICT,
                "this would now delete other instances than were listed; run the command again");
}

json_t *view_deletion_preview(const DeletionPreview *preview)
{
    return json_pack("{sO sb ss}", "stack_instances", preview->instances, "retain_all_resources",
                     preview->retain, "digest", deletion_preview_digest(preview));
}
