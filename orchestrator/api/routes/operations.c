#include "api/routes/handlers.h"

#include "service/operations/operations.h"
#include "service/operations/retries.h"
#include "service/stacks/prices.h"
#include "service/views/change_groups.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "store/sqlite/damage.h"
#include "store/tasks.h"
#include "support/list.h"

/* Logs are large, so their pages are small whatever the request asks. */
enum {
    LOG_PAGE_SIZE = 10
};

static json_t *preview_retry(Call *call, const json_t *args, GError **error)
{
    g_autoptr(DeletionPreview) preview = retry_service_preview(call, args, error);
    return preview ? view_deletion_preview(preview) : NULL;
}

static json_t *listed_operation(Call *call, const void *owner, const void *record)
{
    const StackSet *set = owner;
    const Operation *operation = record;
    OVERLOOK_DAMAGE(call->store);
    json_t *view = view_operation(call, set, operation);
    /* RFS names the id differently in this list. Targets can be long, and it leaves them out. */
    json_put_text(view, "operation_id", operation->uuid);
    json_object_del(view, "deployment_targets");
    return view;
}

static json_t *list_in_modes(Call *call, const json_t *args, const char *modes, GError **error)
{
    static const char *const names[] = {"status", "action", NULL};
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set || !listing_read(&listing, args, names, OPERATION_STATUS_NAMES, error))
        return NULL;
    listing.filter.mode = modes;
    return listing_view(&listing, "stack_set_operations",
                        operations_list(call->store, set->id, listing.filter, listing.page),
                        listed_operation, call, set);
}

static json_t *list_operations(Call *call, const json_t *args, GError **error)
{
    return list_in_modes(call, args, OPERATION_MODE_NAMES[OPERATION_RUNS], error);
}

static json_t *list_all_operations(Call *call, const json_t *args, GError **error)
{
    return list_in_modes(call, args, NULL, error);
}

/* The set and the operation that a route names. */
typedef struct {
    StackSet *set;
    Operation *operation;
} Subject;

