#include "service/stacks/plan_queries.h"

#include "service/stacks/prices.h"
#include "service/views/stack_views.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "store/plans.h"
#include "support/list.h"
#include "workers/plan/changes.h"

#include <string.h>

static json_t *view_plan(Call *call, const FoundStack *stack, const ExecutionPlan *plan)
{
    const Operation *operation = plan->operation;
    json_t *view =
        json_pack("{ss ss ss ss ss* ss sb}", "stack_name", stack->set->name, "stack_id",
                  found_stack_id(stack), "execution_plan_name", operation->plan_name,
                  "execution_plan_id", operation->uuid, "description", operation->plan_description,
                  "status", PLAN_STATUS_NAMES[plan->status], "expired", plan->is_expired);
    g_autoptr(json_t) warnings = plan->task ? plans_warnings(call->store, plan->task->id) : NULL;
    g_autoptr(GPtrArray) lines = json_to_strings(warnings);
    g_autofree char *warned = lines->len ? strings_join(lines, "\n") : NULL;
    json_put_text(view, "status_message",
                  plan->task && plan->status == PLAN_FAILED ? plan->task->reason : warned);
    view_put_second(view, "create_time", operation->create_time);
    view_put_second(view, "apply_time", plan->apply_time);
    return view;
}

static json_t *listed_plan(Call *call, const void *stack, const void *operation)
{
    ExecutionPlan plan = execution_plan_of(call, stack, (Operation *)operation);
    json_t *view = view_plan(call, stack, &plan);
    plan.operation = NULL; /* the list's */
    execution_plan_clear(&plan);
    return view;
}

json_t *execution_plan_list(Call *call, const StackListRequest *request, GError **error)
{
    g_auto(FoundStack) stack = {0};
    g_auto(Listing) listing = {0};
    return stack_find(call, &request->stack, &stack, error) &&
                   listing_read(&listing, &request->list, NULL, NULL, error)
               ? listing_view(&listing, "execution_plans",
                              operations_list_plans(call->store, stack.set->id, listing.page),
                              listed_plan, call, &stack)
               : NULL;
}

typedef struct {
    FoundStack stack;
    ExecutionPlan plan;
    json_t *items; /* NULL unless it was made */
} FoundPlan;

static void found_plan_clear(FoundPlan *found)
{
    found_stack_clear(&found->stack);
    execution_plan_clear(&found->plan);
    json_decref(found->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoundPlan, found_plan_clear)

static bool find_plan(FoundPlan *found, Call *call, const PlanRef *ref, GError **error)
{
    if (!stack_find(call, &ref->stack, &found->stack, error) ||
        !execution_plan_find(call, &found->stack, ref, &found->plan, error))
        return false;
    if (found->plan.status >= PLAN_AVAILABLE)
        found->items = plans_items(call->store, found->plan.task->id);
    return true;
}

static json_t *summary_of(const json_t *items)
{
    int added = 0;
    int updated = 0;
    int deleted = 0;
    int imported = 0;
    JSON_EACH (entry, items) {
        const json_t *item = json_field(entry, "item");
        const char *action = json_flag(item, "drifted") ? "" : json_text(item, "action");
        added += strstr(action, "ADD") != NULL;
        updated += g_str_equal(action, "UPDATE");
        deleted += strstr(action, "DELETE") != NULL;
        imported += json_flag(item, "imported");
    }
    return json_pack("{si si si si}", "resource_add", added, "resource_update", updated,
                     "resource_delete", deleted, "resource_import", imported);
}

json_t *execution_plan_show(Call *call, const PlanRef *ref, GError **error)
{
    g_auto(FoundPlan) found = {0};
    if (!find_plan(&found, call, ref, error))
        return NULL;
    g_autoptr(json_t) view = view_plan(call, &found.stack, &found.plan);
    if (found.items)
        json_object_set_new(view, "summary", summary_of(found.items));
    if (!view_put_values(view, call, found.stack.set, found.plan.operation->revision, error))
        return NULL;
    /* RFS's clients read only status_message. */
    const char *warning = json_text(view, "vars_warning");
    g_autofree char *message =
        warning ? g_strjoin("\n", warning, json_text(view, "status_message"), NULL) : NULL;
    json_put_text(view, "status_message", message);
    return g_steal_pointer(&view);
}

static void put_side(json_t *view, const char *key, const json_t *value)
{
    g_autofree char *text = value ? json_display(value) : NULL;
    json_put_text(view, key,
                  g_strcmp0(text, CHANGES_UNKNOWN) == 0 ? "(will be generated after apply)" : text);
}

static json_t *view_item(const json_t *entry)
{
    json_t *view = json_copy(json_field(entry, "item"));
    json_t *attributes = json_array();
    JSON_EACH (attribute, json_field(entry, "attributes")) {
        json_t *shown = json_pack("{sO}", "name", json_field(attribute, "name"));
        put_side(shown, "previous_value", json_field(attribute, "before"));
        put_side(shown, "target_value", json_field(attribute, "after"));
        json_array_append_new(attributes, shown);
    }
    json_object_update_new(view, json_pack("{so sO}", "attributes", attributes, "address",
                                           json_field(entry, "address")));
    return view;
}

json_t *execution_plan_show_items(Call *call, const PlanRef *ref, GError **error)
{
    g_auto(FoundPlan) found = {0};
    if (!find_plan(&found, call, ref, error))
        return NULL;
    json_t *views = found.items ? json_array() : NULL;
    for (int drifted = 1; drifted >= 0; drifted--)
        JSON_EACH (entry, found.items)
            if (json_flag(json_field(entry, "item"), "drifted") == drifted)
                json_array_append_new(views, view_item(entry));
    return json_pack("{so*}", "execution_plan_items", views);
}

json_t *execution_plan_estimate_price(Call *call, const PlanRef *ref, GError **error)
{
    g_auto(FoundPlan) found = {0};
    if (!find_plan(&found, call, ref, error))
        return NULL;
    return found.items ? prices_for_items(call, found.items, error)
                       : fail_null(error, ERR_PLAN_UNAVAILABLE,
                                   "the plan is %s, so it has nothing to price",
                                   PLAN_STATUS_NAMES[found.plan.status]);
}
