/* Reviews' previews and plans, and the guards that an operation proposes. */
#include "engine/ledger/ledger.h"
#include "model/review.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/sets.h"

static GPtrArray *review_previews(Ledger *self, const StackSet *set, const Operation *operation)
{
    GPtrArray *previews =
        operations_reviewing(STORE_OF(self), operation->review, set->id, set->name);
    for (guint i = previews->len; i-- > 0;) {
        const Operation *preview = previews->pdata[i];
        if (g_strcmp0(json_text(json_field(preview->proposal, "set"), "executor"), set->executor) !=
            0)
            g_ptr_array_remove_index(previews, i);
    }
    return previews;
}

static GPtrArray *unfinished_of_review(Ledger *self, const char *review)
{
    return operations_planning_reviews(STORE_OF(self), review);
}

static bool plan_is_within(Ledger *self, Id task_id, Id shown_id)
{
    g_autoptr(json_t) shown = plans_changes_with_digests(STORE_OF(self), shown_id);
    g_autoptr(json_t) changes = plans_changes_with_digests(STORE_OF(self), task_id);
    return review_shows(shown, changes);
}

static void take_over_plan(Ledger *self, const Task *task, Id from_task_id)
{
    plans_take_over(STORE_OF(self), task, from_task_id);
}

static void mark_reviewed(Ledger *self, Id task_id)
{
    plans_mark_reviewed(STORE_OF(self), task_id);
}

static void save_guards(Ledger *self, const Operation *operation)
{
    g_autoptr(StackSet) set = sets_get(STORE_OF(self), operation->set_id);
    json_t *policy = json_field(operation->proposal, "policy");
    if (!set || !policy)
        return;
    StackSet changed = *set;
    changed.policy = policy;
    changed.auto_deployer = json_field(operation->proposal, "auto_deployer");
    sets_update(STORE_OF(self), &changed);
}

void ledger_bind_reviews(Ledger *ledger)
{
    ledger->review_previews = review_previews;
    ledger->unfinished_of_review = unfinished_of_review;
    ledger->plan_is_within = plan_is_within;
    ledger->take_over_plan = take_over_plan;
    ledger->mark_reviewed = mark_reviewed;
    ledger->save_guards = save_guards;
}
