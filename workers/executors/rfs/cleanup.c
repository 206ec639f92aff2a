#include "workers/executors/rfs/cleanup.h"

#include "support/list.h"
#include "workers/executors/rfs/stack.h"

#include <string.h>

#define PLAN_IS_BUSY "RF.10012549"

static bool is_in_scratch(const Run *run)
{
    return !g_str_equal(run->stack_name, run->job->stack_name);
}

static void take_plan_deletion(Run *run, const HuaweiReply *reply)
{
    if (!reply->error || run_found_nothing(reply))
        run_end_cleanup(run, NULL);
    else if (run_error_is_transient(reply->error) || strstr(reply->error->message, PLAN_IS_BUSY))
        run_wait(run, cleanup_begin);
    else
        run_end_cleanup(run, reply->error->message);
}

static void take_stack_deletion(Run *run, const HuaweiReply *reply)
{
    run->accepted = !reply->error;
    if (!reply->error || run_error_is_transient(reply->error) ||
        (run_may_have_raced(reply) &&
         run->sendings < run->runs->cloud->settings->huawei.connection.attempts))
        run_wait(run, cleanup_begin);
    else
        run_end_cleanup(run, reply->error->message);
}

/* A real stack is deleted only if it was never deployed, and nothing sent could deploy it. */
static bool stack_must_go(const Run *run)
{
    bool unused = run->job->mode == MODE_RUN && !run->maybe_sent;
    return is_in_scratch(run) ||
           (unused && (stack_has_status(run, "CREATION_COMPLETE") ||
                       (run->sendings > 0 && stack_has_status(run, "DELETION_IN_PROGRESS"))));
}

static void delete_in_turn(Run *run)
{
    if (run->accepted && stack_has_status(run, "DELETION_FAILED")) {
        run_end_cleanup(run, "RFS reports DELETION_FAILED");
    } else if (!stack_must_go(run)) {
        g_autofree char *path = execution_plan_path(run->job, "");
        run_call(run, (RunCall){"DELETE", .path = path}, take_plan_deletion);
    } else if (run->accepted || stack_is_busy(run)) {
        run_wait(run, cleanup_begin);
    } else {
        run->sendings++;
        json_t *query = json_pack("{ss*}", "stack_id", json_text(run->stack, "stack_id"));
        run_call(run, (RunCall){"DELETE", "", .query = query}, take_stack_deletion);
    }
}

static void take_poll(Run *run, const HuaweiReply *reply)
{
    json_decref(run->stack);
    run->stack = json_incref(reply->body);
    if (!reply->error) {
        delete_in_turn(run);
    } else if (run_error_is_transient(reply->error)) {
        run_wait(run, cleanup_begin);
    } else if (!run_found_nothing(reply)) {
        run_end_cleanup(run, reply->error->message);
    } else if (is_in_scratch(run) && run->reattached) {
        /* The earlier process may have planned in the real stack. */
        string_replace(&run->stack_name, run->job->stack_name);
        run->accepted = false;
        cleanup_begin(run);
    } else {
        run_end_cleanup(run, NULL);
    }
}

void cleanup_begin(Run *run)
{
    run_call(run, (RunCall){.path = "/metadata"}, take_poll);
}
