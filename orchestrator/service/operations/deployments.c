#include "service/operations/deployments.h"

#include "lifecycle/approval.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/operations/missing_regions.h"
#include "service/operations/place_overrides.h"
#include "service/operations/version_notices.h"
#include "service/repair/addresses.h"
#include "service/sets/home_regions.h"
#include "service/sets/provider_checks.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/revisions.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/clock.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/reconciliation.h"
#include "targeting/skips.h"
#include "template/sent_texts.h"

static void note_revisions(const Deployment *deployment)
{
    Proposal *proposal = deployment->proposal;
    const StackSet *set = proposal->set;
    int number = deployment->draft->revision->number;
    int behind = 0;
    int fresh = 0;
    FOR_EACH (const Selected, item, deployment->resolved->selection->selected) {
        int revision = item->instance ? item->instance->stack.good_revision : 0;
        behind +=
            revision && revision != set->latest_revision && !account_skip_cause(item->account);
        fresh += !item->instance;
    }
    if (draft_is_new(deployment->draft))
        proposal_notice(proposal, "This makes revision %d of the set.", number);
    const char *engine = deployment->draft->revision->engine;
    if (set->kind != SET_OF_ONE_STACK && !deployment->revises &&
        g_strcmp0(engine, set_engine(set)) != 0)
        proposal_notice(proposal,
                        "Revision %d runs on the engine '%s'. 'stackfan deploy %s' brings in '%s'.",
                        number, text_or(engine, DEFAULT_ENGINE), set->name,
                        text_or(set_engine(set), DEFAULT_ENGINE));
    if (behind && !proposal->operation->partial)
        proposal_notice(proposal,
                        "This also moves %d instance%s from an older revision to revision %d.",
                        behind, text_plural(behind), number);
    if (fresh && set->promoted_revision != set->latest_revision &&
        instances_count_up_to(proposal->call->store, set->id, 1))
        proposal_notice(
            proposal,
            "New instances get revision %d, which has not yet succeeded on the whole set.", number);
}

static void note_retained(const Deployment *deployment)
{
    Proposal *proposal = deployment->proposal;
    int count = 0;
    int returning = 0;
    Store *store = proposal->call->store;
    FOR_EACH (const Selected, item, deployment->resolved->selection->selected) {
        if (item->instance ||
            !stacks_find_retained(store, proposal->set->owner_id, proposal->set->name,
                                  call_is_delegated(proposal->call), item->place))
            continue;
        g_autoptr(Instance) earlier =
            instances_find_left_behind(store, proposal->set->id, item->place);
        *(earlier ? &returning : &count) += 1;
    }
    if (returning)
        proposal_notice(
            proposal,
            "%d new instance%s back the state that was retained when the account or region left "
            "the scope.",
            returning, returning == 1 ? " gets" : "s get");
    if (count)
        proposal_notice(
            proposal,
            "%d new instance%s from nothing where an earlier one's resources were retained; "
            "'state pull --retained' prints that state.",
            count, count == 1 ? " starts" : "s start");
}

static void audit_deployment(const Deployment *deployment)
{
    const Proposal *proposal = deployment->proposal;
    const Template *template = deployment->draft->template;
    /* The old template may be the only one that calls an old value a secret. */
    g_autoptr(Draft) latest =
        deployment->overrides ? draft_latest_if_sound(proposal->call, proposal->set) : NULL;
    OverrideChanges overrides = {.old_template = latest ? latest->template : template,
                                 .new_template = template};
    FOR_EACH (const Planned, planned, deployment->planned) {
        const Instance *instance = planned->item->instance;
        override_changes_add(&overrides, planned->item->place,
                             instance ? instance->overrides : NULL, planned->overrides);
    }
    audit_revision(proposal->call, proposal->set, deployment->draft);
    audit_overrides(proposal->call, &overrides);
}

