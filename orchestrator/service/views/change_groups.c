#include "service/views/change_groups.h"

#include "model/plan_groups.h"
#include "store/plans.h"
#include "store/tasks.h"
#include "support/bounds.h"
#include "support/list.h"

enum {
    TASKS_AT_ONCE = 1000
};

/* What an operation's tasks have found. */
typedef struct {
    Store *store;
    json_t *instances; /* those that have changes */
    GArray *task_ids;  /* one for each of `instances` */
    int planned;
    int unplanned;
    int inactive;  /* of the unplanned */
    json_t *known; /* ignored drift -> its number of instances; NULL unless it is a drift check */
} Findings;

static void count_known_drift(const Findings *findings, const Task *task)
{
    g_autoptr(json_t) resources = plans_known_drift(findings->store, task->id);
    g_autoptr(json_t) names = json_object();
    JSON_EACH (resource, resources) {
        const char *address = json_text_or(resource, "address", "");
        if (json_array_size(json_field(resource, "attributes")) == 0)
            json_object_set_new(names, address, json_true());
        JSON_EACH (attribute, json_field(resource, "attributes")) {
            g_autofree char *name = g_strjoin(":", address, json_text(attribute, "name"), NULL);
            json_object_set_new(names, name, json_true());
        }
    }
    JSON_EACH_FIELD (name, unused, names)
        json_put_int(findings->known, name, json_int(findings->known, name) + 1);
}

static json_t *view_known_drift(const json_t *counts)
{
    json_t *views = json_object_size(counts) ? json_array() : NULL;
    JSON_EACH_FIELD (name, count, counts)
        json_array_append_new(views, json_pack("{ss sO}", "name", name, "instance_count", count));
    return views;
}

static void add_task(Findings *findings, const Task *task)
{
    bool is_planned = task->status == TASK_COMPLETE || task->status == TASK_UNCHANGED;
    findings->planned += is_planned;
    findings->unplanned += !is_planned;
    findings->inactive += !is_planned && (g_strcmp0(task->cause, CAUSE_SUSPENDED) == 0 ||
                                          g_strcmp0(task->cause, CAUSE_MISSING) == 0);
    if (findings->known && is_planned)
        count_known_drift(findings, task);
    g_autoptr(Plan) plan = plans_get_marks(findings->store, task->id);
    if (!plan || !plan->shape)
        return;
    g_array_append_val(findings->task_ids, task->id);
    json_array_append_new(findings->instances,
                          json_pack("{ss ss ss}", "stack_domain_id", task->account_id,
                                    "account_name", task->account_name, "region", task->region));
}

static json_t *read_changes(size_t index, void *data)
{
    const Findings *findings = data;
    return plans_changes_with_digests(findings->store,
                                      g_array_index(findings->task_ids, Id, index));
}

json_t *view_change_groups(Store *store, const Operation *operation, Place only,
                           const Limits *limits, const char *set_name)
{
    g_autoptr(json_t) instances = json_array();
    g_autoptr(GArray) task_ids = g_array_new(FALSE, FALSE, sizeof(Id));
    g_autoptr(json_t) known =
        operation_mode(operation) == OPERATION_CHECKS_DRIFT ? json_object() : NULL;
    Findings findings = {store, instances, task_ids, .known = known};
    ListFilter filter = {.account_id = only.account_id, .region = only.region};
    for (Page page = {.limit = TASKS_AT_ONCE};;) {
        g_autoptr(GPtrArray) tasks = tasks_list(store, operation->id, filter, page);
        FOR_EACH (const Task, task, tasks) {
            if (limits_take_account(limits, set_name, task->account_id))
                add_task(&findings, task);
            page.after = task->id;
        }
        if (tasks->len < TASKS_AT_ONCE)
            break;
    }
    json_t *view = json_pack("{so}", "groups",
                             plan_groups(instances, read_changes, &findings, MAX_VARIANTS_BYTES));
    json_object_set_new(view, "known_drift", view_known_drift(known));
    if (operation_only_reads(operation)) {
        json_put_int(view, "planned_count", findings.planned);
        json_put_int(view, "unplanned_count", findings.unplanned);
        if (findings.inactive)
            json_put_int(view, "inactive_count", findings.inactive);
    }
    return view;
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
