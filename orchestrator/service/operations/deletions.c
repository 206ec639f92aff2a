#include "service/operations/deletions.h"

#include "service/operations/deletion_preview.h"
#include "service/operations/resolved_targets.h"
#include "service/sets/home_regions.h"
#include "support/list.h"
#include "targeting/skips.h"

typedef struct {
    StackSet *set;
    Proposal *proposal;
    ResolvedTargets *resolved;
} Deletion;

static void deletion_clear(Deletion *deletion)
{
    g_clear_pointer(&deletion->resolved, resolved_targets_free);
    g_clear_pointer(&deletion->proposal, proposal_free);
    g_clear_pointer(&deletion->set, stack_set_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deletion, deletion_clear)

Intent deletion_intent(bool retain)
{
    return (Intent){.kind = retain ? KIND_FORGET : KIND_DELETE};
}

/* The preview runs this too, so that nobody is asked to consent to what would then be refused. */
static bool propose(Deletion *deletion, Call *call, const DeletionRequest *request, GError **error)
{
    deletion->set = call_find_set_to_change(call, &request->set, error);
    deletion->proposal =
        deletion->set ? proposal_new(call, deletion->set,
                                     deletion_intent(request->targets.retain_all_resources), error)
                      : NULL;
    deletion->resolved = deletion->proposal
                             ? resolved_targets_find(call, deletion->set, ACTION_DELETE,
                                                     &request->targets, DETAIL_SHARED, error)
                             : NULL;
    if (!deletion->resolved || !proposal_use_review(deletion->proposal, request->review_id, error))
        return false;
    if (request->retain_for_return && !request->targets.retain_all_resources)
        return fail(error, ERR_INVALID, "retain_for_return needs retain_all_resources");
    /* The lifecycle gives back a stack whose place was outside the scope when it was retained. */
    if (request->retain_for_return)
        proposal_put(deletion->proposal, "scope", json_array());
    return resolved_targets_propose(deletion->resolved, deletion->proposal,
                                    request->rollout.preferences, error) &&
           (operation_traits(deletion->proposal->operation)->forgets ||
            (home_region_check_destruction(call, deletion->set,
                                           deletion->resolved->selection->selected, error) &&
             proposal_stage(deletion->proposal, &request->rollout, error)));
}

static DeletionPreview *preview_of(const Deletion *deletion, bool lists)
{
    const Operation *operation = deletion->proposal->operation;
    DeletionPreview *preview = deletion_preview_new(operation_traits(operation)->forgets, lists);
    FOR_EACH (const Selected, item, deletion->resolved->selection->selected) {
        g_autoptr(Instance) read = NULL;
        const Instance *instance = selected_own_instance(deletion->proposal, item, &read);
        if (instance)
            deletion_preview_add(preview, deletion->proposal,
                                 &(Task){.inactivity = (char *)account_skip_cause(item->account)},
                                 instance);
    }
    return preview;
}

json_t *deletion_service_preview(Call *call, const DeletionRequest *request, GError **error)
{
    g_auto(Deletion) deletion = {0};
    g_autoptr(DeletionPreview) preview =
        propose(&deletion, call, request, error) ? preview_of(&deletion, true) : NULL;
    return preview ? view_deletion_preview(preview) : NULL;
}

static bool prepare_templates(Proposal *proposal, const ResolvedTargets *resolved, GError **error)
{
    FOR_EACH (const Selected, item, resolved->selection->selected) {
        g_autoptr(Instance) read = NULL;
        const Instance *instance = selected_own_instance(proposal, item, &read);
        if (instance && instance->stack.resource_count > 0 && !account_skip_cause(item->account) &&
            !proposal_prepare(proposal, instance->stack.state_inputs_id, error))
            return false;
    }
    return true;
}

json_t *deletion_commit(Proposal *proposal, ResolvedTargets *resolved, GError **error)
{
    Call *call = proposal->call;
    /* A stack is destroyed with the inputs that made it. The latest serve for an adopted state. */
    g_autoptr(Draft) draft = draft_latest(call, proposal->set, error);
    const KindTraits *does = operation_traits(proposal->operation);
    if (!draft || (!does->forgets && !prepare_templates(proposal, resolved, error)))
        return NULL;

    if (!does->follows_org && !json_field(proposal->operation->proposal, "scope"))
        proposal_put(proposal, "scope", json_incref(proposal->set->scope));
    proposal_write(proposal);
    FOR_EACH (const Selected, item, resolved->selection->selected) {
        g_autoptr(Inputs) inputs =
            selected_inputs(call, proposal->set, draft, item, item->instance->overrides);
        selected_add_task(proposal, item, selected_save_inputs(proposal, draft, item, inputs));
    }
    return proposal_commit(proposal, error);
}

json_t *deletion_service_start(Call *call, const DeletionRequest *request, GError **error)
{
    g_auto(Deletion) deletion = {0};
    g_autoptr(DeletionPreview) preview =
        propose(&deletion, call, request, error) ? preview_of(&deletion, false) : NULL;
    return preview && deletion_preview_check(preview, request->expected_digest, error)
               ? deletion_commit(deletion.proposal, deletion.resolved, error)
               : NULL;
}
