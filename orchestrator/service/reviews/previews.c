#include "service/reviews/previews.h"

#include "service/manifests/instance_steps.h"
#include "service/manifests/renames.h"
#include "service/operations/deletions.h"
#include "service/operations/deployments.h"
#include "service/sets/provider_checks.h"

static json_t *removed_targets(const json_t *steps, bool retain)
{
    json_t *all = json_array();
    JSON_EACH (step, steps) {
        const json_t *body = json_field(step, "body");
        if (!manifest_step_removes_instances(step) ||
            json_flag(body, "retain_all_resources") != retain)
            continue;
        json_array_append(all, json_field(body, "deployment_targets"));
        json_array_extend(all, json_field(body, "more_targets"));
    }
    return all;
}

static bool preview_removal(Call *call, const Review *review, const StackSet *set,
                            const json_t *steps, bool retain, GError **error)
{
    g_autoptr(json_t) more = removed_targets(steps, retain);
    g_autoptr(json_t) first = json_incref(json_array_get(more, 0));
    if (json_array_remove(more, 0) != 0)
        return true;
    Intent intent = {deletion_intent(retain).kind, .previews = true, .review = review->uuid};
    g_autoptr(Proposal) proposal = proposal_new(call, set, intent, error);
    g_autoptr(ResolvedTargets) resolved =
        proposal
            ? resolved_targets_find(call, set, ACTION_DELETE, &(TargetOptions){first, more, retain},
                                    DETAIL_SHARED, error)
            : NULL;
    g_autoptr(json_t) answer = resolved && resolved_targets_propose(resolved, proposal, NULL, error)
                                   ? deletion_commit(proposal, resolved, error)
                                   : NULL;
    return answer != NULL;
}

static bool propose_places(const Comparison *comparison, const WantedPlaces *places,
                           Proposal *proposal, GError **error)
{
    FOR_EACH (const Selected, item, places->items)
        if (!provider_check_region(comparison->call, comparison->draft->template,
                                   item->place.region, error))
            return false;
    proposal->operation->skip_unchanged = true;
    return resolved_targets_propose(&places->resolved, proposal, NULL, error);
}

static bool preview_deployment(const Comparison *comparison, const Review *review, GError **error)
{
    Intent intent = {KIND_CREATE, true, comparison->present ? NULL : comparison->set, review->uuid};
    g_autoptr(Proposal) proposal = proposal_new(comparison->call, comparison->set, intent, error);
    g_auto(WantedPlaces) places = {0};
    g_autoptr(json_t) answer = proposal &&
                                       wanted_places_plan(&places, comparison, proposal, error) &&
                                       propose_places(comparison, &places, proposal, error)
                                   ? deployment_commit(&places.deployment, error)
                                   : NULL;
    return answer != NULL;
}

static bool start_locked(Call *call, const Review *review, const ManifestSet *wanted,
                         const char *name, const json_t *steps, GError **error)
{
    g_auto(Comparison) comparison = {call, .wanted = wanted};
    if (!wanted)
        comparison.set = call_find_set(call, &(SetRef){.name = name}, error);
    if (wanted ? !comparison_make(&comparison, error) : !comparison.set)
        return false;
    return preview_removal(call, review, comparison.set, steps, false, error) &&
           preview_removal(call, review, comparison.set, steps, true, error) &&
           (!manifest_any_step(steps, manifest_step_deploys) ||
            preview_deployment(&comparison, review, error));
}

bool review_start_previews(Call *call, const Review *review, const ManifestRequest *manifest,
                           const char *name, const json_t *steps, GError **error)
{
    if (!manifest_any_step(steps, manifest_step_starts_rollout))
        return true;
    const ManifestSet *wanted = manifest_find(manifest, name);
    if (!call_lock_set(call, wanted ? manifest_stored_name(wanted) : name, error))
        return false;
    g_autoptr(json_t) coming = manifest_coming_sets(manifest);
    call->coming_sets = coming;
    bool started = start_locked(call, review, wanted, name, steps, error);
    call->coming_sets = NULL;
    call_release(call);
    return started;
}
