#include "service/retries.h"

#include "service/operations.h"
#include "service/proposal.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "support/list.h"

static bool is_left_undone(const Call *call, const Task *task)
{
    if (task->status == TASK_FAILED || task->status == TASK_CANCELLED)
        return true;
    if (task->status != TASK_SKIPPED)
        return false;
    const Account *account = org_account(call->org, task->account_id);
    bool active_again =
        g_strcmp0(task->cause, CAUSE_SUSPENDED) == 0 && !account_skip_cause(account);
    return active_again || g_strcmp0(task->cause, CAUSE_INOPERABLE) == 0;
}

static GPtrArray *undone_tasks(Call *call, const Operation *original)
{
    GPtrArray *undone = list_new(task_free);
    g_autoptr(GPtrArray) tasks = tasks_list(call->store, original->id, (TaskFilter){0}, PAGE_ALL);
    g_ptr_array_set_free_func(tasks, NULL);
    FOR_EACH (Task, task, tasks) {
        if (is_left_undone(call, task))
            g_ptr_array_add(undone, task);
        else
            task_free(task);
    }
    return undone;
}

/* A task that was planned while its account was away has no inputs, and stays skipped. */
static const char *skip_cause(const Call *call, const Task *task)
{
    return task->inputs_id ? account_skip_cause(org_account(call->org, task->account_id))
                           : CAUSE_DEPARTED;
}

static Proposal *propose(Call *call, const StackSet *set, const Operation *original,
                         const json_t *args, GError **error)
{
    if (!operation_is_finished(original->status)) {
        operation_fail_in_the_way(call, set, original, ERR_CONFLICT, error);
        return NULL;
    }
    Action action = original->action == ACTION_DELETE ? ACTION_DELETE : ACTION_REDEPLOY;
    g_autoptr(Proposal) proposal = proposal_new(call, set, action, error);
    if (!proposal || !proposal_aim(proposal, original->targets, original->preferences, args, error))
        return NULL;
    Operation *operation = proposal->operation;
    operation->retry_of = g_strdup(original->uuid);
    operation->revision = original->revision;
    operation->retain = original->retain;
    operation->skip_unchanged = original->skip_unchanged;
    operation->force = json_flag(args, "force");
    if (original->revision && original->revision != set->latest_revision)
        proposal_notice(proposal, "This retries with revision %d, though the latest is %d.",
                        original->revision, set->latest_revision);
    return g_steal_pointer(&proposal);
}

char *retry_service_start(Call *call, const json_t *args, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, args, error);
    g_autoptr(Operation) original = set ? operation_service_find(call, set, args, error) : NULL;
    g_autoptr(Proposal) proposal = original ? propose(call, set, original, args, error) : NULL;
    if (!proposal)
        return NULL;
    g_autoptr(GPtrArray) tasks = undone_tasks(call, original);
    if (tasks->len == 0)
        return fail_null(
            error, ERR_CONFLICT,
            "operation %.8s left nothing to retry; to retry an earlier one, give its id from "
            "'stackfan op list %s'",
            original->uuid, set->name);
    FOR_EACH (const Task, task, tasks) {
        proposal_count_task(proposal, task->region);
        if (original->action != ACTION_DELETE &&
            !proposal_prepare(proposal, task->inputs_id, error))
            return NULL;
    }
    proposal_write(proposal);
    FOR_EACH (Task, task, tasks) {
        task->operation_id = proposal->operation->id;
        string_replace(&task->cause, skip_cause(call, task));
        tasks_insert(call->store, task);
    }
    return proposal_commit(proposal, error);
}
