#include "model/records.h"

#include "support/list.h"

#include <string.h>

json_t *inputs_values(const Revision *revision, const Inputs *inputs)
{
    json_t *values = json_copy(revision->variables);
    json_object_update(values, inputs->rule_values);
    json_object_update(values, inputs->upstream_values);
    json_object_update(values, inputs->overrides);
    json_object_update(values, inputs->builtins);
    return values;
}

const KindTraits *operation_traits(const Operation *operation)
{
    return &KINDS[operation->subject];
}

OperationMode operation_mode(const Operation *operation)
{
    return KINDS[operation->kind].mode;
}

bool operation_only_reads(const Operation *operation)
{
    return operation_mode(operation) != OPERATION_RUNS;
}

bool operation_plans_for_review(const Operation *operation)
{
    return operation->review && operation->kind == KIND_PREVIEW && !operation->origin;
}

Action operation_action(const Operation *operation)
{
    const KindTraits *traits = operation_traits(operation);
    return operation->retry_of && !traits->removes ? ACTION_REDEPLOY : traits->action;
}

OperationStatus operation_status(const Operation *operation)
{
    return phase_status(operation->phase == PHASE_AWAITING_RESUME ? operation->paused_in
                                                                  : operation->phase);
}

bool operation_changes_scope(const Operation *operation)
{
    const KindTraits *does = operation_traits(operation);
    return !operation->repeats && !does->follows_org && (does->creates || does->removes);
}

json_t *operation_all_targets(const Operation *operation)
{
    json_t *several = json_field(operation->proposal, "targets");
    return several ? json_incref(several) : json_pack("[O]", operation->targets);
}

json_t *operation_waves(const Operation *operation)
{
    return operation->waves ? json_loads(operation->waves, 0, NULL) : NULL;
}

char *waves_text(const json_t *waves)
{
    return json_array_size(waves) ? json_encode(waves, JSON_COMPACT) : NULL;
}

const char *operation_label(const Operation *operation)
{
    return KINDS[operation->kind].label;
}

char *stack_name(const Stack *stack)
{
    return g_strconcat(INSTANCE_STACK_PREFIX, stack->uuid, NULL);
}

KeyRequest stack_set_target(const StackSet *set, Place place)
{
    return (KeyRequest){
        .account_id = (char *)place.account_id,
        .region = (char *)place.region,
        .agency = (char *)json_text(set->agencies, "managed_agency_name"),
        .administration_account_id =
            (char *)json_text_or(set->agencies, "administration_account_id", set->owner_id),
        .administration_agency =
            (char *)json_text_or(set->agencies, "administration_agency_name",
                                 json_text(set->agencies, "administration_agency_urn")),
    };
}

char *units_join(const GPtrArray *chain)
{
    return strings_join(chain, "/");
}

GPtrArray *units_split(const char *units)
{
    g_auto(GStrv) ids = g_strsplit(units, "/", -1);
    GPtrArray *chain = strings_new();
    for (char **id = ids; *id; id++)
        strings_add(chain, *id);
    return chain;
}

void stack_set_free(StackSet *set)
{
    g_free(set->damage);
    g_free(set->uuid);
    g_free(set->owner_id);
    g_free(set->name);
    g_free(set->first_name);
    g_free(set->stack_region);
    g_free(set->description);
    g_free(set->stack_description);
    g_free(set->executor);
    json_decref(set->agencies);
    json_decref(set->preferences);
    json_decref(set->scope);
    json_decref(set->policy);
    json_decref(set->auto_deployer);
    g_free(set);
}

/* Terraform's heading proves nothing, since OpenTofu leaves it in a template's own lock. */
const char *revision_engine_version(const Revision *revision)
{
    if (revision->engine_version || !revision->provider_lock)
        return revision->engine_version;
    return strstr(revision->provider_lock, "by \"tofu init\"") ? "OpenTofu" : NULL;
}

bool engine_versions_agree(const char *a, const char *b)
{
    if (!a || !b)
        return true;
    return strchr(a, ' ') && strchr(b, ' ') ? g_str_equal(a, b)
                                            : strncmp(a, b, strcspn(a, " ")) == 0;
}

bool revisions_share_engine(const Revision *a, const Revision *b)
{
    return g_strcmp0(a->engine, b->engine) == 0 &&
           engine_versions_agree(revision_engine_version(a), revision_engine_version(b));
}

void revision_free(Revision *revision)
{
    g_free(revision->template_digest);
    g_free(revision->provider_lock);
    g_free(revision->engine);
    g_free(revision->engine_version);
    json_decref(revision->variables);
    json_decref(revision->rules_and_dependencies);
    json_decref(revision->variable_texts);
    g_free(revision);
}

