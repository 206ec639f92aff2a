#include "service/reviews/reviewed_steps.h"

#include "service/manifests/manifests.h"
#include "service/manifests/steps.h"
#include "service/reviews/content.h"
#include "service/reviews/lookup.h"
#include "service/reviews/queries.h"

#define PREVIEW_AGAIN "Nothing was changed. Make a review with 'stackfan apply --preview'"

static Review *find_by_content(Call *call, const ManifestRequest *request, const json_t *contents,
                               GError **error)
{
    g_autofree char *digest = review_digest(call, request->name, contents);
    bool is_auto = g_str_equal(request->reviewed, "auto");
    g_autoptr(Review) review = is_auto ? review_find_newest(call, digest, NULL)
                                       : review_find_planned(call, request->reviewed, error);
    if (is_auto && !review)
        review = review_find_newest(call, NULL, request->name);
    if (!review)
        return is_auto
                   ? fail_null(error, ERR_INVALID, "this manifest has no review. " PREVIEW_AGAIN)
                   : NULL;
    if (g_str_equal(review->digest, digest))
        return g_steal_pointer(&review);
    g_autofree char *difference = review_describe_difference(review, request->name, contents);
    return fail_null(
        error, ERR_INVALID,
        is_auto ? "no review has this content. Against the newest, %.8s: %s. " PREVIEW_AGAIN
                : "this is not what review %.8s showed: %s. " PREVIEW_AGAIN,
        review->uuid, difference);
}

/* The first line says what the step does, and each further one is a detail of that. */
static GStrv claims_of(const json_t *step)
{
    GStrv lines = g_strsplit(json_text(step, "description"), "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *bare = *line;
        *line = g_strdup_printf("the set '%s' (%s)", json_text(step, "stack_set_name"), bare);
    }
    return lines;
}

/* A rollout is held to the review plan by plan, the scope is the manifest's own targets, and a
   withdrawal changes nothing. Any other step has no plan to approve, so the review must have listed
   it. */
static bool check_shown(const Review *review, const json_t *steps, GError **error)
{
    g_autoptr(json_t) shown = json_object();
    JSON_EACH (step, json_field(review->plan, "steps")) {
        g_auto(GStrv) claims = claims_of(step);
        for (char **claim = claims; *claim; claim++)
            json_object_set_new(shown, *claim, json_true());
    }
    JSON_EACH (step, steps) {
        if (manifest_step_starts_rollout(step) || manifest_step_withdraws(step) ||
            json_field(json_field(step, "body"), "scope_targets"))
            continue;
        g_auto(GStrv) claims = claims_of(step);
        for (guint i = g_strv_length(claims); i-- > 0;)
            if (!json_field(shown, claims[i]))
                return fail(error, ERR_INVALID,
                            "the sets have changed since review %.8s, which did not show this "
                            "step for %s. " PREVIEW_AGAIN,
                            review->uuid, claims[i]);
    }
    return true;
}

json_t *review_service_list_steps(Call *call, const ManifestRequest *request, GError **error)
{
    g_autoptr(json_t) contents = request->reviewed ? json_object() : NULL;
    g_autoptr(json_t) plan = manifest_plan(call, request, contents, error);
    if (!plan || !request->reviewed)
        return g_steal_pointer(&plan);
    g_autoptr(Review) review = find_by_content(call, request, contents, error);
    if (!review || !check_shown(review, json_field(plan, "steps"), error))
        return NULL;
    JSON_EACH (step, json_field(plan, "steps"))
        if (manifest_step_starts_rollout(step))
            json_put_text(json_field(step, "body"), "review_id", review->uuid);
    json_put_text(plan, "review_id", review->uuid);
    json_put_text(plan, "review_pull_request", json_text(review->provenance, "pull_request"));
    json_object_set_new(plan, "unfinished", view_review_rollouts(call, review, true));
    return g_steal_pointer(&plan);
}
