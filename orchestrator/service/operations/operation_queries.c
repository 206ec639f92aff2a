#include "service/operations/operation_queries.h"

#include "engine/engine.h"
#include "model/operation_result.h"
#include "service/access/sieve.h"
#include "service/access/trimming.h"
#include "service/operations/operations.h"
#include "service/stacks/prices.h"
#include "service/views/actions.h"
#include "service/views/change_groups.h"
#include "service/views/fleet_views.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/confined.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/sqlite/damage.h"
#include "store/task_groups.h"
#include "store/tasks.h"
#include "support/list.h"

/* Logs are large, so their pages are small whatever the request asks. */
enum {
    LOG_PAGE_SIZE = 10
};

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

static json_t *list_in_modes(Call *call, const SetListRequest *request, const char *modes,
                             GError **error)
{
    static const char *const names[] = {"status", "action", NULL};
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !listing_read(&listing, &request->list, names, OPERATION_STATUS_NAMES, error))
        return NULL;
    listing.filter.mode = modes;
    return listing_view(&listing, "stack_set_operations",
                        operation_service_page(call, set, listing.filter, listing.page),
                        listed_operation, call, set);
}

json_t *operation_service_list_rollouts(Call *call, const SetListRequest *request, GError **error)
{
    return list_in_modes(call, request, OPERATION_MODE_NAMES[OPERATION_RUNS], error);
}

json_t *operation_service_list(Call *call, const SetListRequest *request, GError **error)
{
    return list_in_modes(call, request, NULL, error);
}

/* The set and the operation that a route names. */
typedef struct {
    StackSet *set;
    Operation *operation;
} FoundOperation;

