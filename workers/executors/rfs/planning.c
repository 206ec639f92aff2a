#include "workers/executors/rfs/planning.h"

#include "workers/executors/rfs/cleanup.h"
#include "workers/executors/rfs/inputs.h"
#include "workers/executors/rfs/stack.h"

static void look_at_plan(Run *run);

/* Returns whether RFS accepted the creation. If not, the run has ended or will poll the stack. */
static bool read_creation(Run *run, const HuaweiReply *reply)
{
    Planning *planning = &run->planning;
    planning->created |= !reply->error || reply->unsure;
    run->cleanup = planning->created || run->reattached ? cleanup_begin : NULL;
    run->waiting_since = g_get_monotonic_time();
    g_clear_error(&planning->refusal);
    if (!reply->error)
        return true;
    planning->refusal = g_error_copy(reply->error);
    run_log(run, "%s", reply->error->message);
    if (error_kind(reply->error) == ERR_THROTTLED)
        planning->sendings--;
    if (reply->unsure || run_error_is_transient(reply->error) || run_may_have_raced(reply))
        run_wait(run, planning->look);
    else
        run_fail(run, reply->error);
    return false;
}

/* Takes ownership of `body`. */
static void create(Run *run, const char *path, json_t *body, RunAnswer answer)
{
    Planning *planning = &run->planning;
    /* One more attempt is allowed, because the stack is created before the plan. */
    if (planning->sendings++ < run->runs->cloud->settings->huawei.connection.attempts + 1) {
        run->cleanup = cleanup_begin;
        run_call(run, (RunCall){"POST", path, .body = body}, answer);
        return;
    }
    json_decref(body);
    run_give_up(run, JOB_FAILED,
                planning->refusal ? planning->refusal->message
                                  : "RFS accepted the request for a plan, but does not show it.");
}

static void take_new_stack(Run *run, const HuaweiReply *reply)
{
    if (read_creation(run, reply))
        run->planning.look(run);
}

static void take_new_plan(Run *run, const HuaweiReply *reply)
{
    if (read_creation(run, reply))
        run_wait(run, look_at_plan);
}

static void create_in_turn(Run *run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) inputs = rfs_inputs(run->job, &error);
    if (!inputs) {
        run_fail(run, error);
    } else if (!run->stack) {
        run_log(run, "Creating the empty RFS stack %s.", run->stack_name);
        create(run, NULL, stack_creation(run, json_object()), take_new_stack);
    } else {
        g_autofree char *name = g_strconcat(PLAN_PREFIX, run->job->attempt_id, NULL);
        json_put_text(inputs, "execution_plan_name", name);
        json_put_text(inputs, "stack_id", json_text(run->stack, "stack_id"));
        run_log(run, "Creating the execution plan %s in the RFS stack %s.", name, run->stack_name);
        create(run, "/execution-plans", g_steal_pointer(&inputs), take_new_plan);
    }
}

/* Returns false on an error, after ending the run or scheduling another poll of the stack. */
static bool settle(Run *run, const HuaweiReply *reply)
{
    if (reply->error && (run_error_is_transient(reply->error) || run_found_nothing(reply)))
        run_wait(run, run->planning.look);
    else if (reply->error)
        run_fail(run, reply->error);
    return !reply->error;
}

static void take_items(Run *run, const HuaweiReply *reply)
{
    if (!settle(run, reply))
        return;
    const json_t *items = json_field(reply->body, "execution_plan_items");
    g_autoptr(json_t) none = json_array();
    run->planning.done(run, items ? items : none);
}

static void take_plan(Run *run, const HuaweiReply *reply)
{
    if (!run_found_nothing(reply) && !settle(run, reply))
        return;
    const char *status = json_text_or(reply->body, "status", "");
    run->maybe_sent =
        g_str_has_prefix(status, "APPL") ? run->job->mode == MODE_RUN : run->unanswered;
    if (reply->error) {
        create_in_turn(run);
    } else if (g_str_equal(status, "AVAILABLE")) {
        g_autofree char *path = execution_plan_path(run->job, "");
        run_call(run, (RunCall){.path = path}, take_items);
    } else if (g_str_equal(status, "APPLIED")) {
        run->planning.done(run, NULL);
    } else if (g_str_has_suffix(status, "_FAILED")) {
        const char *reason = json_text_or(reply->body, "status_message", "it gave no reason");
        g_autofree char *message = g_strconcat("RFS could not plan: ", reason, NULL);
        run_log(run, "%s", message);
        run_give_up(run, JOB_FAILED, message);
    } else {
        run_wait(run, look_at_plan);
    }
}

static void look_at_plan(Run *run)
{
    g_autofree char *path = execution_plan_path(run->job, "/metadata");
    run_call(run, (RunCall){.path = path}, take_plan);
}

void planning_advance(Run *run, RunStep look, RunListed done)
{
    run->planning.look = look;
    run->planning.done = done;
    /* Only a run that has something to clean up can have a plan already. */
    if (run->stack && run->cleanup) {
        look_at_plan(run);
        return;
    }
    run->maybe_sent = run->unanswered;
    create_in_turn(run);
}

static void take_resources(Run *run, const HuaweiReply *reply)
{
    if (settle(run, reply))
        run->planning.done(run, reply->body);
}

void planning_list_resources(Run *run, RunStep look, RunListed done)
{
    run->planning.look = look;
    run->planning.done = done;
    run_call(run, (RunCall){.path = "/resources", .list = "stack_resources"}, take_resources);
}
