#include "service/sets/promotions.h"

#include "lifecycle/promotion.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/operations/operations.h"
#include "service/reports/set_counts.h"
#include "store/instances.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"

enum {
    NAMED_LAGGARDS = 10
};

json_t *promotion_service_promote(Call *call, const PromotionRequest *request, GError **error)
{
    g_autoptr(StackSet) named = call_find_set_to_change(call, &request->set, error);
    if (!named)
        return NULL;
    store_begin_write(call->store);
    g_autoptr(StackSet) set = sets_get(call->store, named->id);
    if (!set || !operation_check_idle(call, set, ERR_CONFLICT, error))
        return NULL;
    int revision = request->revision.given ? request->revision.value : set->latest_revision;
    audit_fields(call, json_pack("{si}", "promoted_revision", set->promoted_revision),
                 json_pack("{si}", "promoted_revision", revision));
    if (!promotion_by_hand(call_ledger(call), set, revision, error))
        return NULL;
    g_free(call->receipt.entry->note);
    call->receipt.entry->note = g_strdup_printf("promoted revision %d by hand", revision);
    g_autoptr(json_t) answer = json_pack("{si}", "promoted_revision", revision);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

bool set_can_promote(Call *call, const StackSet *set, GError **error)
{
    return call_check_may_change(call, set, error) &&
           confinement_check_whole_set(call, set, error) &&
           operation_check_idle(call, set, ERR_CONFLICT, error) &&
           promotion_check(call_ledger(call), set, set->latest_revision, error);
}

static void name_laggards(json_t *names, const SetCounts *counts, const CountedBlock *block)
{
    Store *store = counts->reader.call->store;
    OVERLOOK_DAMAGE(store);
    EACH_PLACE (place, block) {
        g_autoptr(Instance) instance =
            place->standing->lags && json_array_size(names) < NAMED_LAGGARDS
                ? instances_find_briefly(store, counts->reader.set->id,
                                         (Place){place->account->id, place->region})
                : NULL;
        if (instance)
            json_array_append_new(names,
                                  json_pack("{ss ss ss}", "stack_domain_id", instance->account_id,
                                            "account_name", instance->account_name, "region",
                                            instance->region));
    }
}

json_t *promotion_service_hold(Call *call, const StackSet *set)
{
    if (set->promoted_revision >= set->latest_revision)
        return NULL;
    g_autoptr(SetCounts) counts = set_counts_borrow(call, set);
    PromotionHold hold = {promotion_unpassed_wave(call_ledger(call), set, set->latest_revision),
                          counts->totals.laggards};
    g_autofree char *message = promotion_explain(set, &hold);
    bool may_list = call_check_action(call, "rf:stackSet:listInstances", NULL);
    json_t *instances = json_array();
    FOR_EACH (const CountedBlock, block, counts->blocks)
        if (may_list && block->totals.laggards && json_array_size(instances) < NAMED_LAGGARDS)
            name_laggards(instances, counts, block);
    return json_pack("{si ss si so}", "revision", set->latest_revision, "message", message,
                     "instance_count", hold.laggards, "instances", instances);
}
