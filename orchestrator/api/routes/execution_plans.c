#include "api/routes/handlers.h"

#include "service/stacks/execution_plans.h"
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

static json_t *list_plans(Call *call, const json_t *args, GError **error)
{
    g_auto(FoundStack) stack = {0};
    g_auto(Listing) listing = {0};
    return stack_find(call, args, &stack, error) && listing_read(&listing, args, NULL, NULL, error)
               ? listing_view(&listing, "execution_plans",
                              operations_list_plans(call->store, stack.set->id, listing.page),
                              listed_plan, call, &stack)
               : NULL;
}

typedef struct {
    FoundStack stack;
    ExecutionPlan plan;
    json_t *items; /* NULL unless it was made */
} Subject;

static void subject_clear(Subject *subject)
{
    found_stack_clear(&subject->stack);
    execution_plan_clear(&subject->plan);
    json_decref(subject->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static bool find_subject(Subject *subject, Call *call, const json_t *args, GError **error)
{
    if (!stack_find(call, args, &subject->stack, error) ||
        !execution_plan_find(call, &subject->stack, args, &subject->plan, error))
        return false;
    if (subject->plan.status >= PLAN_AVAILABLE)
        subject->items = plans_items(call->store, subject->plan.task->id);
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

static json_t *show_metadata(Call *call, const json_t *args, GError **error)
{
    g_auto(Subject) subject = {0};
    if (!find_subject(&subject, call, args, error))
        return NULL;
    g_autoptr(json_t) view = view_plan(call, &subject.stack, &subject.plan);
    if (subject.items)
        json_object_set_new(view, "summary", summary_of(subject.items));
    return view_put_values(view, call, subject.stack.set, subject.plan.operation->revision, error)
               ? g_steal_pointer(&view)
               : NULL;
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

static json_t *show_items(Call *call, const json_t *args, GError **error)
{
    g_auto(Subject) subject = {0};
    if (!find_subject(&subject, call, args, error))
        return NULL;
    json_t *views = subject.items ? json_array() : NULL;
    for (int drifted = 1; drifted >= 0; drifted--)
        JSON_EACH (entry, subject.items)
            if (json_flag(json_field(entry, "item"), "drifted") == drifted)
                json_array_append_new(views, view_item(entry));
    return json_pack("{so*}", "execution_plan_items", views);
}

static json_t *estimate_price(Call *call, const json_t *args, GError **error)
{
    g_auto(Subject) subject = {0};
    if (!find_subject(&subject, call, args, error))
        return NULL;
    return subject.items ? prices_for_items(call, subject.items, error)
                         : fail_null(error, ERR_PLAN_UNAVAILABLE,
                                     "the plan is %s, so it has nothing to price",
                                     PLAN_STATUS_NAMES[subject.plan.status]);
}

const Handler PLAN_HANDLERS[] = {
    {"CreateExecutionPlan", execution_plan_create, ORG_FRESH},
    {"CreateOwnExecutionPlan", execution_plan_create, ORG_FRESH},
    {"ApplyExecutionPlan", execution_plan_apply, ORG_FRESH},
    {"DeleteExecutionPlan", execution_plan_delete, ORG_FRESH},
    {"ListExecutionPlans", list_plans, ORG_LAST},
    {"GetExecutionPlanMetadata", show_metadata, ORG_LAST},
    {"GetExecutionPlan", show_items, ORG_LAST},
    {"EstimateExecutionPlanPrice", estimate_price, ORG_LAST},
    {0},
};
