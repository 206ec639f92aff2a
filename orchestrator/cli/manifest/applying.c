#include "cli/manifest/applying.h"

#include "api/errors.h"
#include "cli/consent.h"
#include "cli/follow.h"
#include "cli/manifest/apply_order.h"
#include "cli/manifest/apply_view.h"
#include "cli/output/restrictions_view.h"
#include "cli/output/summary.h"
#include "cli/output/waits.h"
#include "cli/provenance/statement.h"

enum {
    MAX_WAITS = 10
};

/* Waits for the set's active operation, which a schedule or auto-deploy may have started. Returns
   false if that operation will not end by itself. */
static bool wait_for_set(Cli *cli)
{
    Cli watcher = *cli;
    g_autofree char *path = cli_operation_path(cli, "active", "metadata");
    g_autoptr(json_t) active = cli_call(cli, "GET", path, NULL, NULL);
    if (!active || json_flag(active, "interrupted") || waits_on(active))
        return false;
    if (summary_is_finished(active))
        return true;
    print(cli->progress, "Waiting for another operation of %s.\n", cli->set_name);
    g_autoptr(json_t) ended = follow_operation(
        &watcher, json_text(active, "stack_set_operation_id"), FOLLOW_WATCHING, NULL);
    return ended != NULL;
}

static json_t *send_step(Cli *cli, const json_t *step, GError **error)
{
    for (int waits = 0;; waits++) {
        g_autoptr(GError) problem = NULL;
        json_t *answer = follow_send(cli, json_text(step, "method"), json_text(step, "path"),
                                     json_field(step, "body"), &problem);
        if (answer)
            return answer;
        bool in_the_way = error_kind(problem) == ERR_CONFLICT || error_kind(problem) == ERR_BUSY;
        if (!in_the_way || follow_was_interrupted() || waits == MAX_WAITS || !wait_for_set(cli))
            return fail_null(error, error_kind(problem), "set '%s': %s", cli->set_name,
                             problem->message);
    }
}

static StepResult result_of(const json_t *operation, ExitCode code)
{
    if (waits_on(operation) || code == EXIT_WAITING)
        return STEP_WAITING;
    if (!summary_is_complete(operation) || json_flag(operation, "withdrawn"))
        return STEP_FAILED;
    return code == EXIT_DONE ? STEP_DONE : STEP_PARTIAL;
}

static StepResult follow_step(Cli *cli, json_t *step, const char *id, GError **error)
{
    Cli own = *cli;
    own.exit_code = EXIT_DONE;
    json_t *operation = follow_operation(&own, id, FOLLOW_STEP, error);
    if (json_object_set_new(step, "operation", operation) != 0)
        return STEP_FAILED;
    cli->exit_code = exit_code_worse(cli->exit_code, own.exit_code);
    return result_of(operation, own.exit_code);
}

static StepResult carry_out(Cli *cli, json_t *step, GError **error)
{
    cli->set_name = json_text_or(step, "renamed_from", json_text(step, "stack_set_name"));
    g_autoptr(json_t) answer = send_step(cli, step, error);
    if (!answer)
        return error_kind(*error) == ERR_INTERNAL ? STEP_FAILED : STEP_REFUSED;
    cli->changed = true;
    restriction_warn_of_tags(answer);
    const char *id = json_text(answer, "stack_set_operation_id");
    /* A withdrawal names the operation that it has ended. */
    if (!id || g_str_has_suffix(json_text(step, "path"), "/stop")) {
        follow_catch_interrupts(false);
        return STEP_DONE;
    }
    print(cli->progress, "\n");
    return follow_step(cli, step, id, error);
}

/* Also copies the first error to the top level of `document`, as other commands do. */
static void record_error(json_t *document, json_t *step, const GError *error)
{
    g_autoptr(json_t) fields = api_error_to_json(error);
    json_object_update(step, fields);
    json_object_update_missing(document, fields);
    (void)fflush(stdout);
    print_styled(stderr, RED, "stackfan: ");
    print(stderr, "%s\n", error->message);
}

/* Without --keep-going, `apply` continues only past failures that an operation has tolerated. */
static bool ends_the_run(const Cli *cli, const json_t *step)
{
    bool tolerated =
        step_result(step) == STEP_DONE || summary_is_complete(json_field(step, "operation"));
    return follow_was_interrupted() || !(tolerated || cli_has(cli, FLAG_KEEP_GOING));
}

static void carry_out_all(Cli *cli, json_t *document, const json_t *in_use)
{
    json_t *steps = json_field(document, "steps");
    bool ended = false;
    JSON_EACH (step, steps) {
        /* It stands for a rollout of an earlier run. */
        if (json_field(step, "result")) {
            ended |= ends_the_run(cli, step);
            continue;
        }
        g_autoptr(GError) error = NULL;
        const json_t *obstacle = apply_order_obstacle(steps, step_index, in_use);
        bool left_out = ended || obstacle;
        StepResult result = left_out ? STEP_LEFT_OUT : carry_out(cli, step, &error);
        json_put_text(step, "result", STEP_RESULT_NAMES[result]);
        json_put_text(step, "held_back_by", json_text(obstacle, "stack_set_name"));
        if (error)
            record_error(document, step, error);
        ended |= !left_out && ends_the_run(cli, step);
    }
}

