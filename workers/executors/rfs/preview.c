#include "workers/executors/rfs/preview.h"

#include "support/list.h"
#include "workers/executors/rfs/cleanup.h"
#include "workers/executors/rfs/items.h"
#include "workers/executors/rfs/planning.h"
#include "workers/executors/rfs/stack.h"
#include "workers/plan/changes.h"
#include "workers/policy/hooks.h"

static void look(Run *run);

/* `plan` is borrowed. */
static void conclude(Run *run, json_t *planned, json_t *drifted, GBytes *plan)
{
    const Job *job = run->job;
    g_autoptr(GPtrArray) secrets = run_secrets(run);
    JobResult *result = changes_result(job->attempt_id, job->mode, planned, drifted, secrets);
    result->plan = job->mode == MODE_PREVIEW ? g_bytes_ref(plan) : NULL;
    hooks_cannot_run(job->hooks, "the rfs executor has no tofu plan to give it", result);
    run_end(run, result);
}

static void take_items(Run *run, const json_t *items)
{
    if (!items) {
        run_give_up(run, JOB_FAILED, "Someone else applied the preview's execution plan.");
        return;
    }
    g_autoptr(GPtrArray) secrets = run_secrets(run);
    g_autoptr(json_t) planned = items_to_changes(items, false, secrets);
    g_autoptr(json_t) drifted = items_to_changes(items, true, secrets);
    g_autoptr(GBytes) digest = items_digest(items);
    conclude(run, planned, drifted, digest);
}

static void take_destroyed(Run *run, const json_t *resources)
{
    g_autoptr(json_t) planned = items_from_resources(resources, "delete");
    g_autoptr(GBytes) digest = items_digest_resources(resources);
    conclude(run, planned, NULL, digest);
}

static void conclude_vanished(Run *run)
{
    const json_t *recorded = json_field(run->record, "resources");
    g_autoptr(json_t) planned = items_from_resources(recorded, "create");
    g_autoptr(json_t) drifted = items_from_resources(recorded, "deleted");
    run_log(run, "There is no RFS stack %s.", run->stack_name);
    conclude(run, planned, drifted, NULL);
}

static void turn_to_scratch(Run *run)
{
    g_free(run->stack_name);
    run->stack_name = stack_scratch_name(run->job);
}

static void take_poll(Run *run, const HuaweiReply *reply)
{
    if (!stack_read_look(run, reply, look))
        return;
    if (stack_is_busy(run)) {
        run_wait(run, look);
    } else if (run->job->kind == JOB_DESTROY && run->stack) {
        planning_list_resources(run, look, take_destroyed);
    } else if (run->job->kind == JOB_DESTROY) {
        take_destroyed(run, NULL);
    } else if (!run->stack && run->job->mode == MODE_DRIFT) {
        conclude_vanished(run);
    } else if (stack_plans_read_only(run) &&
               json_array_size(json_field(run->stack, "agencies")) > 0) {
        run_give_up(run, JOB_FAILED,
                    "RFS would plan with the stack's own agency, and not with "
                    "credentials.plan_agency. Remove the agency from the RFS stack and rfs.agency "
                    "from config.yaml, or drop plan_agency.");
    } else {
        if (!run->stack)
            turn_to_scratch(run);
        planning_advance(run, look, take_items);
    }
}

static void look(Run *run)
{
    run_call(run, (RunCall){.path = "/metadata"}, take_poll);
}

static void look_for_scratch(Run *run);

static void take_scratch(Run *run, const HuaweiReply *reply)
{
    if (!stack_read_look(run, reply, look_for_scratch))
        return;
    if (!run->stack)
        string_replace(&run->stack_name, run->job->stack_name);
    look(run);
}

/* Looks for an earlier process's scratch stack first, since the real stack may be newer than it. */
static void look_for_scratch(Run *run)
{
    turn_to_scratch(run);
    run_call(run, (RunCall){.path = "/metadata"}, take_scratch);
}

void preview_begin(Run *run)
{
    bool plans = run->job->kind == JOB_APPLY;
    run->cleanup = plans && run->reattached ? cleanup_begin : NULL;
    if (!plans && !json_flag(run->record, "exists"))
        take_destroyed(run, NULL);
    else if (run->cleanup && run->job->mode == MODE_PREVIEW)
        look_for_scratch(run);
    else
        look(run);
}
