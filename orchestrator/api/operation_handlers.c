#include "api/handlers.h"

#include "api/views.h"
#include "service/operations.h"
#include "service/retries.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "support/list.h"

/* Logs are large, so their pages are small whatever the request asks. */
enum {
    LOG_PAGE_SIZE = 10
};

json_t *handler_operation_started(char *uuid)
{
    g_autofree char *owned = uuid;
    return owned ? json_pack("{ss}", "stack_set_operation_id", owned) : NULL;
}

static json_t *stop_operation(Call *call, const json_t *args, GError **error)
{
    return handler_operation_started(operation_service_stop(call, args, error));
}

static json_t *resume_operation(Call *call, const json_t *args, GError **error)
{
    return handler_operation_started(operation_service_resume(call, args, error));
}

static json_t *retry_operation(Call *call, const json_t *args, GError **error)
{
    return handler_operation_started(retry_service_start(call, args, error));
}

static json_t *preview_retry(Call *call, const json_t *args, GError **error)
{
    g_autoptr(DeletionPreview) preview = retry_service_preview(call, args, error);
    return preview ? view_deletion_preview(preview) : NULL;
}

static json_t *list_operations(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set)
        return NULL;
    Page page = page_requested(args);
    g_autoptr(GPtrArray) operations = operations_list(call->store, set->id, page);
    json_t *items = json_array();
    Id last = 0;
    FOR_EACH (const Operation, operation, operations) {
        json_t *view = view_operation(call, set, operation);
        /* RFS names the id differently in this list. Targets can be long, and it leaves them out.
         */
        json_put_text(view, "operation_id", operation->uuid);
        json_object_del(view, "deployment_targets");
        json_array_append_new(items, view);
        last = operation->id;
    }
    return view_page("stack_set_operations", items, page, last);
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

static json_t *show_operation(Call *call, const json_t *args, GError **error)
{
    g_auto(Subject) subject = {0};
    return find_subject(&subject, call, args, error)
               ? view_operation(call, subject.set, subject.operation)
               : NULL;
}

static json_t *read_progress(Call *call, const json_t *args, bool *quiet, GError **error)
{
    g_auto(Subject) subject = {0};
    if (!find_subject(&subject, call, args, error))
        return NULL;
    Page page = page_requested(args);
    g_autoptr(GPtrArray) tasks = tasks_finished(call->store, subject.operation->id, page);
    json_t *items = json_array();
    FOR_EACH (const Task, task, tasks)
        json_array_append_new(items, view_task(task));
    *quiet = tasks->len == 0 && !operation_is_finished(subject.operation->status) &&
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
    if (!progress || !quiet)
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

static json_t *list_task_views(Call *call, const json_t *args, bool with_logs, GError **error)
{
    g_auto(Subject) subject = {0};
    if (!find_subject(&subject, call, args, error))
        return NULL;
    Page page = page_requested(args);
    page.limit = with_logs ? LOG_PAGE_SIZE : page.limit;
    ListFilter filter = filter_requested(args, "result");
    g_autoptr(GPtrArray) tasks = tasks_list(call->store, subject.operation->id, filter, page);
    json_t *items = json_array();
    Id last = 0;
    FOR_EACH (const Task, task, tasks) {
        json_t *view = view_task(task);
        if (with_logs)
            json_object_set_new(view, "jobs", view_logs(call, subject.set, task));
        json_array_append_new(items, view);
        last = task->id;
    }
    return view_page("tasks", items, page, last);
}

static json_t *list_tasks(Call *call, const json_t *args, GError **error)
{
    return list_task_views(call, args, false, error);
}

static json_t *list_logs(Call *call, const json_t *args, GError **error)
{
    return list_task_views(call, args, true, error);
}

const Handler OPERATION_HANDLERS[] = {
    {"StopOperation", stop_operation, true},
    {"ResumeOperation", resume_operation, false},
    {"PreviewRetry", preview_retry, false},
    {"RetryOperation", retry_operation, false},
    {"ListStackSetOperations", list_operations, true},
    {"ShowStackSetOperationMetadata", show_operation, true},
    {"ShowProgress", show_progress, true},
    {"ListTasks", list_tasks, true},
    {"ListLogs", list_logs, true},
    {NULL, NULL, false},
};