static ExitCode exit_code_of(const Cli *cli, const json_t *steps)
{
    ExitCode code = cli->exit_code;
    bool all_done = true;
    JSON_EACH (step, steps) {
        StepResult result = step_result(step);
        all_done &= result == STEP_DONE;
        if (result == STEP_FAILED || result == STEP_REFUSED)
            code = exit_code_worse(code, result == STEP_FAILED || cli->changed ? EXIT_FAILED
                                                                               : EXIT_REFUSED);
    }
    return all_done || code != EXIT_DONE ? code : EXIT_FAILED;
}

static bool any_removes(const json_t *steps)
{
    JSON_EACH (step, steps)
        if (json_flag(step, "removes"))
            return true;
    return false;
}

/* Maps each set's name to its current dependencies, which are needed only for removals. */
static json_t *fetch_in_use(Cli *cli, const json_t *steps, GError **error)
{
    g_autoptr(json_t) in_use = json_object();
    g_autoptr(json_t) by_set =
        any_removes(steps) ? json_group_by(steps, "stack_set_name") : json_object();
    JSON_EACH_FIELD (name, own, by_set) {
        g_autoptr(GError) problem = NULL;
        cli->set_name = json_text(json_array_get(own, 0), "stack_set_name");
        g_autofree char *path = cli_rfs_path(cli, "/metadata");
        g_autoptr(json_t) set = cli_call(cli, "GET", path, NULL, &problem);
        if (!set && error_kind(problem) != ERR_NOT_FOUND)
            return fail_null(error, error_kind(problem), "set '%s': %s", name, problem->message);
        json_object_set(in_use, name, json_field(set, "dependencies"));
    }
    return g_steal_pointer(&in_use);
}

/* Takes the rollouts of an earlier run to their ends. Each comes back as a step of its own. */
static json_t *finish_earlier_run(Cli *cli, const json_t *unfinished, GError **error)
{
    g_autoptr(json_t) steps = json_array();
    JSON_EACH (item, unfinished) {
        const char *id = json_text(item, "stack_set_operation_id");
        json_t *step = json_pack(
            "{sO so sb s[]}", "stack_set_name", json_field(item, "stack_set_name"), "description",
            json_sprintf("finish operation %.8s", id), "removes", false, "depends_on");
        json_array_append_new(steps, step);
        cli->set_name = json_text(step, "stack_set_name");
        cli->changed = true;
        StepResult result = follow_step(cli, step, id, error);
        if (*error)
            return NULL;
        json_put_text(step, "result", STEP_RESULT_NAMES[result]);
        print(cli->progress, "\n");
    }
    return g_steal_pointer(&steps);
}

static json_t *fetch_plan(Cli *cli, const json_t *manifest, GError **error)
{
    return follow_send(cli, "POST", "/stackfan/v1/manifest-plans", manifest, error);
}

/* The steps that are left depend on how an earlier run's rollouts end, so it then asks again. */
static json_t *plan_after_earlier_run(Cli *cli, const json_t *manifest, json_t **earlier,
                                      GError **error)
{
    g_autoptr(json_t) plan = fetch_plan(cli, manifest, error);
    const json_t *unfinished = json_field(plan, "unfinished");
    if (json_array_size(unfinished) == 0 || cli_has(cli, FLAG_DRY_RUN))
        return g_steal_pointer(&plan);
    *earlier = finish_earlier_run(cli, unfinished, error);
    return *earlier ? fetch_plan(cli, manifest, error) : NULL;
}

bool applying_run(Cli *cli, const json_t *manifest, GError **error)
{
    g_autoptr(json_t) earlier = NULL;
    g_autoptr(json_t) plan = plan_after_earlier_run(cli, manifest, &earlier, error);
    if (!plan)
        return false;
    json_object_del(plan, "unfinished");
    statement_offer_link(json_text(plan, "review_pull_request"));
    if (json_text(plan, "review_id"))
        print(cli->progress, "This goes by review %.8s.\n", json_text(plan, "review_id"));
    /* After an earlier run's rollout, the table of steps says how far that came. */
    if (follow_was_interrupted() && !earlier)
        return fail(error, ERR_INVALID, "interrupted; nothing was changed");
    json_t *steps = json_field(plan, "steps");
    apply_print_plan(cli->progress, steps);
    apply_print_overrides(cli->progress, json_field(plan, "overrides"));
    bool acts = !cli_has(cli, FLAG_DRY_RUN);
    bool removes = acts && any_removes(steps) && !(earlier && follow_was_interrupted());
    if (removes && !consent_confirm(cli, "Carry out the removals too?", error))
        return false;
    if (acts) {
        g_autoptr(json_t) in_use = fetch_in_use(cli, steps, error);
        if (!in_use)
            return false;
        JSON_EACH (step, earlier)
            json_array_insert(steps, step_index, step);
        carry_out_all(cli, plan, in_use);
        cli->exit_code = exit_code_of(cli, steps);
    }
    JSON_EACH (step, steps) {
        /* The body holds the template and the secrets, so it must not be printed. */
        json_object_del(step, "body");
        json_object_set_new(step, "done", json_boolean(step_result(step) == STEP_DONE));
    }
    if (!cli_print_json(cli, NULL, plan) && (acts || json_array_size(steps) == 0))
        apply_print_outcome(steps, json_array_size(json_field(plan, "overrides")) > 0);
    if (acts)
        apply_print_next(cli, plan);
    return true;
}
