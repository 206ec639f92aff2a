#include "service/reviews/permission.h"

#include "service/access/confinement.h"
#include "service/manifests/renames.h"
#include "service/manifests/steps.h"

#define DEPLOY "rf:stackSet:deploy"

/* Unlike call_check_action, it waives nothing. A refusal starts with `reason`. */
static bool require(const Call *call, const char *action, const char *reason, GError **error)
{
    if (confinement_check_action(call, action, error))
        return true;
    g_prefix_error(error, "%s. So this preview needs more than stackfan:review:create: ", reason);
    return false;
}

bool review_check_guests(const Home *home, GError **error)
{
    /* A home that has a key or user has the sandbox, unless config.yaml says otherwise. */
    const Config *config = home->config;
    return cloud_check_guests(home->cloud, error) &&
           (config->tofu.sandbox.enabled || !config->sandbox_chosen ||
            fail(error, ERR_DENIED,
                 "config.yaml turns the sandbox off, so a template can read Stackfan's own keys"));
}

bool review_admit(Call *call, GError **error)
{
    g_autoptr(GError) risk = NULL;
    if (!review_check_guests(call->home, &risk) && !require(call, DEPLOY, "", NULL)) {
        /* Someone who previews everywhere and deploys in a part can still review that part. */
        limits_free(confinement_assume(call, DEPLOY));
        if (!require(call, DEPLOY, risk->message, error) ||
            !confinement_check_action(call, "stackfan:review:create", error))
            return false;
    }
    call->is_guest = !require(call, DEPLOY, "", NULL);
    call->makes_review = true;
    return true;
}

/* Without a plan agency, whoever chooses a set's agencies gets their keys. `present` may be NULL.
 */
static bool check_agencies(const Call *call, const StackSet *set, const StackSet *present,
                           GError **error)
{
    if (!call->home->cloud->keys || call->home->config->cloud.credentials.plan_agency ||
        (present && json_equal(present->agencies, set->agencies)))
        return true;
    return require(call, present ? "rf:stackSet:update" : "rf:stackSet:create",
                   "config.yaml has no credentials.plan_agency, so its plans run with the "
                   "deploying agency that the manifest chooses",
                   error);
}

static bool check_set(Call *call, const ManifestSet *wanted, const char *name, GError **error)
{
    g_autoptr(StackSet) present =
        call_visible_set(call, wanted ? manifest_stored_name(wanted) : name);
    g_autoptr(StackSet) described =
        wanted ? set_service_describe(call, &wanted->definition, error) : NULL;
    const StackSet *set = wanted ? described : present;
    if (!set)
        return !wanted;
    return (!call_executor(call, set)->keeps_state_elsewhere ||
            require(call, DEPLOY,
                    "its executor plans by creating stacks and execution plans in each account",
                    error)) &&
           check_agencies(call, set, present, error);
}

bool review_check_may_plan(Call *call, const ManifestRequest *request, const json_t *by_set,
                           GError **error)
{
    JSON_EACH_FIELD (name, steps, by_set) {
        if (!manifest_any_step(steps, manifest_step_starts_rollout) ||
            check_set(call, manifest_find(request, name), name, error))
            continue;
        g_prefix_error(error, "set '%s': ", name);
        return false;
    }
    return true;
}