json_t *deployment_commit(const Deployment *deployment, GError **error)
{
    Proposal *proposal = deployment->proposal;
    Store *store = proposal->call->store;
    Draft *draft = deployment->draft;
    bool previews = operation_only_reads(proposal->operation);
    if (previews && draft_is_new(draft))
        draft->revision->number = revisions_next_number(store, proposal->set->id, true);
    proposal->operation->revision = draft->revision->number;
    if (!previews && draft_is_new(draft))
        proposal->operation->proposed_revision = draft->revision->number;
    if (!deployment->revises)
        proposal_put(proposal, "override_texts",
                     json_incref(json_field(deployment->patch, "texts")));
    proposal_depend(proposal, draft->revision);
    if (!previews) {
        note_revisions(deployment);
        selected_note_adopted(proposal, deployment->resolved->selection->selected);
        audit_deployment(deployment);
    }
    /* What a review's new set would inherit is known only once that is stored. */
    if (!(proposal->unsaved && operation_plans_for_review(proposal->operation)))
        note_retained(deployment);
    version_notices_add(proposal, draft, deployment->resolved->selection->selected);
    g_autofree char *ignored = sent_texts_warning(draft->revision->variable_texts);
    if (ignored && deployment->revises)
        proposal_notice(proposal, "%s", ignored);
    g_autofree char *doubt = provider_warning(proposal->call, draft->template);
    if (doubt)
        proposal_notice(proposal, "%s", doubt);
    proposal_write(proposal);
    draft_save(proposal->call, proposal->set, draft, proposal->operation->provenance);
    FOR_EACH (const Planned, planned, deployment->planned) {
        g_autoptr(Inputs) inputs = deployment_inputs(deployment, planned);
        selected_add_task(proposal, planned->item,
                          selected_save_inputs(proposal, draft, planned->item, inputs));
    }
    if (deployment->preview)
        preview_note_approval(call_ledger(proposal->call), deployment->preview, proposal->operation,
                              call_reason(proposal->call), now_ms());
    return proposal_commit(proposal, error);
}

static bool check_regions(const Deployment *deployment, GError **error)
{
    FOR_EACH (const Selected, item, deployment->resolved->selection->selected)
        if (!provider_check_region(deployment->proposal->call, deployment->draft->template,
                                   item->place.region, error))
            return false;
    return true;
}

static bool read_overrides(Deployment *deployment, const json_t *list, GError **error)
{
    const Proposal *proposal = deployment->proposal;
    if (!list)
        return true;
    g_autoptr(json_t) all_targets = operation_all_targets(proposal->operation);
    g_autoptr(Scope) targets = scope_of_targets(all_targets);
    /* No message may tell a member which accounts exist. */
    JSON_EACH (item, list)
        if (!call_check_reach(proposal->call, proposal->set, json_text(item, "stack_domain_id"),
                              error))
            return false;
    if (!place_overrides_check_places(list, proposal->call->org, proposal->set, targets, error))
        return false;
    deployment->overrides = place_overrides_read(list, deployment->draft->template, error);
    return deployment->overrides != NULL;
}

json_t *deployment_start(Call *call, const StackSet *set, Intent intent,
                         const DeploymentRequest *request, GError **error)
{
    bool previews = intent.previews;
    bool revises =
        previews || intent.kind == KIND_DEPLOY || intent.unsaved || request->create_instances;
    g_auto(Deployment) deployment = deployment_new(request->changes.vars_patch, revises);
    deployment.proposal = proposal_new(call, set, intent, error);
    deployment.resolved = deployment.proposal
                              ? resolved_targets_find(call, set, KINDS[intent.kind].action,
                                                      &request->targets, DETAIL_SHARED, error)
                              : NULL;
    if (!deployment.resolved ||
        !proposal_use_review(deployment.proposal, request->review_id, error) ||
        !resolved_targets_propose(deployment.resolved, deployment.proposal,
                                  request->rollout.preferences, error) ||
        (!previews && !proposal_stage(deployment.proposal, &request->rollout, error)))
        return NULL;
    deployment.proposal->operation->skip_unchanged = request->skip_unchanged;
    deployment.proposal->operation->plan_name = g_strdup(request->plan_name);
    deployment.proposal->operation->plan_description = g_strdup(request->plan_description);
    deployment.draft =
        draft_revise(call, set, deployment.revises ? &request->changes : NULL, error);
    return deployment.draft && read_overrides(&deployment, request->instance_overrides, error) &&
                   addresses_propose(&deployment, request->target, request->replace, error) &&
                   check_regions(&deployment, error) &&
                   home_region_check_creation(call, set, deployment.resolved->selection->selected,
                                              error) &&
                   deployment_plan(&deployment, error) &&
                   deployment_check_values(&deployment, error) &&
                   missing_regions_check(deployment.proposal,
                                         deployment.resolved->selection->selected, error)
               ? deployment_commit(&deployment, error)
               : NULL;
}

static json_t *find_and_start(Call *call, OperationKind kind, const DeploymentRequest *request,
                              GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->set, error);
    return set ? deployment_start(call, set, (Intent){.kind = kind}, request, error) : NULL;
}

json_t *deployment_service_create(Call *call, const DeploymentRequest *request, GError **error)
{
    return find_and_start(call, KIND_CREATE, request, error);
}

json_t *deployment_service_update(Call *call, const DeploymentRequest *request, GError **error)
{
    return find_and_start(call, KIND_UPDATE, request, error);
}

