#include "service/sets/guards.h"

#include "model/settings.h"
#include "service/access/audit_changes.h"
#include "service/operations/operations.h"
#include "service/operations/proposal.h"
#include "service/sets/home_regions.h"
#include "service/sets/policy.h"
#include "service/views/differences.h"
#include "store/operations.h"
#include "support/list.h"

static bool apply_guards(Call *call, StackSet *set, const json_t *guards, GError **error)
{
    g_autoptr(json_t) earlier = json_deep_copy(set->policy);
    const json_t *auto_deploy = json_field(guards, "auto_deploy");
    settings_apply(set, guards);
    return set_policy_apply(call, set, json_field(guards, "waves"), auto_deploy, error) &&
           home_region_check_settings(set, error) &&
           set_policy_authorize(call, set, earlier, auto_deploy != NULL, error);
}

static json_t *propose(Call *call, const StackSet *set, const json_t *differences, GError **error)
{
    g_autoptr(Proposal) proposal = proposal_new(call, set, (Intent){.kind = KIND_LOOSEN}, error);
    g_autoptr(json_t) nowhere = json_pack("{s[]}", "regions");
    if (!proposal || !proposal_set_targets(proposal, nowhere, NULL, NULL, error))
        return NULL;
    proposal_put(proposal, "policy", json_incref(set->policy));
    proposal_put(proposal, "auto_deployer", json_incref(set->auto_deployer));
    JSON_EACH (difference, differences) {
        g_autofree char *text = difference_whole_text(difference);
        proposal_notice(proposal, "%s", text);
    }
    proposal_write(proposal);
    return proposal_commit(proposal, error);
}

/* Returns the operation that already asks for the set's new policy, or NULL. */
static Operation *find_twin(Call *call, const StackSet *set)
{
    g_autoptr(GPtrArray) unfinished = operations_unfinished(call->store, set->id, ONLY_ROLLOUTS);
    FOR_EACH (const Operation, other, unfinished)
        if (other->kind == KIND_LOOSEN && !phase_is_ending(other->phase) &&
            json_equal(json_field(other->proposal, "policy"), set->policy))
            return g_ptr_array_steal_index(unfinished, other_index);
    return NULL;
}

static json_t *answer_with(Call *call, const Operation *operation, GError **error)
{
    g_autoptr(json_t) answer = operation_answer(operation);
    string_replace(&call->receipt.entry->operation, operation->uuid);
    store_begin_write(call->store);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

json_t *guards_service_change(Call *call, const GuardsRequest *request, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->set, error);
    if (!set)
        return NULL;
    g_autoptr(json_t) before = json_deep_copy(call_keep(call, settings_with_defaults(set)));
    if (!apply_guards(call, set, request->guards, error))
        return NULL;
    g_autoptr(Operation) twin = find_twin(call, set);
    if (twin)
        return answer_with(call, twin, error);
    if (!operation_check_idle(call, set, ERR_BUSY, error))
        return NULL;
    g_autoptr(json_t) after = settings_with_defaults(set);
    g_autoptr(json_t) differences = differences_of_fields(before, after);
    if (json_array_size(differences) == 0)
        return fail_null(error, ERR_NO_CHANGE, "the set '%s' has those guards already", set->name);
    audit_fields(call, json_incref(before), json_incref(after));
    return propose(call, set, differences, error);
}
