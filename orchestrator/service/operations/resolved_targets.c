#include "service/operations/resolved_targets.h"

#include "engine/inputs.h"
#include "lifecycle/ledger.h"
#include "service/access/confinement.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "store/tasks.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/reconciliation.h"
#include "targeting/rules.h"
#include "targeting/skips.h"
#include "template/variables.h"

static bool has_instance_in(const Call *call, const StackSet *set, const char *account_id)
{
    g_autoptr(GPtrArray) ids = strings_new();
    strings_add(ids, account_id);
    g_autoptr(GPtrArray) instances = instances_in_accounts(call->store, set->id, ids);
    return instances->len > 0;
}

/* Before the targets are resolved, so that no message tells a member which accounts exist. An
   instance can be forgotten though its account is out of reach. */
static bool check_named_accounts(const Call *call, const StackSet *set, const json_t *targets,
                                 bool forgets, GError **error)
{
    JSON_EACH (id, json_field(targets, "domain_ids"))
        if (!call_check_reach(call, set, json_string_value(id), NULL) &&
            !(forgets && has_instance_in(call, set, json_string_value(id))))
            return call_check_reach(call, set, json_string_value(id), error);
    return true;
}

static bool add_part(ResolvedTargets *resolved, Call *call, const StackSet *set, Action action,
                     const json_t *targets, bool forgets, InstanceSource *source, GError **error)
{
    Fleet fleet = {call->org, set->permission_model, resolved->scope, .source = source};
    Selection *part = confinement_check_targets(call, set->name, targets, error) &&
                              check_named_accounts(call, set, targets, forgets, error)
                          ? selection_resolve(&fleet, action, targets, error)
                          : NULL;
    if (part && confinement_narrow(call, set, part->selected))
        strings_add(part->notices, "It leaves out the instances outside its requester's OUs.");
    if (part)
        g_ptr_array_add(resolved->parts, part);
    return part != NULL;
}

static Selection *unite(const GPtrArray *parts, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    FOR_EACH (const Selection, part, parts)
        FOR_EACH (Selected, item, part->selected)
            if (g_hash_table_add(seen,
                                 g_strjoin("/", item->place.region, item->place.account_id, NULL)))
                g_ptr_array_add(items, item);
    if (items->len > MAX_OPERATION_INSTANCES)
        return fail_null(error, ERR_INVALID,
                         "the targets hold more than the limit of %d instances in one operation; "
                         "take them in parts",
                         MAX_OPERATION_INSTANCES);
    Selection *whole = selection_of(items);
    FOR_EACH (const Selection, part, parts)
        g_ptr_array_extend_and_steal(whole->notices, strings_copy(part->notices));
    return whole;
}

ResolvedTargets *resolved_targets_find(Call *call, const StackSet *set, Action action,
                                       const TargetOptions *options, InstanceDetail detail,
                                       GError **error)
{
    g_autoptr(ResolvedTargets) resolved = resolved_targets_of(set, list_new(instance_free));
    g_autoptr(InstanceSource) source =
        stored_instances_new(call->store, set->id, detail, resolved->instances);
    bool forgets = options->retain_all_resources;
    resolved->accounts_uri = json_text(options->deployment_targets, "domain_ids_uri");
    if (!add_part(resolved, call, set, action, options->deployment_targets, forgets, source, error))
        return NULL;
    JSON_EACH (targets,
               action == ACTION_CREATE || action == ACTION_DELETE ? options->more_targets : NULL)
        if (!add_part(resolved, call, set, action, targets, forgets, source, error))
            return NULL;
    resolved->selection = resolved->parts->len == 1 ? g_ptr_array_steal_index(resolved->parts, 0)
                                                    : unite(resolved->parts, error);
    return resolved->selection ? g_steal_pointer(&resolved) : NULL;
}

ResolvedTargets *resolved_targets_unselected(Call *call, const StackSet *set)
{
    return resolved_targets_of(set, instances_all(call->store, set->id));
}

ResolvedTargets *resolved_targets_of(const StackSet *set, GPtrArray *instances)
{
    ResolvedTargets resolved = {scope_from_json(set->scope), instances,
                                .parts = list_new(selection_free)};
    return g_memdup2(&resolved, sizeof resolved);
}

Fleet resolved_targets_fleet(const ResolvedTargets *resolved, const Call *call, const StackSet *set)
{
    return (Fleet){call->org, set->permission_model, resolved->scope,
                   .instances = resolved->instances};
}

