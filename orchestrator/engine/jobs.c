#include "engine/jobs.h"

#include "model/settings.h"
#include "store/catalog.h"
#include "store/plans.h"
#include "store/revisions.h"
#include "store/sqlite/damage.h"
#include "store/stacks.h"
#include "support/list.h"
#include "template/private_sources.h"
#include "template/variables.h"
#include "workers/executors/tofu/saved_plan.h"

#include <string.h>

static const LoadedRevision *load_revision(StoreLedger *ledger, const Inputs *inputs,
                                           GError **error)
{
    return store_ledger_revision(ledger, inputs ? inputs->revision_id : 0, error);
}

static char *state_lock(Store *store, const Stack *stack)
{
    OVERLOOK_DAMAGE(store);
    g_autoptr(Inputs) inputs =
        stack->state_inputs_id ? inputs_get(store, stack->state_inputs_id) : NULL;
    return inputs ? revisions_provider_lock(store, inputs->revision_id) : NULL;
}

/* A rotated secret stays in the state, and may still be valid. */
GPtrArray *jobs_secrets(StoreLedger *ledger, Id inputs_id, const Stack *stack)
{
    const Id ids[] = {inputs_id, stack->state_inputs_id, stack->good_inputs_id};
    GPtrArray *secrets = strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        /* Damaged earlier inputs must not fail the job, since deploying other inputs is how they
         * are mended. */
        OVERLOOK_DAMAGE(ledger->store);
        g_autoptr(Inputs) inputs =
            ids[i] && (i == 0 || ids[i] != ids[i - 1]) ? inputs_get(ledger->store, ids[i]) : NULL;
        const LoadedRevision *loaded = inputs ? load_revision(ledger, inputs, NULL) : NULL;
        g_autoptr(json_t) values = loaded ? inputs_values(loaded->revision, inputs) : NULL;
        if (values)
            g_ptr_array_extend_and_steal(secrets, variables_secrets(values, loaded->template));
    }
    return secrets;
}

void jobs_add_secrets(StoreLedger *ledger, Id inputs_id, const Stack *stack,
                      const json_t *own_values, Job *job)
{
    g_autoptr(json_t) encrypted = variables_encrypted(own_values);
    job->secrets = stacks_hidden_texts(ledger->store, stack->id);
    job->encrypted = job->secrets->len || json_object_size(encrypted) ? json_array() : NULL;
    JSON_EACH_FIELD (name, envelope, encrypted) {
        json_t *named = json_deep_copy(envelope);
        json_put_text(named, "name", name);
        json_array_append_new(job->encrypted, named);
    }
    g_ptr_array_extend_and_steal(job->secrets, jobs_secrets(ledger, inputs_id, stack));
}

/* A return to an earlier revision must destroy what a later one's private providers made. */
static void add_later_providers(StoreLedger *ledger, const Stack *stack, Job *job)
{
    g_autoptr(Inputs) inputs = job->state_lock && strstr(job->state_lock, PRIVATE_PROVIDERS) &&
                                       g_strcmp0(job->state_lock, job->provider_lock) != 0
                                   ? inputs_get(ledger->store, stack->state_inputs_id)
                                   : NULL;
    const LoadedRevision *later = inputs ? load_revision(ledger, inputs, NULL) : NULL;
    Bundle **templates[] = {&job->template, &job->registry_template};
    for (size_t i = 0; later && i < G_N_ELEMENTS(templates) && *templates[i]; i++) {
        g_autoptr(Bundle) own = *templates[i];
        *templates[i] = private_providers_borrow(own, later->template->files);
    }
}

static json_t *hooks_for(StoreLedger *ledger, const StackSet *set, const Task *task, const Job *job)
{
    g_autoptr(json_t) list =
        job->mode == MODE_PREVIEW ? catalog_active_hooks(ledger->store, set->owner_id) : NULL;
    if (json_array_size(list) == 0)
        return NULL;
    return json_pack("{sO s{ss ss ss ss ss}}", "list", list, "context", "account_id",
                     task->account_id, "account_name", task->account_name, "region", task->region,
                     set->kind == SET_OF_ONE_STACK ? "stack_name" : "set_name", set->name, "action",
                     job->kind == JOB_DESTROY ? "delete" : "deploy");
}

static bool plans_anew(const Task *task)
{
    return task->step == STEP_CHECK && task->retry_marks & RETRY_REPLANS;
}

