#include "service/operations/deletions.h"

#include "service/operations/resolved_targets.h"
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

Intent deletion_intent(const json_t *args)
{
    return (Intent){.kind = json_flag(args, "retain_all_resources") ? KIND_FORGET : KIND_DELETE};
}

/* Shared by the preview, so that nobody is asked to consent to what would then be refused. */
static bool propose(Deletion *deletion, Call *call, const json_t *args, GError **error)
{
    deletion->set = call_find_set_to_change(call, args, error);
    deletion->proposal =
        deletion->set ? proposal_new(call, deletion->set, deletion_intent(args), error) : NULL;
    deletion->resolved =
        deletion->proposal ? resolved_targets_find(call, deletion->set, ACTION_DELETE, args, error)
                           : NULL;
    if (!deletion->resolved)
        return false;
    return resolved_targets_propose(deletion->resolved, deletion->proposal, args, error) &&
           (operation_traits(deletion->proposal->operation)->forgets ||
            proposal_stage(deletion->proposal, args, error));
}

static DeletionPreview *preview_of(const Deletion *deletion)
{
    const Operation *operation = deletion->proposal->operation;
    DeletionPreview *preview = deletion_preview_new(operation_traits(operation)->forgets);
    FOR_EACH (const Selected, item, deletion->resolved->selection->selected)
        deletion_preview_add(preview, operation,
                             &(Task){.cause = (char *)account_skip_cause(item->account)},
                             item->instance);
    return preview;
}

DeletionPreview *deletion_service_preview(Call *call, const json_t *args, GError **error)
{
    g_auto(Deletion) deletion = {0};
    return propose(&deletion, call, args, error) ? preview_of(&deletion) : NULL;
}

static bool prepare_templates(Proposal *proposal, const ResolvedTargets *resolved, GError **error)
{
    FOR_EACH (const Selected, item, resolved->selection->selected) {
        const Stack *stack = &item->instance->stack;
        if (stack->resource_count > 0 && !account_skip_cause(item->account) &&
            !proposal_prepare(proposal, stack->state_inputs_id, error))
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

    if (!does->follows_org)
        proposal_put(proposal, "scope", json_incref(proposal->set->scope));
    proposal_write(proposal);
    FOR_EACH (const Selected, item, resolved->selection->selected) {
        g_autoptr(Inputs) inputs =
            selected_inputs(call, proposal->set, draft, item, item->instance->overrides);
        selected_add_task(proposal, item, selected_save_inputs(proposal, draft, item, inputs));
    }
    return proposal_commit(proposal, error);
}

json_t *deletion_service_start(Call *call, const json_t *args, GError **error)
{
    g_auto(Deletion) deletion = {0};
    g_autoptr(DeletionPreview) preview =
        propose(&deletion, call, args, error) ? preview_of(&deletion) : NULL;
    return preview && deletion_preview_check(preview, args, error)
               ? deletion_commit(deletion.proposal, deletion.resolved, error)
               : NULL;
}
