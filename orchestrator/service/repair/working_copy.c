#include "service/repair/working_copy.h"

#include "engine/inputs.h"
#include "engine/jobs.h"
#include "engine/upstream.h"
#include "service/sets/draft.h"
#include "service/sets/rules_and_dependencies.h"
#include "service/views/views.h"
#include "store/revisions.h"
#include "support/process.h"
#include "template/variables.h"
#include "workers/executors/tofu/provider_source.h"
#include "workers/job_keys.h"

/* Those that failed, if any have, so that a plan shows what is left to do. */
static Id own_inputs(const Instance *instance)
{
    const Stack *stack = &instance->stack;
    return instance->failed_operation_id || !stack->good_inputs_id ? stack->attempted_inputs_id
                                                                   : stack->good_inputs_id;
}

static Inputs *compose(Call *call, const StackSet *set, const Instance *instance,
                       const Draft *draft, GError **error)
{
    const Account *account = org_account(call->org, instance->account_id);
    if (!account)
        return fail_null(error, ERR_INVALID,
                         "the account has left, so only its own revision can be checked out");
    if (!dependencies_check_return(call, set, draft->revision, error))
        return NULL;
    g_autofree char *reason = NULL;
    json_t *values =
        upstream_values(call->store, set, draft->revision, PLACE_OF(instance), &reason);
    if (!values)
        return fail_null(error, ERR_CONFLICT, "its values are not known yet. %s", reason);
    Inputs *inputs =
        inputs_compose((InputsBasis){call->home->vault, set, draft->revision, draft->template},
                       account, instance->region, instance->overrides);
    upstream_complete(inputs, values, call->home->vault);
    return inputs;
}

static bool gave_up(void *call)
{
    return process_cancelled(((Call *)call)->cancel_fd);
}

/* Without a lock, the keys are those for plans, where the home has such. */
static bool put_keys(json_t *copy, Call *call, const StackSet *set, const Instance *instance,
                     const Draft *draft, const json_t *values, KeyUse use, GError **error)
{
    g_autofree char *person = call_person(call);
    g_autofree char *id = g_uuid_string_random();
    KeyRequest target = stack_set_target(set, PLACE_OF(instance));
    target.use = use;
    target.operation_id = id;
    target.requester = person;
    g_autoptr(Job) job = g_new(Job, 1);
    *job = (Job){.member_owned = set->member_owned,
                 .target = key_request_copy(&target),
                 .template = bundle_ref(draft->template->files)};
    jobs_add_secrets((StoreLedger *)call_ledger(call), 0, &instance->stack, values, job);
    g_autoptr(JobKeys) keys = job_keys_fetch(call->home->cloud, job, gave_up, call, error);
    if (!keys)
        return false;
    json_object_set(copy, "keys", keys->env);
    view_put_time(copy, "keys_expire_time", keys->expire_time);
    return true;
}

static json_t *view_files(const Call *call, const Draft *draft)
{
    const TofuSettings *settings = &call->home->config->tofu;
    const Revision *revision = draft->revision;
    Preparation preparation = {draft->template->files, draft->template->registry_files,
                               .lock = revision->provider_lock};
    json_t *copy = json_pack("{so si}", "template_files",
                             bundle_to_json(provider_source_choose(settings, &preparation)),
                             "revision", revision->number);
    json_put_text(copy, "provider_lock", revision->provider_lock);
    json_put_text(copy, "engine_version", revision_engine_version(revision));
    /* These are paths of the server's machine, where only the home's owner is. */
    TofuSettings engine = *settings;
    if (!call->principal && tofu_choose_engine(&engine, revision->engine, NULL)) {
        json_put_text(copy, "binary", engine.binary);
        json_put_text(copy, "provider_mirror", engine.provider_mirror);
    }
    return copy;
}

json_t *working_copy_make(Call *call, const StackSet *set, const Instance *instance,
                          const CheckoutRequest *request, GError **error)
{
    Ledger *ledger = call_ledger(call);
    Id inputs_id = request->revision ? 0 : own_inputs(instance);
    int number = inputs_id           ? ledger->inputs(ledger, inputs_id).revision
                 : request->revision ? request->revision
                                     : set->latest_revision;
    g_autoptr(Draft) draft = draft_at(call, set, number, error);
    if (!draft)
        return NULL;
    g_autoptr(Inputs) inputs =
        inputs_id ? inputs_get(call->store, inputs_id) : compose(call, set, instance, draft, error);
    if (*error || !call_check_store(call, error))
        return NULL;
    g_autoptr(json_t) values = inputs_values(draft->revision, inputs);
    g_autofree char *variables = variables_to_tfvars(values);
    g_autoptr(json_t) copy = view_files(call, draft);
    json_put_text(copy, "variables", variables);
    return !request->with_keys ||
                   put_keys(copy, call, set, instance, draft, values,
                            request->read_only ? KEYS_TO_PLAN : KEYS_TO_DEPLOY, error)
               ? g_steal_pointer(&copy)
               : NULL;
}
