#include "service/operations/remote_jobs.h"

#include "store/instances.h"
#include "store/operations.h"
#include "store/remote_jobs.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "store/tasks.h"
#include "support/files.h"
#include "support/list.h"
#include "workers/executors/nomad/executor.h"
#include "workers/executors/tofu/job_files.h"

#include <string.h>

char *remote_jobs_obstacle(const Call *call, const StackSet *set, const Operation *operation)
{
    Executor *executor = call_executor(call, set);
    if (!executor->obstacle || phase_is_finished(operation->phase))
        return NULL;
    g_autoptr(GPtrArray) attempts = remote_jobs_attempts(call->store, operation->id);
    char *obstacle = NULL;
    for (guint i = 0; !obstacle && i < attempts->len; i++)
        obstacle = executor->obstacle(executor, attempts->pdata[i]);
    return obstacle;
}

/* The instance stays INOPERABLE: an earlier job may be lost too, and only a person can tell. */
static char *adopt(Store *store, Instance *instance, const LateResult *late)
{
    const JobResult *result = late->result;
    Stack *stack = &instance->stack;
    g_autoptr(Task) task = remote_jobs_last_lost(store, instance);
    bool rolled_back = task && task->step == STEP_ROLLBACK && stack->good_inputs_id;
    if (result->state) {
        stacks_add_state(store, stack, result->state);
        if (result->touched)
            stack->state_inputs_id =
                rolled_back ? stack->good_inputs_id : stack->attempted_inputs_id;
        stack->reshaped |= result->reshaped;
        stack->last_attempt_ok = false;
        stacks_save_inputs(store, stack);
    }
    if (task && result->log)
        tasks_add_log(store, task, stack->id, result->log, result->events);
    const char *ending = result->message ? result->message : "It never started.";
    char *message = g_strdup_printf(
        "The Nomad node %s has reported its lost job after all, %s%s 'stackfan op retry --force' "
        "deploys it again. The job said: %.*s",
        json_text(late->record, "node"),
        result->state ? "and that state is now the instance's." : "with no new state.",
        result->outcome == JOB_LOST ? " Resources may still exist that it does not track." : "",
        (int)strcspn(ending, "\n"), ending);
    instances_set_status(store, instance, INSTANCE_INOPERABLE, message);
    return message;
}

static char *set_aside(const Home *home, Place place, const JobResult *result, GError **error)
{
    g_autofree char *name = g_strdup_printf("%s.%s.%s" LATE_STATE_SUFFIX, place.account_id,
                                            place.region, result->attempt_id);
    return files_make_dir(home->salvage, error) &&
                   files_write_durably(home->salvage, name, result->state->text, error)
               ? g_strdup_printf("The stack has moved on, so the late state is kept as %s/%s.",
                                 home->salvage, name)
               : NULL;
}

static void sign_audit_entry(AuditEntry *entry, const json_t *record, Place place)
{
    g_free(entry->principal);
    g_free(entry->resource);
    entry->principal = g_strconcat("worker:", json_text(record, "node"), NULL);
    entry->resource = g_strjoin("/", place.account_id, place.region, NULL);
}

/* Files the entry under the attempt's operation, and under the account that owns its set. */
static void link_audit_entry(Call *call, const char *attempt_id)
{
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Operation) operation =
        operations_get_by_id(call->store, remote_jobs_operation(call->store, attempt_id));
    g_autoptr(StackSet) set = operation ? sets_get(call->store, operation->set_id) : NULL;
    if (!set)
        return;
    string_replace(&call->receipt.entry->operation, operation->uuid);
    string_replace(&call->receipt.entry->account_id, set->owner_id);
    string_replace(&call->receipt.entry->detail, set->name);
}

json_t *remote_jobs_give_keys(Call *call, const json_t *message, GError **error)
{
    g_autoptr(json_t) grant = NULL;
    g_autoptr(json_t) answer = worker_api_give_keys(nomad_worker_api(call->home->executors),
                                                    message, call->cancel_fd, &grant, error);
    if (!grant)
        return g_steal_pointer(&answer);
    Place place = {json_text_or(grant, "account_id", ""), json_text_or(grant, "region", "")};
    sign_audit_entry(call->receipt.entry, grant, place);
    link_audit_entry(call, json_text(grant, "attempt_id"));
    if (call_record_read(call, error, "got the keys for its job in account %s, region %s",
                         place.account_id, place.region))
        return g_steal_pointer(&answer);
    /* The worker tries again. */
    fail_as(error, ERR_UNAVAILABLE);
    return NULL;
}

/* Stores the result of a job that was given up as lost. Its state becomes the stack's if the
 * instance is still INOPERABLE, with the state that the job started from. If not, it goes to a file
 * under the home's salvage/. Returns a sentence that says which. */
static char *take_late(Call *call, const LateResult *late, GError **error)
{
    const TfState *state = late->result->state;
    Place place = {json_text(late->record, "account_id"), json_text(late->record, "region")};
    /* The engine reads a job's state in a write transaction too, so none can start meanwhile. */
    store_begin_write(call->store);
    g_autoptr(Instance) instance =
        remote_jobs_find_instance(call->store, place, json_text(late->record, "stack_name"));
    g_autofree char *present = instance ? stacks_state(call->store, instance->stack.id) : NULL;
    g_autofree char *digest = job_state_digest(present ? present : "");
    bool follows = instance && instance->status == INSTANCE_INOPERABLE &&
                   g_strcmp0(digest, json_text(late->record, "prior_state")) == 0;
    g_autofree char *fate = follows ? adopt(call->store, instance, late)
                            : state && g_strcmp0(present, state->text) != 0
                                ? set_aside(call->home, place, late->result, error)
                                : g_strdup("The late result holds no new state.");
    sign_audit_entry(call->receipt.entry, late->record, place);
    return fate && call_commit(call, NULL, error) ? g_steal_pointer(&fate) : NULL;
}

json_t *remote_jobs_take_result(Call *call, const json_t *message, json_t **late_report,
                                GError **error)
{
    WorkerApi *worker_api = nomad_worker_api(call->home->executors);
    g_auto(LateResult) late = {0};
    g_autoptr(json_t) answer =
        worker_api_take_result(worker_api, message, call->cancel_fd, &late, error);
    if (!late.result)
        return g_steal_pointer(&answer);
    /* Whatever goes wrong here, the worker must keep its copy and try again. */
    g_autofree char *fate = take_late(call, &late, error);
    if (!fate) {
        fail_as(error, ERR_UNAVAILABLE);
        return NULL;
    }
    worker_api_close_late(worker_api, &late);
    *late_report = json_pack("{ss* ss*}", "account_id", json_text(late.record, "account_id"),
                             "region", json_text(late.record, "region"));
    json_put_text(*late_report, "message", fate);
    return g_steal_pointer(&answer);
}
