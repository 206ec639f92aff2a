#include "service/stacks/stacks.h"

#include "accounts/huawei/agencies.h"
#include "model/names.h"
#include "model/settings.h"
#include "service/access/audit_changes.h"
#include "service/operations/deletions.h"
#include "service/operations/deployments.h"
#include "service/operations/full_disk_stop.h"
#include "service/operations/operations.h"
#include "service/stacks/found_stack.h"
#include "service/stacks/projects.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/sets.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

#define PROTECTION "enable_deletion_protection"

static json_t *own_place(const Call *call)
{
    return json_pack("{s[s] s[s]}", "regions", call->region, "domain_ids", call->caller.account_id);
}

/* A job has one set of keys: those of Huawei's provider, or else of the first that is named. */
static bool apply_agencies(const Call *call, StackSet *set, const json_t *agencies, GError **error)
{
    g_autoptr(json_t) by_provider = json_group_by(agencies, "provider_name");
    JSON_EACH_FIELD (name, uses, by_provider)
        if (json_array_size(uses) > 1)
            return fail(error, ERR_DUPLICATE_PROVIDER, "agencies names the provider '%s' twice",
                        name);
    json_object_clear(set->agencies);
    json_put_text(set->agencies, "administration_account_id", call->org->management_id);
    JSON_EACH (agency, agencies) {
        const char *urn = json_text(agency, "agency_urn");
        if (!urn == !json_text(agency, "agency_name"))
            return fail(error, ERR_INVALID,
                        "agencies[%zu] needs exactly one of agency_name and agency_urn",
                        agency_index);
        const char *name =
            agency_name_in(json_text_or(agency, "agency_name", urn), set->owner_id, NULL);
        if (!name)
            return fail(error, ERR_INVALID,
                        "agencies[%zu] must be in the stack's own account, as iam::%s:agency:NAME",
                        agency_index, set->owner_id);
        if (agency_index == 0 || g_str_equal(json_text(agency, "provider_name"), "huaweicloud"))
            json_put_text(set->agencies, "managed_agency_name", name);
    }
    json_object_set(set->policy, "agencies", (json_t *)agencies);
    return true;
}

/* Changes only the settings that the request holds. */
static bool apply_settings(const Call *call, StackSet *set, const StackRequest *request,
                           GError **error)
{
    string_replace(&set->description, text_or(request->description, set->description));
    if (request->deletion_protection.given)
        json_object_set_new(set->policy, PROTECTION,
                            json_boolean(request->deletion_protection.value));
    if (request->auto_rollback.given)
        set->auto_rollback = request->auto_rollback.value;
    const json_t *agencies = request->agencies;
    return (set->id && !agencies) || apply_agencies(call, set, agencies, error);
}

json_t *stack_service_start(Call *call, const StackSet *set, Intent intent,
                            const TemplateRequest *template, const char *plan_name,
                            const char *plan_description, GError **error)
{
    g_autoptr(json_t) targets = own_place(call);
    DeploymentRequest request = {.targets.deployment_targets = targets,
                                 .changes = template->changes,
                                 .plan_name = plan_name,
                                 .plan_description = plan_description};
    if (template->is_rfs && !rfs_read_revision(call, &template->rfs, &request.changes, error))
        return NULL;
    return deployment_start(call, set, intent, &request, error);
}

static bool has_inputs(const TemplateRequest *template)
{
    const RfsInputs *rfs = &template->rfs;
    return draft_is_given_template(&template->changes) || template->changes.vars_patch ||
           template->changes.engine || rfs->template_body || rfs->template_uri ||
           rfs->variables.body || rfs->variables.uri ||
           json_array_size(rfs->variables.structure) > 0;
}

