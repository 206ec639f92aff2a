#include "service/reviews/queries.h"

#include "model/guards.h"
#include "model/settings.h"
#include "service/operations/operations.h"
#include "service/views/change_groups.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "store/task_groups.h"
#include "store/tasks.h"

enum {
    UNPLANNED_OF_EACH_RESULT = 200 /* that a preview lists */
};

static void add_count(json_t *counts, const char *key, gint64 more)
{
    json_put_int(counts, key, json_int(counts, key) + more);
}

/* Returns how many of the preview's skips need attention. Without a preview, it adds only zeros. */
static gint64 add_counts(json_t *counts, Store *store, const Operation *preview)
{
    Id id = preview ? preview->id : 0;
    g_autoptr(GPtrArray) tallies = operations_tallies(store, id);
    RegionTally sum = region_tally_sum(tallies);
    PlanCounts plans = plans_count(store, id);
    g_autoptr(json_t) skips = task_groups_skips(store, id);
    gint64 skipped = sum.counts[TASK_SKIPPED] - json_int(skips, CAUSE_DEFERRED);
    add_count(counts, "total", sum.total);
    add_count(counts, "unfinished", sum.counts[TASK_WAITING] + sum.counts[TASK_RUNNING]);
    add_count(counts, "changing", plans.changing);
    add_count(counts, "destructive", plans.destructive);
    add_count(counts, "without_changes", sum.counts[TASK_COMPLETE] - plans.changing);
    add_count(counts, "unchanged", sum.counts[TASK_UNCHANGED]);
    add_count(counts, "deferred", json_int(skips, CAUSE_DEFERRED));
    add_count(counts, "failed", sum.counts[TASK_FAILED]);
    add_count(counts, "skipped", skipped);
    add_count(counts, "cancelled", sum.counts[TASK_CANCELLED]);
    return skipped - json_int(skips, CAUSE_REGION_DISABLED) - json_int(skips, CAUSE_SUSPENDED) -
           json_int(skips, CAUSE_MISSING) - json_int(skips, CAUSE_EXEMPT);
}

static json_t *counts_of_none(Store *store)
{
    json_t *counts = json_object();
    add_counts(counts, store, NULL);
    return counts;
}

/* Also adds the previews' counts. */
static const char *status_of(Call *call, const GPtrArray *previews, json_t *counts)
{
    bool is_planning = false;
    bool is_interrupted = false;
    bool is_stopped = false;
    gint64 undone = 0;
    FOR_EACH (const Operation, preview, previews) {
        undone += add_counts(counts, call->store, preview);
        is_planning |= !phase_is_finished(preview->phase);
        is_interrupted |= operation_is_interrupted(call, preview);
        is_stopped |= preview->phase != PHASE_COMPLETE;
    }
    if (is_planning)
        return is_interrupted ? "interrupted" : "planning";
    if (is_stopped)
        return "stopped";
    return undone + json_int(counts, "failed") + json_int(counts, "cancelled") > 0 ? "incomplete"
                                                                                   : "complete";
}

static json_t *view_heading(Call *call, const Review *review, const GPtrArray *previews)
{
    json_t *counts = counts_of_none(call->store);
    json_t *view =
        json_pack("{ss ss* ss ss sO* so}", "review_id", review->uuid, "manifest_name",
                  review->manifest, "status", status_of(call, previews, counts), "requester",
                  review->requester, "provenance", review->provenance, "counts", counts);
    json_put_text(view, "reason", review->reason);
    view_put_time(view, "create_time", review->create_time);
    view_put_time(view, "plans_expire_time",
                  review->create_time + (gint64)call->home->config->retention.plans * 1000);
    return view;
}

static void add_unplanned(json_t *views, Store *store, const Operation *preview)
{
    static const TaskStatus results[] = {TASK_FAILED, TASK_SKIPPED, TASK_CANCELLED};
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        g_autoptr(GPtrArray) tasks =
            tasks_list(store, preview->id, (ListFilter){.status = TASK_STATUS_NAMES[results[i]]},
                       (Page){.limit = UNPLANNED_OF_EACH_RESULT});
        FOR_EACH (const Task, task, tasks)
            json_array_append_new(views, view_task(task));
    }
}

/* Keeps the destructive groups ahead of the others. */
static void add_groups(json_t *groups, const json_t *more)
{
    size_t destructive = 0;
    JSON_EACH (group, groups)
        destructive += json_flag(group, "destructive");
    JSON_EACH (group, more)
        json_array_insert(groups,
                          json_flag(group, "destructive") ? destructive++ : json_array_size(groups),
                          group);
}

