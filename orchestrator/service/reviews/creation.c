#include "service/reviews/creation.h"

#include "service/manifests/manifests.h"
#include "service/manifests/steps.h"
#include "service/reviews/content.h"
#include "service/reviews/controls.h"
#include "service/reviews/permission.h"
#include "service/reviews/previews.h"
#include "store/plans.h"
#include "store/reviews.h"

/* Returns [{"stack_set_name"}], in the order of the sets' dependencies. The
   sets that the manifest drops come last. */
static json_t *list_sets(const json_t *contents, const json_t *by_set)
{
    json_t *sets = json_array();
    g_autoptr(json_t) names = json_copy((json_t *)contents);
    json_object_update_missing(names, (json_t *)by_set);
    JSON_EACH_FIELD (name, unused, names)
        json_array_append_new(sets, json_pack("{ss}", "stack_set_name", name));
    return sets;
}

static bool is_of_organization(Call *call, const ManifestRequest *request, const json_t *sets)
{
    JSON_EACH (item, sets) {
        const char *name = json_text(item, "stack_set_name");
        const ManifestSet *wanted = manifest_find(request, name);
        g_autoptr(StackSet) dropped = wanted ? NULL : call_visible_set(call, name);
        const char *model = wanted    ? wanted->definition.permission_model
                            : dropped ? PERMISSION_MODEL_NAMES[dropped->permission_model]
                                      : NULL;
        if (g_strcmp0(model, PERMISSION_MODEL_NAMES[SERVICE_MANAGED]) != 0)
            return false;
    }
    return true;
}

/* The bodies hold the templates and the secrets. */
static json_t *without_bodies(const json_t *steps)
{
    static const char *const body[] = {"body", NULL};
    json_t *kept = json_array();
    JSON_EACH (step, steps)
        json_array_append_new(kept, manifest_pick(step, body, false));
    return kept;
}

static Review *describe(Call *call, const ManifestRequest *request, const json_t *plan,
                        json_t *contents, const json_t *by_set)
{
    json_t *sets = list_sets(contents, by_set);
    Review review = {.uuid = g_uuid_string_random(),
                     .owner_id = g_strdup(call->caller.owner_id),
                     .of_organization = is_of_organization(call, request, sets),
                     .manifest = g_strdup(request->name),
                     .digest = review_digest(call, request->name, contents),
                     .contents = json_incref(contents),
                     .plan =
                         json_pack("{so sO so}", "steps", without_bodies(json_field(plan, "steps")),
                                   "overrides", json_field(plan, "overrides"), "sets", sets),
                     .requester = call_person(call),
                     .reason = g_strdup(call_reason(call)),
                     .provenance = json_incref(call->receipt.entry->provenance),
                     .create_time = now_ms()};
    return g_memdup2(&review, sizeof review);
}

/* The audit entry is written before any job can start. */
static bool store_review(Call *call, Review *review, const json_t *answer, GError **error)
{
    const Retention *retention = &call->home->config->retention;
    gint64 expired = now_ms() - (gint64)retention->plans * 1000;
    call->receipt.entry->of_organization = review->of_organization;
    store_begin_write(call->store);
    reviews_insert(call->store, review);
    if (retention->operations)
        reviews_prune(call->store, review->owner_id, retention->operations, expired);
    plans_discard_before(call->store, expired);
    return call_commit(call, answer, error);
}

static bool start_previews(Call *call, const ManifestRequest *request, const Review *review,
                           const json_t *by_set, GError **error)
{
    JSON_EACH (set, json_field(review->plan, "sets")) {
        const char *name = json_text(set, "stack_set_name");
        if (!review_start_previews(call, review, request, name, json_field(by_set, name), error)) {
            g_prefix_error(error, "set '%s': ", name);
            return false;
        }
    }
    store_begin_write(call->store);
    reviews_mark_ready(call->store, review->id);
    return store_commit(call->store, error);
}

json_t *review_service_create(Call *call, const ManifestRequest *request, GError **error)
{
    if (request->reviewed)
        return fail_null(error, ERR_INVALID,
                         "'reviewed' is for applying a review, not for making one");
    if (!review_admit(call, error))
        return NULL;
    g_autoptr(json_t) contents = json_object();
    g_autoptr(json_t) plan = manifest_plan(call, request, contents, error);
    if (!plan)
        return NULL;
    g_autoptr(json_t) by_set = json_group_by(json_field(plan, "steps"), "stack_set_name");
    if (!review_check_may_plan(call, request, by_set, error))
        return NULL;
    g_autoptr(Review) review = describe(call, request, plan, contents, by_set);
    g_autoptr(json_t) answer = json_pack("{ss}", "review_id", review->uuid);
    if (!store_review(call, review, answer, error))
        return NULL;
    review_stop_previews(call, NULL);
    if (start_previews(call, request, review, by_set, error))
        return g_steal_pointer(&answer);
    review_stop_previews(call, review->uuid);
    return NULL;
}
