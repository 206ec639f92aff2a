/* Promise 10. The lifecycle is called here only to get the facts that are judged. */
#include "oracle.h"

#include "lifecycle/facts.h"

void oracle_result_taken(World *world, const ModelJob *job)
{
    if (job->role == JOB_CHECKS_HEALTH || job->result.kind == RESULT_NOT_STARTED ||
        (job->result.no_region && oracle_check_disabled(world, job)))
        return;
    ModelOperation *model = model_operation(world, job->operation_id);
    SeenStack *stack = &world->oracle->stacks[job->stack_id];
    bool succeeded = job->result.kind == RESULT_SUCCEEDED;
    TaskStatus status = model_task_at(model, job->place)->task.status;
    if (job->role != JOB_PLANS) {
        stack->instance_id =
            world->oracle->sets[model->operation.set_id - 1].last.instances[job->place].id;
        stack->last_job_succeeded = succeeded && job->step == STEP_MAIN && job->role == JOB_APPLIES;
        stack->last_job_failed =
            job->step == STEP_ROLLBACK || !(succeeded || job->result.kind == RESULT_STOPPED);
        bool plan_is_older = job->step == STEP_MAIN && model->operation.preview &&
                             model_id(model->operation.preview) < stack->check_id;
        stack->has_found_drift &= !succeeded || plan_is_older || job_is_targeted(world, job);
        if (stack->last_job_succeeded && !job_is_targeted(world, job))
            stack->hand_edit = HAND_EDIT_NONE;
    } else if (job->step == STEP_CHECK) {
        /* A hook's failure counts as the last job, and changes nothing in the cloud. */
        stack->instance_id = succeeded ? stack->instance_id : 0;
    } else if (operation_mode(&model->operation) == OPERATION_CHECKS_DRIFT &&
               (status == TASK_COMPLETE || status == TASK_FAILED)) {
        stack->last_check_failed = !succeeded;
        /* After a job that did not succeed, a check can no longer see earlier drift. */
        bool is_blind =
            stack->has_found_drift && !model_stack(world, job->stack_id)->stack.last_attempt_ok;
        stack->last_check_was_clean = succeeded && !job->found_changes && !is_blind;
        stack->has_found_drift = succeeded ? !stack->last_check_was_clean : stack->has_found_drift;
        stack->check_id = succeeded ? job->operation_id : stack->check_id;
    }
}

static bool has_a_job(const World *world, Id stack_id)
{
    for (int i = 0; i < world->job_count; i++) {
        const ModelJob *job = &world->jobs[i];
        if (job->stack_id == stack_id && job->role < JOB_PLANS && !job->has_ended)
            return true;
    }
    return false;
}

static int content_of_today(World *world, int set, int place)
{
    const ModelSet *model = &world->records.sets[set];
    ModelInputs inputs =
        model_compose(world, set, model->latest, place, model->instances[place].override);
    if (model->revisions[model->latest].definition.depends)
        inputs.output =
            model_stack(world, world->records.sets[!set].instances[place].stack_id)->output;
    return model_content(world, model_intern(world, inputs));
}

/* Returns what is wrong with the facts, or NULL. */
static const char *falsehood(World *world, int set, int place, const Instance *instance,
                             const Facts *facts)
{
    const SeenStack *seen = &world->oracle->stacks[instance->stack.id];
    bool is_running = facts->activity == ACTIVITY_RUNNING;
    if (has_a_job(world, instance->stack.id) && !is_running)
        return "has a job, and is not said to be running";
    if ((facts_state(facts) == STATE_INACTIVE) == model_is_active(world, place))
        return "is wrong about its account";
    if (seen->has_found_drift != (facts->drift == DRIFT_FOUND))
        return "is wrong about the drift that was found";
    if (seen->last_check_failed ? facts->drift <= DRIFT_CLEAN : facts->drift == DRIFT_CHECK_FAILED)
        return "is wrong about whether its last check failed";
    if (seen->last_check_was_clean && facts->drift != DRIFT_CLEAN)
        return "was found clean, and is not said to be";
    if (is_running || !model_is_active(world, place))
        return NULL;
    if (instance->region_disabled && facts_have(facts, STATE_CURRENT))
        return "was skipped for its region, and is said to be current";
    /* A skipped region clears a failure that has left nothing there. */
    bool is_void = !facts->deployed && instance->stack.resource_count == 0 &&
                   world->records.sets[set].skips_disabled_regions && instance->region_disabled;
    if (seen->instance_id == instance->id && seen->last_job_failed && !facts->failed && !is_void)
        return "has failed, and is not said to have";
    if (seen->instance_id == instance->id && instance->last_job != LAST_JOB_LOST &&
        seen->last_job_succeeded != (instance->last_job == LAST_JOB_SUCCEEDED))
        return "is wrong about its last job";
    if (facts->deployed && !facts->behind && seen->hand_edit)
        return "was edited by hand, and is not said to be behind";
    if (facts->deployed && !facts->behind &&
        world->oracle->sets[set].holder[place] == instance->stack.id &&
        world->cloud[set][place].content != content_of_today(world, set, place))
        return "lacks today's inputs, and is not said to be behind";
    return NULL;
}

static void check_instance(World *world, int set_index, int place, bool must_be_settled)
{
    Ledger *ledger = &world->ledger;
    Id id = world->records.sets[set_index].instances[place].id;
    if (!id || id == world->damaged_instance)
        return;
    bool met_damage = world->met_damage;
    world->met_damage = false;
    g_autoptr(StackSet) set = ledger->set(ledger, set_index + 1);
    g_autoptr(GPtrArray) unfinished = ledger->unfinished(ledger, set->id);
    g_autoptr(Instance) instance = ledger->instance(ledger, set->id, model_place(place));
    Facts facts = facts_of(ledger, set, unfinished, model_place(place), instance);
    bool is_exempt = model_restriction(world, set_index, place, RESTRICTION_EXEMPTION);
    if ((facts_state(&facts) == STATE_EXEMPT) != (is_exempt && model_is_active(world, place)) ||
        (is_exempt && facts_have(&facts, STATE_CURRENT)))
        oracle_fail(world, 13, "%s in %s/%s is wrong about its exemption", set->name,
                    instance->account_id, instance->region);
    const char *wrong = must_be_settled && (facts.failed || facts.behind || facts.activity)
                            ? "has converged, and is not said to have"
                            : falsehood(world, set_index, place, instance, &facts);
    if (wrong)
        oracle_fail(world, 10, "%s in %s/%s %s", set->name, instance->account_id, instance->region,
                    wrong);
    world->met_damage = met_damage;
}

void oracle_check_facts(World *world)
{
    for (int set = 0; set < SETS; set++)
        for (int place = 0; place < PLACES; place++)
            check_instance(world, set, place, false);
}

void oracle_check_settled(World *world, int set, int place)
{
    check_instance(world, set, place, true);
}