static void subject_clear(Subject *subject)
{
    g_clear_pointer(&subject->set, stack_set_free);
    g_clear_pointer(&subject->operation, operation_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static bool find_subject(Subject *subject, Call *call, const json_t *args, GError **error)
{
    subject->set = call_find_set(call, args, error);
    subject->operation =
        subject->set ? operation_service_find(call, subject->set, args, error) : NULL;
    return subject->operation != NULL;
}

/* A damaged operation is shown, and says so: whoever stops it looks at it first. */
static bool find_to_show(Subject *subject, Call *call, const json_t *args, GError **error)
{
    subject->set = call_find_set(call, args, error);
    DamageCatch catch = damage_catch(call->store);
    subject->operation =
        subject->set ? operation_service_find(call, subject->set, args, error) : NULL;
    g_autofree char *damage = damage_caught(&catch);
    if (subject->operation && damage)
        string_replace(&subject->operation->status_message, damage);
    return subject->operation != NULL;
}

static json_t *view_subject(Call *call, const Subject *subject)
{
    OVERLOOK_DAMAGE(call->store);
    return view_operation(call, subject->set, subject->operation);
}

static json_t *show_operation(Call *call, const json_t *args, GError **error)
{
    g_auto(Subject) subject = {0};
    return find_to_show(&subject, call, args, error) ? view_subject(call, &subject) : NULL;
}

static json_t *show_rfs_operation(Call *call, const json_t *args, GError **error)
{
    const char *id = json_text(args, "stack_set_operation_id");
    if (g_uuid_string_is_valid(id))
        return show_operation(call, args, error);
    return call_check_visible(call, args, error)
               ? fail_null(error, ERR_NOT_FOUND, "the set has no operation with the id '%s'", id)
               : NULL;
}

static json_t *read_progress(Call *call, const json_t *args, bool *quiet, GError **error)
{
    g_auto(Subject) subject = {0};
    g_auto(Listing) listing = {0};
    if (!find_to_show(&subject, call, args, error) ||
        !listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    OVERLOOK_DAMAGE(call->store);
    Page page = {.after = listing.page.after, .limit = listing.page.limit - 1};
    g_autoptr(GPtrArray) tasks = tasks_finished(call->store, subject.operation->id, page);
    json_t *items = json_array();
    FOR_EACH (const Task, task, tasks)
        json_array_append_new(items, view_task(task));
    *quiet = tasks->len == 0 && !phase_awaits_a_person(subject.operation->phase) &&
             !phase_is_finished(subject.operation->phase) &&
             !operation_is_interrupted(call, subject.operation);
    return json_pack("{so so sI sb}", "operation",
                     view_operation(call, subject.set, subject.operation), "finished_tasks", items,
                     "marker", (json_int_t)page.after + tasks->len, "more",
                     (int)tasks->len == page.limit);
}

static json_t *show_progress(Call *call, const json_t *args, GError **error)
{
    Engine *engine = call->home->engine;
    guint64 generation = engine ? engine_generation(engine) : 0;
    bool quiet = false;
    g_autoptr(json_t) progress = read_progress(call, args, &quiet, error);
    if (!progress || !quiet || !engine)
        return g_steal_pointer(&progress);
    store_end(call->store);
    return engine_wait(engine, generation, (int)json_int(args, "wait_milliseconds"), error)
               ? read_progress(call, args, &quiet, error)
               : NULL;
}

static json_t *view_logs(Call *call, const StackSet *set, const Task *task)
{
    json_t *views = json_array();
    g_autoptr(GPtrArray) logs = operation_service_logs(call, set, task);
    FOR_EACH (const JobLog, log, logs) {
        json_t *view = json_pack("{ss}", "step", TASK_STEP_NAMES[log->step]);
        json_put_text(view, "log", log->log);
        json_array_append_new(views, view);
    }
    return views;
}

static json_t *plain_task(Call *call G_GNUC_UNUSED, const void *set G_GNUC_UNUSED, const void *task)
{
    return view_task(task);
}

static json_t *task_with_logs(Call *call, const void *set, const void *task)
{
    json_t *view = view_task(task);
    json_object_set_new(view, "jobs", view_logs(call, set, task));
    return view;
}

static json_t *list_task_views(Call *call, const json_t *args, bool with_logs, GError **error)
{
    g_auto(Subject) subject = {0};
    g_auto(Listing) listing = {0};
    if (!find_subject(&subject, call, args, error) ||
        !listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    if (with_logs)
        listing.page.limit = LOG_PAGE_SIZE + 1;
    return listing_view(
        &listing, "tasks",
        tasks_list(call->store, subject.operation->id, listing.filter, listing.page),
        with_logs ? task_with_logs : plain_task, call, subject.set);
}

static json_t *list_tasks(Call *call, const json_t *args, GError **error)
{
    return list_task_views(call, args, false, error);
}

static json_t *list_logs(Call *call, const json_t *args, GError **error)
{
    return list_task_views(call, args, true, error);
}

static json_t *show_changes(Call *call, const json_t *args, GError **error)
{
    g_auto(Subject) subject = {0};
    if (!find_subject(&subject, call, args, error))
        return NULL;
    g_autoptr(Operation) preview =
        subject.operation->preview ? operations_get(call->store, subject.operation->preview) : NULL;
    const Operation *planned = preview ? preview : subject.operation;
    return json_pack("{so so* so*}", "groups", view_change_groups(call->store, planned), "warnings",
                     view_warnings(call->store, planned), "price",
                     prices_for_preview(call, planned));
}

const Handler OPERATION_HANDLERS[] = {
    {"ListOperations", list_all_operations, ORG_LAST},
    {"ShowChanges", show_changes, ORG_LAST},
    {"StopOperation", operation_service_stop, ORG_LAST},
    {"ResumeOperation", operation_service_resume, ORG_FRESH},
    {"PreviewRetry", preview_retry, ORG_FRESH},
    {"RetryOperation", retry_service_start, ORG_FRESH},
    {"ListStackSetOperations", list_operations, ORG_LAST},
    {"ShowStackSetOperationMetadata", show_rfs_operation, ORG_LAST},
    {"ShowOperation", show_operation, ORG_LAST},
    {"ShowProgress", show_progress, ORG_LAST},
    {"ListTasks", list_tasks, ORG_LAST},
    {"ListLogs", list_logs, ORG_LAST},
    {0},
};