static json_t *create_empty(Call *call, StackSet *set, GError **error)
{
    const Account *account = org_account(call->org, set->owner_id);
    g_autofree char *units = units_join(account->unit->chain);
    g_autoptr(json_t) overrides = json_object();
    store_begin_write(call->store);
    sets_insert(call->store, set);
    instances_add(
        call->store, set->id,
        &(InstanceSpec){project_place(call), account->name, units, .overrides = overrides}, 0);
    g_autoptr(json_t) answer = json_pack("{ss}", "stack_id", set->uuid);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

json_t *stack_service_create(Call *call, const StackRequest *request, GError **error)
{

    const char *name = request->stack.name;
    g_autoptr(StackSet) set = g_new(StackSet, 1);
    *set =
        (StackSet){.uuid = g_uuid_string_random(),
                   .owner_id = g_strdup(call->caller.account_id),
                   .member_owned = !g_str_equal(call->caller.account_id, call->org->management_id),
                   .name = g_strdup(name),
                   .kind = SET_OF_ONE_STACK,
                   .stack_region = g_strdup(call->region),
                   .permission_model = SELF_MANAGED,
                   .agencies = json_object(),
                   .executor = g_strdup(setting_text(NULL, "executor")),
                   .preferences = json_object(),
                   .policy = json_object()};
    if (!call_check_may_own(call, error) || !name_check(name, "stack", error) ||
        !apply_settings(call, set, request, error))
        return NULL;
    /* A project's creations take turns, so that no two can pass its quota together. */
    g_autofree char *lock_key = g_strconcat(call->region, "/", NULL);
    if (!call_lock_set(call, lock_key, error))
        return NULL;
    g_autoptr(StackSet) twin = sets_find_for_stack(call->store, project_place(call), name);
    if (twin)
        return fail_null(
            error, ERR_NAME_TAKEN,
            "a stack named '%s' already exists in %s; 'stackfan stack deploy' changes it", name,
            call->region);
    if (sets_count_stacks(call->store, project_place(call)) >= MAX_STACKS)
        return fail_null(error, ERR_QUOTA,
                         "the project has its limit of %d stacks; delete one first", MAX_STACKS);
    audit_fields(call, NULL, audit_settings_of(set));
    return has_inputs(&request->template)
               ? stack_service_start(call, set, (Intent){KIND_CREATE, .unsaved = set},
                                     &request->template, NULL, NULL, error)
               : create_empty(call, set, error);
}

json_t *stack_service_update(Call *call, const StackRequest *request, GError **error)
{

    g_auto(FoundStack) stack = {0};
    if (!stack_find_to_change(call, &request->stack, &stack, error) ||
        !found_stack_check_idle(call, &stack, ERR_BUSY, error))
        return NULL;
    if (!request->description && !request->deletion_protection.given &&
        !request->auto_rollback.given && !request->agencies)
        return fail_null(error, ERR_NO_CHANGE,
                         "nothing to update; 'stackfan stack update --help' lists the settings");
    if (request->auto_rollback.value && !stack.set->auto_rollback &&
        stack_status_is_failure(stack.status))
        return fail_null(
            error, ERR_ENABLE_ROLLBACK,
            "auto rollback cannot be turned on while the stack is %s; deploy it successfully first",
            STACK_STATUS_NAMES[stack.status]);
    g_autoptr(json_t) before = audit_settings_of(stack.set);
    if (!apply_settings(call, stack.set, request, error))
        return NULL;
    audit_fields(call, g_steal_pointer(&before), audit_settings_of(stack.set));
    store_begin_write(call->store);
    sets_update(call->store, stack.set);
    return call_commit(call, NULL, error) ? json_object() : NULL;
}

json_t *stack_service_deploy(Call *call, const StackRequest *request, GError **error)
{
    g_auto(FoundStack) stack = {0};
    return stack_find_to_change(call, &request->stack, &stack, error) &&
                   found_stack_check_idle(call, &stack, ERR_BUSY, error)
               ? stack_service_start(call, stack.set, (Intent){.kind = KIND_DEPLOY},
                                     &request->template, NULL, NULL, error)
               : NULL;
}

static bool find_to_continue(Call *call, const StackRef *ref, StackStatus needed, FoundStack *stack,
                             GError **error)
{
    return stack_find_to_change(call, ref, stack, error) &&
           (stack->status == needed ||
            fail(error, ERR_CANNOT_CONTINUE,
                 "the stack '%s' is %s, and this continues only one that is %s", stack->set->name,
                 STACK_STATUS_NAMES[stack->status], STACK_STATUS_NAMES[needed]));
}

json_t *stack_service_continue(Call *call, const StackRef *ref, GError **error)
{
    g_auto(FoundStack) stack = {0};
    return find_to_continue(call, ref, STACK_DEPLOYMENT_FAILED, &stack, error)
               ? deployment_start(call, stack.set, (Intent){.kind = KIND_DEPLOY},
                                  &(DeploymentRequest){0}, error)
               : NULL;
}

/* Makes the stack the target of the proposal, which may be NULL. */
static ResolvedTargets *target_the_stack(Proposal *proposal, GError **error)
{
    g_autoptr(json_t) targets = proposal ? own_place(proposal->call) : NULL;
    g_autoptr(ResolvedTargets) resolved =
        proposal ? resolved_targets_find(
                       proposal->call, proposal->set, operation_action(proposal->operation),
                       &(TargetOptions){.deployment_targets = targets}, DETAIL_WHOLE, error)
                 : NULL;
    return resolved && resolved_targets_propose(resolved, proposal, NULL, error)
               ? g_steal_pointer(&resolved)
               : NULL;
}

json_t *stack_service_continue_rollback(Call *call, const StackRef *ref, GError **error)
{
    g_auto(FoundStack) stack = {0};
    if (!find_to_continue(call, ref, STACK_ROLLBACK_FAILED, &stack, error))
        return NULL;
    g_autoptr(Proposal) proposal =
        proposal_new(call, stack.set, (Intent){.kind = KIND_UNDO}, error);
    g_autoptr(ResolvedTargets) resolved = target_the_stack(proposal, error);
    if (!resolved)
        return NULL;
    proposal_write(proposal);
    FOR_EACH (const Selected, item, resolved->selection->selected)
        selected_add_task(proposal, item, stack.task->inputs_id);
    return proposal_commit(proposal, error);
}

static json_t *delete_empty(Call *call, const FoundStack *stack, GError **error)
{
    store_begin_write(call->store);
    instances_remove(call->store, stack->set->id, stack->instance, false);
    sets_delete(call->store, stack->set->id);
    return call_commit(call, NULL, error) ? json_object() : NULL;
}

json_t *stack_service_delete(Call *call, const StackDeletionRequest *request, GError **error)
{
    g_auto(FoundStack) stack = {0};
    if (!stack_find_to_change(call, &request->stack, &stack, error) ||
        !found_stack_check_idle(call, &stack, ERR_DELETE_STACK, error))
        return NULL;
    const char *name = stack.set->name;
    if (json_flag(stack.set->policy, PROTECTION))
        return fail_null(error, ERR_DELETE_STACK,
                         "the stack '%s' has deletion protection; 'stackfan stack update %s "
                         "--no-protection' lifts it",
                         name, name);
    g_autoptr(GPtrArray) planning =
        operations_unfinished(call->store, stack.set->id, (ListFilter){0});
    if (planning->len > 0)
        return fail_null(error, ERR_DELETE_STACK,
                         "an execution plan of the stack '%s' is being made; 'stackfan stack wait "
                         "%s' sees that to its end",
                         name, name);
    audit_fields(call, audit_settings_of(stack.set), NULL);
    if (!stack.set->latest_revision)
        return delete_empty(call, &stack, error);
    g_autoptr(Proposal) proposal =
        proposal_new(call, stack.set, deletion_intent(request->retain_all_resources), error);
    g_autoptr(ResolvedTargets) resolved = target_the_stack(proposal, error);
    return resolved ? deletion_commit(proposal, resolved, error) : NULL;
}

static json_t *steer(Call *call, const StackRef *ref, bool stops, GError **error)
{
    g_auto(FoundStack) stack = {0};
    if (!stack_find_to_change(call, ref, &stack, error))
        return NULL;
    g_autoptr(GPtrArray) unfinished =
        operations_unfinished(call->store, stack.set->id, (ListFilter){0});
    FOR_EACH (const Operation, operation, unfinished)
        if (!stops && ((operation_traits(operation)->removes &&
                        !call_check_action(call, "rf:stack:deleteStack", error)) ||
                       !operation_check_reach(call, stack.set, operation, error)))
            return NULL;
    AuditEntry *entry = call->receipt.entry;
    bool is_recorded = false;
    FOR_EACH (const Operation, operation, unfinished) {
        LifecycleEvent event = {stops ? LIFECYCLE_STOP : LIFECYCLE_RESUME, .interrupts = true};
        /* A repeat of the request gets the stored answer only once all operations have been told.
         */
        bool is_last = operation_index + 1 == unfinished->len;
        Receipt receipt = {entry, is_last ? call->receipt.repeat_hash : NULL, NULL};
        string_replace(&entry->operation, operation->uuid);
        g_autoptr(GError) problem = NULL;
        is_recorded |= operation_command(call, operation, event, &receipt, &problem);
        /* A conflict means that it has ended meanwhile. */
        if (problem && error_kind(problem) != ERR_CONFLICT) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
    }
    if (is_recorded)
        return json_object();
    string_replace(&entry->note, "nothing was running");
    store_begin_write(call->store);
    return call_commit(call, NULL, error) ? json_object() : NULL;
}

json_t *stack_service_resume(Call *call, const StackRef *ref, GError **error)
{
    return steer(call, ref, false, error);
}

json_t *stack_service_stop(Call *call, const StackRef *ref, GError **error)
{
    G_GNUC_UNUSED g_autoptr(StopRoom) room = stop_room_for_stack(call, ref);
    return steer(call, ref, true, error);
}
