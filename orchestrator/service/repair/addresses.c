#include "service/repair/addresses.h"

#include "engine/jobs.h"
#include "model/resource_address.h"
#include "store/instances.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "support/text.h"
#include "targeting/restrictions.h"
#include "template/declared_blocks.h"
#include "workers/plan/state_resources.h"

#include <string.h>

GPtrArray *addresses_secrets(Call *call, const Stack *stack)
{
    GPtrArray *secrets =
        jobs_secrets((StoreLedger *)call_ledger(call), stack->attempted_inputs_id, stack);
    g_ptr_array_extend_and_steal(secrets, stacks_hidden_texts(call->store, stack->id));
    return secrets;
}

json_t *addresses_in_state(Call *call, const Stack *stack)
{
    g_autofree char *text = stacks_state(call->store, stack->id);
    g_autoptr(json_t) state = text ? tfstate_decode(text, NULL) : NULL;
    g_autoptr(GPtrArray) secrets = addresses_secrets(call, stack);
    return state_addresses(state, secrets);
}

bool addresses_any_within(const json_t *addresses, const char *outer)
{
    JSON_EACH_FIELD (address, unused, addresses)
        if (resource_address_covers(outer, address))
            return true;
    return false;
}

/* `seen` holds the addresses of one state, of which a caller who may list them gets the nearest. */
static bool fail_unmatched(Call *call, const char *what, const char *address, const json_t *seen,
                           GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *within = NULL;
    JSON_EACH_FIELD (key, entry,
                     call_check_action(call, "stackfan:state:list", NULL) ? seen : NULL) {
        g_ptr_array_add(names, (char *)json_text(entry, "shown"));
        if (!within && resource_address_covers(address, key))
            within = json_text(entry, "shown");
    }
    g_autofree char *hint =
        within ? g_strdup_printf(" Did you mean '%s'?", within) : text_suggest(address, names);
    return fail(error, ERR_INVALID, "'%s' matches %s.%s 'stackfan state list' shows the addresses",
                address, what, hint);
}

/* Takes from `missing` the addresses that the state has. Each maps to whether it must be exact. */
static void strike_found(json_t *missing, const json_t *addresses)
{
    g_autoptr(json_t) all = json_copy(missing);
    JSON_EACH_FIELD (address, is_exact, all)
        if (json_is_true(is_exact) ? json_object_get(addresses, address) != NULL
                                   : addresses_any_within(addresses, address))
            json_object_del(missing, address);
}

static bool check_in_states(const Deployment *deployment, json_t *missing, GError **error)
{
    Call *call = deployment->proposal->call;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(json_t) seen = NULL;
    FOR_EACH (const Selected, item, deployment->resolved->selection->selected) {
        if (json_object_size(missing) == 0)
            break;
        g_autoptr(Instance) instance =
            instances_find_briefly(call->store, deployment->proposal->set->id, item->place);
        g_autoptr(json_t) addresses = instance ? addresses_in_state(call, &instance->stack) : NULL;
        strike_found(missing, addresses);
        if (!seen && json_object_size(addresses))
            seen = g_steal_pointer(&addresses);
    }
    JSON_EACH_FIELD (address, is_exact, missing)
        return fail_unmatched(call,
                              json_is_true(is_exact)
                                  ? "no single resource in the targets' states"
                                  : "nothing in the template, or in the targets' states",
                              address, seen, error);
    return true;
}

static bool check_may_narrow(const Proposal *proposal, bool replaces, GError **error)
{
    if (!call_executor(proposal->call, proposal->set)->runs_tofu)
        return fail(error, ERR_INVALID, "the %s executor takes neither --target nor --replace",
                    proposal->set->executor);
    if (operation_traits(proposal->operation)->creates)
        return fail(error, ERR_INVALID,
                    "--target and --replace are for instances that exist; create those first");
    return !replaces || !proposal->operation->skip_unchanged ||
           fail(error, ERR_INVALID, "--skip-unchanged would skip what --replace asks for; drop it");
}

static bool is_targeted(const json_t *target, const char *address)
{
    JSON_EACH (item, target)
        if (resource_address_covers(json_string_value(item), address))
            return true;
    return !target;
}

bool addresses_propose(const Deployment *deployment, const json_t *target, const json_t *replace,
                       GError **error)
{
    Proposal *proposal = deployment->proposal;
    if (!target && !replace)
        return true;
    if (!check_may_narrow(proposal, replace != NULL, error))
        return false;
    g_autoptr(json_t) missing = json_object();
    JSON_EACH (item, target) {
        if (!resource_address_check(json_string_value(item), error))
            return false;
        g_autofree char *block = resource_address_of_block(json_string_value(item));
        if (!template_declares_block(deployment->draft->template, block))
            json_object_set_new(missing, json_string_value(item), json_false());
    }
    JSON_EACH (item, replace) {
        const char *address = json_string_value(item);
        if (!resource_address_check(address, error))
            return false;
        if (g_regex_match_simple("^(module\\.[^.[]+(\\[.*\\])?\\.)*data\\.", address, 0, 0))
            return fail(error, ERR_INVALID, "'%s' is a data source, which cannot be replaced",
                        address);
        if (!is_targeted(target, address))
            return fail(error, ERR_INVALID, "no --target covers '%s', so it would not be replaced",
                        address);
        json_object_set_new(missing, address, json_true());
    }
    proposal_use_addresses(proposal, target, replace);
    return check_in_states(deployment, missing, error);
}

/* Only its first part is checked: a scanner's tag is not in the state until it has been seen. */
static bool has_attribute(const json_t *addresses, const char *outer, const char *attribute)
{
    g_autofree char *name = g_strndup(attribute, strcspn(attribute, ".["));
    JSON_EACH_FIELD (address, entry, addresses)
        if (resource_address_covers(outer, address) &&
            json_object_get(json_field(entry, "attributes"), name))
            return true;
    return false;
}

bool addresses_check_known_drift(Call *call, const StackSet *set, const Restriction *rule,
                                 GError **error)
{
    const char *address = json_text(rule->definition, "address");
    const char *attribute = json_text(rule->definition, "attribute");
    /* Its states list no attributes. */
    if (call_executor(call, set)->keeps_state_elsewhere)
        return true;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Targets) targets =
        targets_from_json(json_field(rule->definition, "deployment_targets"));
    g_autoptr(json_t) seen = NULL;
    bool has_resource = false;
    EACH_RECORD (const Instance, instance, call_ledger(call), instances, set->id) {
        if (!restriction_targets_select(targets, call->org, PLACE_OF(instance)))
            continue;
        g_autoptr(json_t) addresses = addresses_in_state(call, &instance->stack);
        has_resource |= addresses_any_within(addresses, address);
        if (attribute ? has_attribute(addresses, address, attribute) : has_resource)
            return true;
        if (!seen && json_object_size(addresses))
            seen = g_steal_pointer(&addresses);
    }
    return has_resource
               ? fail(error, ERR_INVALID,
                      "%s has no attribute '%s'; 'stackfan drift %s --diff' names those that drift",
                      address, attribute, set->name)
               : fail_unmatched(call, "nothing in the instances' states", address, seen, error);
}