void resolved_targets_free(ResolvedTargets *resolved)
{
    g_clear_pointer(&resolved->selection, selection_free);
    g_ptr_array_unref(resolved->parts);
    g_ptr_array_unref(resolved->instances);
    scope_free(resolved->scope);
    g_free(resolved);
}

bool resolved_targets_propose(const ResolvedTargets *resolved, Proposal *proposal,
                              const json_t *preferences, GError **error)
{
    g_autoptr(json_t) targets = targets_to_json(resolved->selection->targets);
    json_put_text(targets, "domain_ids_uri", resolved->accounts_uri);
    if (!proposal_set_targets(proposal, targets, proposal->set->preferences, preferences, error))
        return false;
    FOR_EACH (const Selected, item, resolved->selection->selected)
        if (!proposal_add_task(proposal, item->place, error))
            return false;
    FOR_EACH (const char, notice, resolved->selection->notices)
        proposal_notice(proposal, "%s", notice);
    json_t *several = resolved->parts->len ? json_array() : NULL;
    FOR_EACH (const Selection, part, resolved->parts)
        json_array_append_new(several, targets_to_json(part->targets));
    proposal_put(proposal, "targets", several);
    return true;
}

Inputs *selected_inputs(const Call *call, const StackSet *set, const Draft *draft,
                        const Selected *item, json_t *overrides)
{
    if (!item->account || (item->instance && item->instance->damage))
        return NULL;
    InputsBasis basis = {call->home->vault, set, draft->revision, draft->template};
    Inputs *inputs = inputs_compose(basis, item->account, item->place.region, overrides);
    g_clear_pointer(&inputs->builtins, json_decref);
    return inputs;
}

const Instance *selected_own_instance(const Proposal *proposal, const Selected *item,
                                      Instance **read)
{
    bool is_shared = item->instance->id == 0;
    if (is_shared)
        *read = instances_find_briefly(proposal->call->store, proposal->set->id, item->place);
    return is_shared ? *read : item->instance;
}

const char *selected_account_name(const Selected *item)
{
    return item->account ? item->account->name : item->instance->account_name;
}

char *selected_units(const Selected *item)
{
    return item->chain ? units_join(item->chain) : g_strdup(item->instance->units);
}

json_t *selected_kept_overrides(const Call *call, const StackSet *set, const Selected *item)
{
    g_autoptr(Instance) earlier = instances_find_left_behind(call->store, set->id, item->place);
    g_autoptr(Inputs) inputs =
        earlier ? inputs_get(call->store, earlier->stack.good_inputs_id) : NULL;
    return inputs ? json_incref(inputs->overrides) : NULL;
}

Id selected_save_inputs(const Proposal *proposal, const Draft *draft, const Selected *item,
                        const Inputs *inputs)
{
    if (!inputs)
        return 0;
    g_autoptr(json_t) builtins =
        inputs_builtins(proposal->set, draft->template, item->account, item->place.region);
    Inputs whole = *inputs;
    whole.revision_id = draft->revision->id;
    whole.builtins = builtins;
    return inputs_intern(proposal->call->store, &whole);
}

void selected_add_task(Proposal *proposal, const Selected *item, Id inputs_id)
{
    g_autofree char *units = selected_units(item);
    g_autofree char *placement = placement_of(item->account);
    Ledger *ledger = call_ledger(proposal->call);
    /* A creation is about to bring its targets into the scope. */
    unsigned coverage = operation_traits(proposal->operation)->creates
                            ? COVERED_BY_SCOPE | COVERED_BY_TARGETS
                            : ledger->coverage(ledger, proposal->operation, item->place);
    Task task = {
        .operation_id = proposal->operation->id,
        .account_id = (char *)item->place.account_id,
        .region = (char *)item->place.region,
        .account_name = (char *)selected_account_name(item),
        .units = units,
        .inputs_id = inputs_id,
        .as_of = proposal->operation->id,
        .inactivity = (char *)account_skip_cause(item->account),
        .placement = placement,
        .coverage = coverage,
    };
    proposal_write_task(proposal, &task);
}

void selected_note_adopted(Proposal *proposal, const GPtrArray *selected)
{
    int count = 0;
    FOR_EACH (const Selected, item, selected)
        count += item->instance && item->instance->stack.adopted;
    if (count)
        proposal_notice(
            proposal,
            "This deploys to %d pushed state%s that no preview has found without changes.", count,
            text_plural(count));
}
