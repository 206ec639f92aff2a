#include "service/operations/preview_standing.h"

#include "lifecycle/acceptance.h"
#include "lifecycle/approval.h"
#include "store/operations.h"
#include "store/plans.h"

char *operation_lapse(Call *call, const StackSet *set, const Operation *operation)
{
    if (operation->phase == PHASE_AWAITING_APPROVAL && !operation->accepted)
        return acceptance_lapse(call_ledger(call), set, operation);
    if (!preview_is_open(operation))
        return NULL;
    if (preview_has_expired(operation, now_ms(), call->home->config->retention.plans))
        return g_strdup("its plans have expired");
    if (operation->base_revision != set->latest_revision)
        return g_strdup_printf("the set has gone from revision %d to %d", operation->base_revision,
                               set->latest_revision);
    g_autofree char *later = operations_overtaker(call->store, operation);
    return later ? g_strdup_printf("operation %.8s has overtaken its plans", later) : NULL;
}

bool preview_awaits_approval(Call *call, const StackSet *set, const Operation *preview)
{
    if (!preview_is_open(preview))
        return false;
    g_autofree char *lapse = operation_lapse(call, set, preview);
    return !lapse && plans_count(call->store, preview->id).changing > 0;
}
