#include "service/views/fleet_views.h"

#include "service/views/views.h"
#include "store/task_groups.h"
#include "store/tasks.h"
#include "support/list.h"

enum {
    SHOWN_CAUSES = 50,
    SHOWN_PLACES = 24
};

static json_t *view_span(const TaskSpan *span)
{
    json_t *view = json_pack("{ss ss si}", "region", span->region, "result",
                             TASK_STATUS_NAMES[span->status], "count", span->count);
    if (span->wave >= 0)
        json_put_int(view, "wave", span->wave + 1);
    view_put_time(view, "start_time", span->start_time);
    view_put_time(view, "first_end_time", span->first_end_time);
    view_put_time(view, "end_time", span->end_time);
    return view;
}

static json_t *view_cause(Store *store, const json_t *task_ids)
{
    json_t *tasks = json_array();
    for (size_t i = 0; i < MIN(json_array_size(task_ids), SHOWN_PLACES); i++) {
        g_autoptr(Task) task = tasks_get(store, json_integer_value(json_array_get(task_ids, i)));
        json_t *view = task ? view_task(task) : NULL;
        /* A reason can be long, and the first speaks for the rest. */
        if (i > 0)
            json_object_del(view, "reason");
        json_array_append_new(tasks, view);
    }
    return json_pack("{si so}", "count", (int)json_array_size(task_ids), "tasks", tasks);
}

json_t *view_breakdown(Call *call, const StackSet *set, const Operation *operation)
{
    const json_t *accounts = limits_accounts(call->limits, set->name);
    g_autoptr(GPtrArray) spans = task_groups_spans(call->store, operation->id, accounts);
    g_autoptr(GPtrArray) causes =
        task_groups_causes(call->store, operation->id, SHOWN_CAUSES, accounts);
    json_t *view = json_pack("{s[] s[]}", "spans", "causes");
    FOR_EACH (const TaskSpan, span, spans)
        json_array_append_new(json_field(view, "spans"), view_span(span));
    FOR_EACH (const json_t, task_ids, causes)
        json_array_append_new(json_field(view, "causes"), view_cause(call->store, task_ids));
    return view;
}
