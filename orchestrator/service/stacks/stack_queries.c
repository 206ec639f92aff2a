#include "service/stacks/stack_queries.h"

#include "service/operations/operations.h"
#include "service/sets/draft.h"
#include "service/stacks/projects.h"
#include "service/views/stack_views.h"
#include "store/operations.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/list.h"
#include "template/sent_texts.h"

static json_t *listed_stack(Call *call, const void *unused G_GNUC_UNUSED, const void *set)
{
    FoundStack stack = found_stack_of(call, (StackSet *)set);
    json_t *view = stack.instance ? view_stack(&stack) : NULL;
    stack.set = NULL; /* the list's */
    found_stack_clear(&stack);
    return view;
}

json_t *stack_service_list(Call *call, const ListOptions *options, GError **error)
{
    g_auto(Listing) listing = {0};
    store_begin_read(call->store);
    return listing_read(&listing, options, NULL, NULL, error)
               ? listing_view(&listing, "stacks",
                              sets_list_at(call->store, project_place(call), listing.page),
                              listed_stack, call, NULL)
               : NULL;
}

/* Adds the values that the instance last got, including its overrides and its rules' values. */
static bool put_instance_values(json_t *view, Call *call, const FoundStack *stack, GError **error)
{
    g_autoptr(Inputs) inputs = inputs_get(call->store, stack->instance->stack.attempted_inputs_id);
    g_autoptr(Revision) revision = inputs ? revisions_get(call->store, inputs->revision_id) : NULL;
    g_autoptr(Draft) draft = revision ? draft_at(call, stack->set, revision->number, error) : NULL;
    g_autoptr(json_t) values = draft ? inputs_values(revision, inputs) : NULL;
    if (draft)
        json_object_update_new(view, sent_texts_view(NULL, values, draft->template, NULL));
    return draft || !revision;
}

json_t *stack_service_show(Call *call, const StackRef *ref, GError **error)
{
    g_auto(FoundStack) stack = {0};
    if (!stack_find(call, ref, &stack, error))
        return NULL;
    const StackSet *set = stack.set;
    g_autoptr(json_t) view = view_stack(&stack);
    json_t *agencies = json_field(set->policy, "agencies");
    json_object_update_new(view,
                           json_pack("{sb sb so}", "enable_auto_rollback", set->auto_rollback,
                                     "enable_deletion_protection",
                                     json_flag(set->policy, "enable_deletion_protection"),
                                     "agencies", agencies ? json_incref(agencies) : json_array()));
    g_autoptr(Revision) latest = revisions_find(call->store, set->id, set->latest_revision);
    json_put_text(view, "engine", latest && set->kind == SET_OF_ONE_STACK ? latest->engine : NULL);
    /* The source of a set is its owner's to read, and not each member account's. */
    if (set->kind == SET_OF_ONE_STACK)
        json_object_set_new(view, "latest_revision_provenance",
                            revisions_provenance(call->store, set->id, set->latest_revision));
    bool shown =
        set->kind == SET_OF_ONE_STACK
            ? !set->latest_revision || view_put_values(view, call, set, set->latest_revision, error)
            : put_instance_values(view, call, &stack, error);
    return shown ? g_steal_pointer(&view) : NULL;
}

/* Returns the inputs of the last deployment that has ended, or 0. */
static Id shown_inputs(Call *call, const FoundStack *stack)
{
    const Stack *record = &stack->instance->stack;
    g_autoptr(GPtrArray) tasks =
        tasks_of_stack(call->store, stack->set, stack->instance, (Page){.limit = 2});
    FOR_EACH (const Task, task, tasks)
        if (task_is_finished(task->status) && !(task->rolled_back && record->good_inputs_id))
            return task->inputs_id;
        else if (task->rolled_back)
            break;
    return record->good_inputs_id;
}

json_t *stack_service_download(Call *call, const StackDownloadRequest *request, GError **error)
{
    g_auto(FoundStack) stack = {0};
    if (!stack_find(call, &request->stack, &stack, error))
        return NULL;
    g_autoptr(Inputs) inputs = inputs_get(call->store, shown_inputs(call, &stack));
    g_autoptr(Revision) revision = inputs ? revisions_get(call->store, inputs->revision_id) : NULL;
    return revision ? download_service_offer(call, &request->download, "template",
                                             revision->template_digest, error)
                    : fail_null(error, ERR_NO_STACK_TEMPLATE,
                                "the stack has no template, as no deployment of it has ended");
}

static json_t *list_whole(Call *call, const StackListRequest *request, const char *key,
                          json_t *(*view)(Call *call, const FoundStack *stack), GError **error)
{
    g_auto(FoundStack) stack = {0};
    g_auto(Listing) listing = {0};
    g_autoptr(json_t) all = stack_find(call, &request->stack, &stack, error) &&
                                    listing_read(&listing, &request->list, NULL, NULL, error)
                                ? view(call, &stack)
                                : NULL;
    return all ? listing_slice(&listing, key, all) : NULL;
}

json_t *stack_service_list_outputs(Call *call, const StackListRequest *request, GError **error)
{
    return list_whole(call, request, "outputs", view_stack_outputs, error);
}

json_t *stack_service_list_resources(Call *call, const StackListRequest *request, GError **error)
{
    return list_whole(call, request, "stack_resources", view_stack_resources, error);
}

json_t *stack_service_show_progress(Call *call, const StackRef *ref, GError **error)
{
    g_auto(FoundStack) stack = {0};
    if (!stack_find(call, ref, &stack, error))
        return NULL;
    bool is_alone = stack.set->kind == SET_OF_ONE_STACK;
    g_autoptr(GPtrArray) unfinished =
        is_alone ? operations_unfinished(call->store, stack.set->id, (ListFilter){0})
                 : g_ptr_array_new();
    bool interrupted = false;
    FOR_EACH (const Operation, operation, unfinished)
        interrupted |=
            operation_is_interrupted(call, operation) || operation->phase == PHASE_AWAITING_RESUME;
    json_t *view = view_stack(&stack);
    json_object_update_new(
        view, json_pack("{sb sb ss* ss*}", "working",
                        unfinished->len > 0 || stack_status_is_busy(stack.status), "interrupted",
                        interrupted, "deployment_id",
                        stack.operation ? stack.operation->uuid : NULL, "summary",
                        stack.task && stack.status == STACK_DEPLOYED ? stack.task->reason : NULL));
    return view;
}

json_t *stack_service_pull_state(Call *call, const StackStateRequest *request, GError **error)
{
    g_auto(FoundStack) stack = {0};
    bool retained = request->retained;
    if (!retained && !stack_find(call, &request->stack, &stack, error))
        return NULL;
    /* An instance's state belongs to the owner of its set. */
    if (!retained && stack.set->kind == SET_OF_INSTANCES)
        return fail_null(error, ERR_DENIED,
                         "this stack is an instance of the stack set '%s'; 'stackfan state pull' "
                         "prints its state",
                         stack.set->name);
    Id id = retained
                ? stacks_find_retained_alone(call->store, project_place(call), request->stack.name)
                : stack.instance->stack.id;
    g_autofree char *state = id ? stacks_state(call->store, id) : NULL;
    const char *which = retained ? "retained " : "";
    if (!state)
        return fail_null(error, ERR_NOT_FOUND, "the stack has no %sstate", which);
    return call_record_read(call, error, "read the %sstate of the stack %s in region %s", which,
                            request->stack.name, call->region)
               ? json_pack("{ss}", "state", state)
               : NULL;
}