/* The approved plan, or else the one that the task's own check has passed; or NULL. */
static GBytes *saved_plan(StoreLedger *ledger, const Operation *operation, const Task *task)
{
    if (task->step == STEP_ROLLBACK || operation_only_reads(operation) || plans_anew(task) ||
        (task->step == STEP_CHECK && !operation->preview))
        return NULL;
    Id owner = operation->preview && !(task->retry_marks & RETRY_REPLANS)
                   ? plans_find_saved(ledger->store, operation->preview, PLACE_OF(task))
                   : task->id;
    g_autoptr(GBytes) plan = plans_saved(ledger->store, owner);
    g_autoptr(GBytes) files = plan ? plans_files(ledger->store, owner) : NULL;
    return saved_plan_with_files(plan, files);
}

/* The plan that hooks judge counts too, so a template that they block never has the keys to deploy.
 */
static KeyUse key_use(const Operation *operation, JobMode mode)
{
    if (mode == MODE_RUN)
        return KEYS_TO_DEPLOY;
    return json_flag(operation->proposal, "by_guest") ? KEYS_FOR_GUEST : KEYS_TO_PLAN;
}

static json_t *addresses(const Operation *operation, const char *key, bool applies)
{
    return applies ? json_deep_copy(json_field(operation->proposal, key)) : NULL;
}

Job *jobs_make(StoreLedger *ledger, const JobOrder *order, GError **error)
{
    static const JobMode modes[] = {[OPERATION_RUNS] = MODE_RUN,
                                    [OPERATION_PREVIEWS] = MODE_PREVIEW,
                                    [OPERATION_CHECKS_DRIFT] = MODE_DRIFT};
    static const EngineMatch matches[] = {[PIN_NOTHING] = MATCH_NOTHING,
                                          [PIN_PROGRAM] = MATCH_PROGRAM,
                                          [PIN_VERSION] = MATCH_VERSION_AT_HOME,
                                          [PIN_STAGED] = MATCH_VERSION};
    const Operation *operation = order->operation;
    const Task *task = order->task;
    const Stack unborn = {.uuid = operation->uuid};
    const Stack *stack = order->instance ? &order->instance->stack : &unborn;
    g_autoptr(GBytes) plan = saved_plan(ledger, operation, task);
    if (operation->preview && task->step != STEP_ROLLBACK && !plans_anew(task) && !plan)
        return fail_null(error, ERR_INTERNAL, "the approved plan is missing from the database");
    g_autoptr(Inputs) inputs = inputs_get(ledger->store, order->inputs_id);
    const LoadedRevision *loaded = load_revision(ledger, inputs, error);
    if (!loaded)
        return NULL;
    g_autoptr(json_t) values = inputs_values(loaded->revision, inputs);
    JobMode mode = task->step == STEP_CHECK ? MODE_PREVIEW : modes[operation_mode(operation)];
    KeyRequest target = stack_set_target(order->set, PLACE_OF(task));
    target.use = key_use(operation, mode);
    target.operation_id = operation->uuid;
    target.requester = operation->requester;
    Bundle *registry_files = loaded->template->registry_files;
    Job *job = g_new(Job, 1);
    *job = (Job){
        .attempt_id = g_strdup(task->attempt_id),
        .kind = order->destroys ? JOB_DESTROY : JOB_APPLY,
        .mode = mode,
        .itemized = operation->plan_name != NULL,
        .plan = g_steal_pointer(&plan),
        .only = addresses(operation, "target", operation->partial),
        .replace =
            addresses(operation, "replace", operation->replaces && task->step != STEP_ROLLBACK),
        .member_owned = order->set->member_owned,
        .stack_name = stack_name(stack),
        .target = key_request_copy(&target),
        .registry_template = registry_files ? bundle_ref(registry_files) : NULL,
        .template = bundle_ref(loaded->template->files),
        .provider_lock = g_strdup(loaded->revision->provider_lock),
        .engine = g_strdup(loaded->revision->engine),
        .engine_version = g_strdup(revision_engine_version(loaded->revision)),
        .engine_match = matches[order->pin],
        .place = g_strjoin("/", order->set->uuid, task->account_id, task->region, NULL),
        .variables = variables_to_tfvars(values),

        .state = stacks_state(ledger->store, stack->id),
        .state_lock = state_lock(ledger->store, stack),
        .timeout = order->set->job_timeout,
        .memory_limit_mib = setting_number(order->set->policy, "job_memory_mib"),
    };
    jobs_add_secrets(ledger, task->inputs_id, stack, values, job);
    add_later_providers(ledger, stack, job);
    job->hooks = hooks_for(ledger, order->set, task, job);
    return job;
}
