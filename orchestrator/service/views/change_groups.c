#include "service/views/change_groups.h"

#include "store/plans.h"
#include "store/tasks.h"
#include "support/list.h"

static int compare_groups(gconstpointer left, gconstpointer right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    int order = json_flag(b, "destructive") - json_flag(a, "destructive");
    return order ? order
                 : (int)json_array_size(json_field(b, "instances")) -
                       (int)json_array_size(json_field(a, "instances"));
}

json_t *view_change_groups(Store *store, const Operation *operation)
{
    g_autoptr(json_t) by_shape = json_object();
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_autoptr(GPtrArray) plans = plans_with_changes(store, operation->id);
    FOR_EACH (const Plan, plan, plans) {
        g_autoptr(Task) task = tasks_get(store, plan->task_id);
        json_t *group = json_field(by_shape, plan->shape);
        if (!group) {
            group = json_pack("{sb s[] so}", "destructive", plan->destructive, "instances",
                              "changes", plans_changes(store, plan->task_id));
            json_object_set_new(by_shape, plan->shape, group);
            g_ptr_array_add(order, group);
        }
        if (task)
            json_array_append_new(json_field(group, "instances"),
                                  json_pack("{ss ss ss}", "stack_domain_id", task->account_id,
                                            "account_name", task->account_name, "region",
                                            task->region));
    }
    g_ptr_array_sort(order, compare_groups);
    json_t *groups = json_array();
    FOR_EACH (json_t, group, order)
        json_array_append(groups, group);
    return groups;
}

json_t *view_warnings(Store *store, const Operation *operation)
{
    g_autoptr(json_t) counts = json_object();
    g_autoptr(GPtrArray) plans = plans_with_warnings(store, operation->id);
    FOR_EACH (const Plan, plan, plans) {
        g_autoptr(json_t) warnings = plans_warnings(store, plan->task_id);
        JSON_EACH (warning, warnings)
            json_put_int(counts, json_string_value(warning),
                         json_int(counts, json_string_value(warning)) + 1);
    }
    json_t *views = json_object_size(counts) ? json_array() : NULL;
    JSON_EACH_FIELD (message, count, counts)
        json_array_append_new(views,
                              json_pack("{ss sO}", "message", message, "instance_count", count));
    return views;
}