static void found_operation_clear(FoundOperation *found)
{
    g_clear_pointer(&found->set, stack_set_free);
    g_clear_pointer(&found->operation, operation_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoundOperation, found_operation_clear)

static bool find_operation(FoundOperation *found, Call *call, const OperationRef *ref,
                           GError **error)
{
    found->set = call_find_set(call, &ref->set, error);
    found->operation = found->set ? operation_service_find(call, found->set, ref->id, error) : NULL;
    return found->operation != NULL;
}

/* A damaged operation is still shown, with the damage as its message, because a client reads an
 * operation before it stops it. */
static bool find_to_show(FoundOperation *found, Call *call, const OperationRef *ref, GError **error)
{
    found->set = call_find_set(call, &ref->set, error);
    DamageCatch catch = damage_catch(call->store);
    found->operation = found->set ? operation_service_find(call, found->set, ref->id, error) : NULL;
    g_autofree char *damage = damage_caught(&catch);
    if (found->operation && damage)
        string_replace(&found->operation->status_message, damage);
    return found->operation != NULL;
}

static json_t *view_found(Call *call, const FoundOperation *found)
{
    OVERLOOK_DAMAGE(call->store);
    return view_operation(call, found->set, found->operation);
}

static json_t *with_actions(json_t *view, Call *call, const FoundOperation *found)
{
    OVERLOOK_DAMAGE(call->store);
    json_object_set_new(view, "actions",
                        view_operation_actions(call, found->set, found->operation));
    return view;
}

json_t *operation_service_show(Call *call, const OperationRef *ref, GError **error)
{
    g_auto(FoundOperation) found = {0};
    return find_to_show(&found, call, ref, error)
               ? with_actions(view_found(call, &found), call, &found)
               : NULL;
}

json_t *operation_service_show_by_uuid(Call *call, const OperationRef *ref, GError **error)
{
    const char *id = ref->id;
    g_auto(FoundOperation) found = {0};
    if (g_uuid_string_is_valid(id))
        return find_to_show(&found, call, ref, error) ? view_found(call, &found) : NULL;
    return call_check_visible(call, &ref->set, error)
               ? fail_null(error, ERR_NOT_FOUND, "the set has no operation with the id '%s'", id)
               : NULL;
}

static json_t *read_progress(Call *call, const TaskListRequest *request, bool *quiet,
                             GError **error)
{
    g_auto(FoundOperation) found = {0};
    g_auto(Listing) listing = {0};
    if (!find_to_show(&found, call, &request->operation, error) ||
        !listing_read_forward(&listing, &request->list, error))
        return NULL;
    OVERLOOK_DAMAGE(call->store);
    Page page = {.after = listing.page.after, .limit = listing.page.limit - 1};
    g_autoptr(GPtrArray) tasks = confined_finished_tasks(
        call->store, found.operation->id, page, limits_accounts(call->limits, found.set->name));
    json_t *items = json_array();
    FOR_EACH (const Task, task, tasks)
        json_array_append_new(items, view_task(task));
    *quiet = tasks->len == 0 && !phase_awaits_a_person(found.operation->phase) &&
             !phase_is_finished(found.operation->phase) &&
             !operation_is_interrupted(call, found.operation);
    bool more = (int)tasks->len == page.limit;
    json_t *view = view_operation(call, found.set, found.operation);
    /* Progress is polled often, so only an answer that may be the last has the actions. */
    if (!more && (operation_is_at_rest(view) || json_flag(view, "interrupted")))
        with_actions(view, call, &found);
    return json_pack("{so so sI sb}", "operation", view, "finished_tasks", items, "marker",
                     (json_int_t)page.after + tasks->len, "more", more);
}

json_t *operation_service_show_progress(Call *call, const TaskListRequest *request, GError **error)
{
    Engine *engine = call->home->engine;
    guint64 generation = engine ? engine_generation(engine) : 0;
    bool quiet = false;
    g_autoptr(json_t) progress = read_progress(call, request, &quiet, error);
    if (!progress || !quiet || !engine)
        return g_steal_pointer(&progress);
    store_end(call->store);
    return engine_wait(engine, generation, request->wait_milliseconds, error)
               ? read_progress(call, request, &quiet, error)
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

static json_t *plain_task(Call *call, const void *set G_GNUC_UNUSED, const void *record)
{
    const Task *task = record;
    json_t *view = view_task(task);
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Plan) plan =
        task->status == TASK_COMPLETE ? plans_get_marks(call->store, task->id) : NULL;
    g_autoptr(Operation) operation =
        plan && plan->shape ? operations_get_by_id(call->store, task->operation_id) : NULL;
    if (operation && operation_mode(operation) == OPERATION_CHECKS_DRIFT)
        json_object_set_new(view, "found_drift", json_true());
    return view;
}

static json_t *task_with_logs(Call *call, const void *set, const void *task)
{
    json_t *view = plain_task(call, set, task);
    json_object_set_new(view, "jobs", view_logs(call, set, task));
    return view;
}

static json_t *list_task_views(Call *call, const TaskListRequest *request, bool with_logs,
                               GError **error)
{
    g_auto(FoundOperation) found = {0};
    g_auto(Listing) listing = {0};
    if (!find_operation(&found, call, &request->operation, error) ||
        !listing_read_forward(&listing, &request->list, error))
        return NULL;
    if (with_logs)
        listing.page.limit = LOG_PAGE_SIZE + 1;
    Sieve sieve = sieve_new(call, found.set, listing.page, sieve_shows_task);
    while (sieve_pour(&sieve,
                      tasks_list(call->store, found.operation->id, listing.filter, sieve.page)))
        continue;
    return listing_view(&listing, "tasks", sieve.kept, with_logs ? task_with_logs : plain_task,
                        call, found.set);
}

json_t *operation_service_list_tasks(Call *call, const TaskListRequest *request, GError **error)
{
    return list_task_views(call, request, false, error);
}

json_t *operation_service_list_logs(Call *call, const TaskListRequest *request, GError **error)
{
    return list_task_views(call, request, true, error);
}

json_t *operation_service_show_changes(Call *call, const ChangesRequest *request, GError **error)
{
    g_auto(FoundOperation) found = {0};
    if (!find_operation(&found, call, &request->operation, error))
        return NULL;
    g_autoptr(Operation) preview =
        found.operation->preview ? operations_get(call->store, found.operation->preview) : NULL;
    const Operation *planned = preview ? preview : found.operation;
    json_t *view =
        view_change_groups(call->store, planned, request->place, call->limits, found.set->name);
    /* Warnings and prices are sums over the whole operation. */
    if (!request->place.account_id && !request->place.region &&
        !trimming_is_partial(call, found.set, planned))
        json_object_update_new(view, json_pack("{so* so*}", "warnings",
                                               view_warnings(call->store, planned), "price",
                                               prices_for_preview(call, planned)));
    return view;
}

json_t *operation_service_show_breakdown(Call *call, const OperationRef *ref, GError **error)
{
    g_autoptr(StackSet) set = call_find_set(call, &ref->set, error);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, ref->id, error) : NULL;
    return operation ? view_breakdown(call, set, operation) : NULL;
}

static json_t *view_visit(Call *call, const void *set, const void *record)
{
    const TaskRef *visit = record;
    g_autoptr(Task) task = tasks_get(call->store, visit->task_id);
    g_autoptr(Operation) operation = operations_get(call->store, visit->operation_uuid);
    if (!task || !operation)
        return NULL;
    return json_pack("{so so}", "task", plain_task(call, set, task), "operation",
                     view_operation_briefly(call, set, operation));
}

json_t *operation_service_list_history(Call *call, const SetListRequest *request, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, &request->set, error);
    if (!set || !listing_read(&listing, &request->list, NULL, NULL, error))
        return NULL;
    Place place = {listing.filter.account_id, listing.filter.region};
    return listing_view(&listing, "history",
                        task_groups_visits(call->store, set->id, place, listing.page), view_visit,
                        call, set);
}