json_t *deployment_service_deploy(Call *call, const DeploymentRequest *request, GError **error)
{
    if (request->instance_overrides && !request->create_instances)
        return fail_null(error, ERR_INVALID, "instance_overrides needs create_instances");
    if (!request->create_instances)
        return request->targets.more_targets
                   ? fail_null(error, ERR_INVALID, "more_targets needs create_instances")
                   : find_and_start(call, KIND_DEPLOY, request, error);
    if (!call_check_action(call, "rf:stackSet:createInstances", error) ||
        (request->instance_overrides &&
         !call_check_action(call, "rf:stackSet:updateInstances", error)))
        return NULL;
    return request->targets.deployment_targets
               ? find_and_start(call, KIND_CREATE, request, error)
               : fail_null(error, ERR_MISSING, "create_instances needs deployment_targets");
}

json_t *deployment_service_preview(Call *call, const DeploymentRequest *request, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->set, error);
    /* Planning runs a template with each account's keys. */
    bool brings_code = draft_is_given_template(&request->changes) || request->changes.upgrade;
    if (brings_code)
        limits_free(confinement_assume(call, "rf:stackSet:deploy"));
    if (!set || (brings_code && !call_check_action(call, "rf:stackSet:deploy", error)))
        return NULL;
    bool creates =
        request->create_instances || (json_object_size(request->targets.deployment_targets) > 0 &&
                                      instances_count_up_to(call->store, set->id, 1) == 0);
    return deployment_start(
        call, set, (Intent){creates ? KIND_CREATE : KIND_DEPLOY, .previews = true}, request, error);
}

/* Accounts that have joined the targets since were never previewed. */
static void keep_previewed(Store *store, const Operation *preview, GPtrArray *selected)
{
    guint kept = 0;
    FOR_EACH (Selected, item, selected) {
        g_autoptr(Task) task = tasks_find(store, preview->id, item->place);
        if (!task)
            continue;
        selected->pdata[item_index] = selected->pdata[kept];
        selected->pdata[kept++] = item;
    }
    g_ptr_array_set_size(selected, (int)kept);
}

static bool propose_preview(Deployment *deployment, Call *call, const StackSet *set,
                            const Operation *preview, const RolloutOptions *rollout, GError **error)
{
    g_autoptr(json_t) targets = json_copy(preview->targets);
    json_object_set_new(targets, "in_any_unit", json_true());
    deployment->proposal = proposal_new(call, set, (Intent){.kind = preview->subject}, error);
    deployment->draft = deployment->proposal ? draft_from_preview(call, set, preview, error) : NULL;
    deployment->resolved =
        deployment->draft ? resolved_targets_find(call, set, operation_action(preview),
                                                  &(TargetOptions){.deployment_targets = targets},
                                                  DETAIL_SHARED, error)
                          : NULL;
    if (!deployment->resolved)
        return false;
    keep_previewed(call->store, preview, deployment->resolved->selection->selected);
    Operation *operation = deployment->proposal->operation;
    operation->approver = operation->requester;
    operation->requester = g_strdup(preview->requester);
    /* The reason is the requester's, and the approver's is on the decision. A stack's plan has no
       approver, so there the later reason wins. */
    if (preview->reason && !(preview->plan_name && operation->reason))
        string_replace(&operation->reason, preview->reason);
    proposal_continue_from(deployment->proposal, preview);
    operation->preview = g_strdup(preview->uuid);
    operation->skip_unchanged = preview->skip_unchanged;
    proposal_use_addresses(deployment->proposal, json_field(preview->proposal, "target"),
                           json_field(preview->proposal, "replace"));
    return resolved_targets_propose(deployment->resolved, deployment->proposal,
                                    rollout->preferences, error) &&
           proposal_stage(deployment->proposal, rollout, error);
}

bool deployment_can_apply_preview(Call *call, const StackSet *set, const Operation *preview,
                                  GError **error)
{
    g_auto(Deployment) deployment = deployment_new(NULL, true);
    return propose_preview(&deployment, call, set, preview, &(RolloutOptions){0}, error);
}

json_t *deployment_apply_preview(Call *call, const StackSet *set, Operation *preview,
                                 const RolloutOptions *rollout, GError **error)
{
    g_auto(Deployment) deployment = deployment_new(NULL, true);
    deployment.preview = preview;
    return propose_preview(&deployment, call, set, preview, rollout, error) &&
                   draft_check_runnable(call, set, deployment.draft, error) &&
                   check_regions(&deployment, error) && deployment_plan(&deployment, error)
               ? deployment_commit(&deployment, error)
               : NULL;
}
