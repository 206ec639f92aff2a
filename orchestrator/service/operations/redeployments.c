#include "service/operations/redeployments.h"

#include "service/access/permissions.h"
#include "service/operations/resolved_targets.h"
#include "support/list.h"

static json_t *start(Call *call, OperationKind kind, const char *task,
                     const RedeploymentRequest *request, GError **error)
{
    g_autoptr(StackSet) set = redeployment_check_allowed(call, task, error)
                                  ? call_find_set_to_change(call, &request->set, error)
                                  : NULL;
    g_autoptr(Proposal) proposal =
        set ? proposal_new(call, set, (Intent){.kind = kind}, error) : NULL;
    g_autoptr(ResolvedTargets) resolved =
        proposal ? resolved_targets_find(call, set, ACTION_DEPLOY, &request->targets, DETAIL_SHARED,
                                         error)
                 : NULL;
    if (!resolved || !resolved_targets_propose(resolved, proposal, request->preferences, error))
        return NULL;
    FOR_EACH (const Selected, item, resolved->selection->selected)
        if (!proposal_prepare(proposal, item->good_inputs_id, error))
            return NULL;
    proposal_write(proposal);
    FOR_EACH (const Selected, item, resolved->selection->selected)
        selected_add_task(proposal, item, item->good_inputs_id);
    return proposal_commit(proposal, error);
}

json_t *redeployment_service_check_drift(Call *call, const RedeploymentRequest *request,
                                         GError **error)
{
    return request->repair ? start(call, KIND_DRIFT_REPAIR, "repair", request, error)
                           : start(call, KIND_DRIFT, "drift", request, error);
}

json_t *redeployment_service_start(Call *call, const RedeploymentRequest *request, GError **error)
{
    return start(call, KIND_REDEPLOY, "redeploy", request, error);
}

static bool can_start(Call *call, const StackSet *set, OperationKind kind, const char *task,
                      GError **error)
{
    g_autoptr(Proposal) proposal = call_check_may_change(call, set, error)
                                       ? proposal_new(call, set, (Intent){.kind = kind}, error)
                                       : NULL;
    return proposal && redeployment_check_allowed(call, task, error);
}

bool set_can_check_drift(Call *call, const StackSet *set, GError **error)
{
    return can_start(call, set, KIND_DRIFT, "drift", error);
}

bool set_can_repair(Call *call, const StackSet *set, GError **error)
{
    return can_start(call, set, KIND_DRIFT_REPAIR, "repair", error);
}