void inputs_free(Inputs *inputs)
{
    g_free(inputs->hash);
    json_decref(inputs->overrides);
    json_decref(inputs->builtins);
    json_decref(inputs->rule_values);
    json_decref(inputs->upstream_values);
    g_free(inputs->own_hash);
    g_free(inputs);
}

void instance_free(Instance *instance)
{
    g_free(instance->damage);
    g_free(instance->account_id);
    g_free(instance->region);
    g_free(instance->account_name);
    g_free(instance->units);
    g_free(instance->status_message);
    g_free(instance->latest_operation_uuid);
    g_free(instance->stack.uuid);
    g_free(instance->stack.good_hash);
    g_free(instance->stack.good_own_hash);
    g_free(instance->placement);
    json_decref(instance->overrides);
    json_decref(instance->override_texts);
    g_free(instance);
}

void operation_free(Operation *operation)
{
    g_free(operation->uuid);
    g_free(operation->status_message);
    g_free(operation->caller_id);
    g_free(operation->retry_of);
    g_free(operation->engine_id);
    json_decref(operation->notices);
    json_decref(operation->targets);
    json_decref(operation->preferences);
    json_decref(operation->agencies);
    g_free(operation->requester);
    g_free(operation->approver);
    g_free(operation->reason);
    g_free(operation->schedule);
    g_free(operation->plan_name);
    g_free(operation->plan_description);
    g_free(operation->origin);
    g_free(operation->preview);
    g_free(operation->follow_up);
    g_free(operation->review);
    json_decref(operation->provenance);
    json_decref(operation->upstream);
    json_decref(operation->actor);
    json_decref(operation->proposal);
    g_free(operation->waves);
    g_free(operation);
}

void plan_free(Plan *plan)
{
    g_free(plan->inputs_hash);
    g_free(plan->state_mark);
    g_free(plan->shape);
    json_decref(plan->changes);
    json_decref(plan->items);
    json_decref(plan->warnings);
    g_bytes_unref(plan->saved_plan);
    g_free(plan);
}

void catalog_item_free(CatalogItem *item)
{
    g_free(item->uuid);
    g_free(item->kind);
    g_free(item->account_id);
    g_free(item->region);
    g_free(item->name);
    g_free(item->description);
    json_decref(item->settings);
    g_free(item);
}

void catalog_version_free(CatalogVersion *version)
{
    g_free(version->name);
    g_free(version->description);
    json_decref(version->details);
    g_free(version->digest);
    g_free(version);
}

void schedule_free(Schedule *schedule)
{
    g_free(schedule->damage);
    g_free(schedule->name);
    json_decref(schedule->definition);
    json_decref(schedule->creator);
    g_free(schedule->last_operation);
    g_free(schedule->last_error);
    g_free(schedule);
}

void region_tally_free(RegionTally *tally)
{
    g_free(tally->region);
    g_free(tally);
}

void task_free(Task *task)
{
    g_free(task->account_id);
    g_free(task->region);
    g_free(task->account_name);
    g_free(task->units);
    g_free(task->placement);
    g_free(task->attempt_id);
    g_free(task->inactivity);
    g_free(task->cause);
    g_free(task->failure_group);
    g_free(task->reason);
    g_free(task->deviation);
    g_free(task);
}

void credential_free(Credential *credential)
{
    g_free(credential->name);
    g_free(credential->account_id);
    g_free(credential->secret);
    g_free(credential->description);
    g_free(credential);
}

void audit_entry_free(AuditEntry *entry)
{
    char *texts[] = {entry->principal,  entry->action,        entry->resource,   entry->source,
                     entry->account_id, entry->call_identity, entry->request_id, entry->result,
                     entry->detail,     entry->note,          entry->reason,     entry->operation};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    json_decref(entry->changes);
    json_decref(entry->provenance);
    g_free(entry);
}

RegionTally region_tally_sum(const GPtrArray *tallies)
{
    RegionTally sum = {0};
    FOR_EACH (const RegionTally, tally, tallies) {
        sum.total += tally->total;
        for (TaskStatus status = 0; status < TASK_STATUS_COUNT; status++)
            sum.counts[status] += tally->counts[status];
    }
    return sum;
}

const char *task_public_cause(const Task *task)
{
    if (!task_is_finished(task->status))
        return task->inactivity;
    return task->cause ? task->cause : task->failure_group;
}

void task_set_public_cause(Task *task, char *text)
{
    bool is_group = task->status == TASK_FAILED && g_strcmp0(text, CAUSE_INOPERABLE) != 0 &&
                    g_strcmp0(text, CAUSE_DELETED) != 0;
    task->inactivity = task_is_finished(task->status) ? NULL : text;
    task->cause = task_is_finished(task->status) && !is_group ? text : NULL;
    task->failure_group = is_group ? text : NULL;
}