static void add_preview(json_t *view, Store *store, const Operation *preview)
{
    g_autoptr(json_t) found = view_change_groups(store, preview, (Place){0}, NULL, NULL);
    g_autoptr(json_t) warnings = view_warnings(store, preview);
    add_groups(json_field(view, "groups"), json_field(found, "groups"));
    json_array_extend(json_field(view, "warnings"), warnings);
    add_unplanned(json_field(view, "unplanned"), store, preview);
    add_counts(json_field(view, "counts"), store, preview);
    json_array_append_new(json_field(view, "preview_operation_ids"), json_string(preview->uuid));
    const json_t *policy = json_field(json_field(preview->proposal, "set"), "policy");
    json_put_text(view, "approval", setting_text(policy, "approval"));
    Guards guards = guards_read(policy, NULL, json_field(policy, "waves"));
    for (int i = 0; i < guards.wave_count; i++)
        if (guards.waves[i].gate)
            json_object_set_new(view, "has_gate", json_true());
}

static bool creates_set(const json_t *steps, const char *name)
{
    JSON_EACH (step, steps)
        if (g_str_equal(json_text(step, "stack_set_name"), name) &&
            g_str_equal(json_text(step, "path"), "/stackfan/v1/stack-sets"))
            return true;
    return false;
}

static json_t *view_sets(Call *call, const Review *review, const GPtrArray *previews)
{
    json_t *views = json_array();
    JSON_EACH (set, json_field(review->plan, "sets")) {
        const char *name = json_text(set, "stack_set_name");
        json_t *view = json_pack("{ss sb so s[] s[] s[] s[]}", "stack_set_name", name, "is_new",
                                 creates_set(json_field(review->plan, "steps"), name), "counts",
                                 counts_of_none(call->store), "groups", "warnings", "unplanned",
                                 "preview_operation_ids");
        FOR_EACH (const Operation, preview, previews)
            if (g_strcmp0(json_text(json_field(preview->proposal, "set"), "name"), name) == 0)
                add_preview(view, call->store, preview);
        json_array_append_new(views, view);
    }
    return views;
}

json_t *view_review_rollouts(Call *call, const Review *review, bool only_unfinished)
{
    json_t *views = json_array();
    g_autoptr(GPtrArray) rollouts = operations_of_review(call->store, review->uuid, false);
    FOR_EACH (const Operation, rollout, rollouts) {
        g_autoptr(StackSet) set = sets_get(call->store, rollout->set_id);
        if (set && !(only_unfinished && phase_is_finished(rollout->phase)) &&
            (set->permission_model == SERVICE_MANAGED || !call_is_delegated(call)) &&
            limits_take_set(call->limits, set->name))
            json_array_append_new(views,
                                  json_pack("{ss ss ss}", "stack_set_name", set->name,
                                            "stack_set_operation_id", rollout->uuid, "status",
                                            OPERATION_STATUS_NAMES[operation_status(rollout)]));
    }
    return views;
}

json_t *review_service_show(Call *call, const ReviewRef *ref, GError **error)
{
    store_begin_read(call->store);
    g_autoptr(Review) review = review_find(call, ref->id, error);
    if (!review)
        return NULL;
    g_autoptr(GPtrArray) previews = operations_of_review(call->store, review->uuid, true);
    json_t *view = view_heading(call, review, previews);
    json_object_set(view, "steps", json_field(review->plan, "steps"));
    json_object_set(view, "overrides", json_field(review->plan, "overrides"));
    json_object_set_new(view, "operations", view_review_rollouts(call, review, false));
    g_autoptr(GPtrArray) unfinished = operations_planning_reviews(call->store, review->uuid);
    if (unfinished->len == 0)
        json_object_set_new(view, "sets", view_sets(call, review, previews));
    return view;
}

static json_t *view_listed(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    const Review *review = record;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(GPtrArray) previews = operations_of_review(call->store, review->uuid, true);
    return view_heading(call, review, previews);
}

json_t *review_service_list(Call *call, const ListOptions *options, GError **error)
{
    g_auto(Listing) listing = {0};
    store_begin_read(call->store);
    return listing_read(&listing, options, NULL, NULL, error)
               ? listing_view(&listing, "reviews", review_find_page(call, listing.page),
                              view_listed, call, NULL)
               : NULL;
}
