#include "service/operations/redeployments.h"

#include "service/operations/resolved_targets.h"
#include "support/list.h"

bool redeployment_check_allowed(const Call *call, const char *task, GError **error)
{
    return (g_str_equal(task, "redeploy") ||
            call_check_action(call, "stackfan:drift:check", error)) &&
           (g_str_equal(task, "drift") || call_check_action(call, "rf:stackSet:deploy", error));
}

static json_t *start(Call *call, OperationKind kind, const char *task, const json_t *args,
                     GError **error)
{
    g_autoptr(StackSet) set = redeployment_check_allowed(call, task, error)
                                  ? call_find_set_to_change(call, args, error)
                                  : NULL;
    g_autoptr(Proposal) proposal =
        set ? proposal_new(call, set, (Intent){.kind = kind}, error) : NULL;
    g_autoptr(ResolvedTargets) resolved =
        proposal ? resolved_targets_find(call, set, ACTION_DEPLOY, args, error) : NULL;
    if (!resolved || !resolved_targets_propose(resolved, proposal, args, error))
        return NULL;
    FOR_EACH (const Selected, item, resolved->selection->selected)
        if (!proposal_prepare(proposal, item->instance->stack.good_inputs_id, error))
            return NULL;
    proposal_write(proposal);
    FOR_EACH (const Selected, item, resolved->selection->selected)
        selected_add_task(proposal, item, item->instance->stack.good_inputs_id);
    return proposal_commit(proposal, error);
}

json_t *redeployment_service_check_drift(Call *call, const json_t *args, GError **error)
{
    return json_flag(args, "repair") ? start(call, KIND_DRIFT_REPAIR, "repair", args, error)
                                     : start(call, KIND_DRIFT, "drift", args, error);
}

json_t *redeployment_service_start(Call *call, const json_t *args, GError **error)
{
    return start(call, KIND_REDEPLOY, "redeploy", args, error);
}
