#include "service/operations/proposal.h"

#include "engine/engine.h"
#include "engine/ledger/ledger.h"
#include "lifecycle/acceptance.h"
#include "lifecycle/queue.h"
#include "lifecycle/tolerance.h"
#include "model/provenance.h"
#include "model/review.h"
#include "model/settings.h"
#include "service/access/actor.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/operations/operations.h"
#include "service/restrictions/freeze_breaks.h"
#include "service/reviews/lookup.h"
#include "service/sets/draft.h"
#include "service/sets/home_regions.h"
#include "service/sets/policy.h"
#include "service/sets/provider_checks.h"
#include "service/sets/rules_and_dependencies.h"
#include "store/hidden_operations.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/retention.h"
#include "store/revisions.h"
#include "store/schedules.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "store/tasks.h"
#include "support/bounds.h"
#include "support/list.h"

enum {
    TASKS_IN_ONE_COMMIT = 1000 /* an operation of no more is never hidden */
};

/* Each mode has room of its own. */
static bool check_room(Call *call, const StackSet *set, OperationMode mode, GError **error)
{
    g_autoptr(Operation) obstacle = queue_obstacle(call_ledger(call), set, mode);
    if (!obstacle)
        return true;
    operation_fail_in_the_way(call, set, obstacle, ERR_CONFLICT, error);
    if (queue_capacity(set, mode) > 1 && obstacle->kind != KIND_LOOSEN)
        g_prefix_error(error, "a set holds at most %d unfinished operations; ",
                       queue_capacity(set, mode));
    return false;
}

Proposal *proposal_new(Call *call, const StackSet *set, Intent intent, GError **error)
{
    OperationKind kind = intent.previews ? KIND_PREVIEW : intent.kind;
    if (!executor_check(call_executor(call, set), error) ||
        !check_room(call, set, KINDS[kind].mode, error) ||
        !disk_check(&call->home->config->disk, error))
        return NULL;
    bool changes = KINDS[kind].mode == OPERATION_RUNS || kind == KIND_DRIFT_REPAIR;
    /* Nothing would catch a stand-alone stack up. */
    if (changes && set->kind == SET_OF_ONE_STACK &&
        !restrictions_check_place(call, set, (Place){set->owner_id, set->stack_region}, error))
        return NULL;
    Operation *operation = g_new(Operation, 1);
    *operation = (Operation){
        .uuid = g_uuid_string_random(),
        .set_id = set->id,
        .kind = kind,
        .subject = intent.kind,
        .actor = actor_of(call),
        /* RFS has no INOPERABLE: whoever deploys such a stack again has read why it failed. */
        .force = set->kind == SET_OF_ONE_STACK,
        .breaks_freezes = changes && freeze_break_matters(call, set) ? call->breaks_freezes : 0,
        .requester = call_person(call),
        .reason = g_strdup(call_reason(call)),
        .provenance = json_incref(call->receipt.entry->provenance),
        .base_revision = set->latest_revision,
        .schedule = call->schedule ? g_strdup(call->schedule->name) : NULL,
        .notices = json_array(),
        .agencies = json_incref(set->agencies),
        .caller_id = g_strdup(call->caller.account_id),
        .identity = call->caller.identity,
        /* A process that only reads has no engine, and proposes only to learn of a refusal. */
        .engine_id = call->home->engine ? g_strdup(engine_id(call->home->engine)) : NULL};
    Proposal *proposal = g_new(Proposal, 1);
    *proposal = (Proposal){call,
                           set,
                           operation,
                           NULL,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                           .unsaved = intent.unsaved};
    operation->review = g_strdup(intent.review);
    if (intent.review && intent.previews)
        proposal_put(proposal, "set", review_settings_of(set));
    if (call->is_guest)
        proposal_put(proposal, "by_guest", json_true());
    return proposal;
}

/* The call's own connection may have failed. If this one does too, the next engine cleans up. */
static void delete_hidden(const Proposal *proposal)
{
    store_end(proposal->call->store);
    g_autoptr(Store) store = home_open_store(proposal->call->home, NULL);
    if (!store)
        return;
    store_begin_write(store);
    hidden_operations_delete(store, proposal->operation->uuid);
    store_commit(store, NULL);
}

void proposal_free(Proposal *proposal)
{
    if (proposal->is_hidden)
        delete_hidden(proposal);
    operation_free(proposal->operation);
    g_clear_pointer(&proposal->regions, g_ptr_array_unref);
    g_hash_table_unref(proposal->totals);
    g_hash_table_unref(proposal->prepared);
    g_free(proposal);
}

/* The lifecycle keeps this order in any case. It is stored so that it is shown. */
static void place_home_region(Proposal *proposal, bool has_given_order)
{
    const char *home = set_home_region(proposal->set);
    const KindTraits *does = operation_traits(proposal->operation);
    GPtrArray *regions = proposal->regions;
    guint index = 0;
    if (!home || does->forgets ||
        !g_ptr_array_find_with_equal_func(regions, home, g_str_equal, &index))
        return;
    guint wanted = does->removes ? regions->len - 1 : 0;
    g_ptr_array_insert(regions, (int)wanted, g_ptr_array_steal_index(regions, index));
    if (has_given_order && index != wanted)
        proposal_notice(proposal, "The home region %s goes %s, whatever the region order says.",
                        home, does->removes ? "last" : "first");
}

bool proposal_set_targets(Proposal *proposal, json_t *targets, const json_t *base,
                          const json_t *given, GError **error)
{
    Operation *operation = proposal->operation;

    g_autoptr(GPtrArray) regions = json_to_strings(json_field(targets, "regions"));
    if (!preferences_check(given, error) || !preferences_check_order(given, regions, error))
        return false;
    g_autoptr(json_t) defaults = preferences_defaults();
    g_autoptr(json_t) inherited = preferences_merge(defaults, base);
    operation->targets = json_incref(targets);
    operation->preferences = preferences_merge(inherited, given);
    proposal->regions = preferences_order_regions(operation->preferences, regions);
    place_home_region(proposal, json_field(given, "region_order") != NULL);
    /* An inherited order is only a ranking, and may name other regions. */
    if (json_field(operation->preferences, "region_order"))
        json_object_set_new(operation->preferences, "region_order",
                            json_from_strings(proposal->regions));
    FOR_EACH (const char, region, proposal->regions)
        g_hash_table_insert(proposal->totals, g_strdup(region), g_new0(int, 1));
    return true;
}

bool proposal_stage(Proposal *proposal, const RolloutOptions *rollout, GError **error)
{
    Operation *operation = proposal->operation;
    const json_t *policy = proposal->set->policy;
    const json_t *given = rollout->waves;
    g_autoptr(json_t) waves = given ? set_policy_waves(proposal->call, proposal->set, given, error)
                                    : json_incref(json_field(policy, "waves"));
    if ((given && !waves) || !conditions_check_tags_known(proposal->call, waves, error) ||
        !set_policy_check_waves(proposal->call, proposal->set, waves, error))
        return false;
    operation->own_waves = given != NULL;
    operation->waves = given ? waves_text(waves) : NULL;
    operation->rollback_on_failure =
        !operation_traits(operation)->removes &&
        (rollout->rollback_on_failure.given ? rollout->rollback_on_failure.value
                                            : setting_is_on(policy, "rollback_on_failure"));
    return true;
}

void proposal_continue_from(Proposal *proposal, const Operation *earlier)
{
    json_decref(proposal->operation->provenance);
    proposal->operation->provenance = json_incref(earlier->provenance);
}

bool proposal_use_review(Proposal *proposal, const char *review_id, GError **error)
{
    g_autoptr(Review) review =
        review_id ? review_find_planned(proposal->call, review_id, error) : NULL;
    if (!review)
        return !review_id;
    Operation *operation = proposal->operation;
    string_replace(&operation->review, review->uuid);
    g_autoptr(json_t) stated = operation->provenance;
    operation->provenance =
        provenance_with_link(stated, json_text(review->provenance, "pull_request"));
    return true;
}

void proposal_depend(Proposal *proposal, const Revision *revision)
{
    Operation *operation = proposal->operation;
    JSON_EACH (dependency, json_field(revision->rules_and_dependencies, "dependencies")) {
        g_autoptr(GPtrArray) names = json_to_strings(operation->upstream);
        strings_add_once(names, json_text(dependency, "set"));
        json_decref(operation->upstream);
        operation->upstream = json_from_strings(names);
    }
}

void proposal_put(Proposal *proposal, const char *key, json_t *value)
{
    Operation *operation = proposal->operation;
    if (value && !operation->proposal)
        operation->proposal = json_object();
    json_object_set_new(operation->proposal, key, value);
}

void proposal_use_addresses(Proposal *proposal, const json_t *target, const json_t *replace)
{
    proposal->operation->partial = target != NULL;
    proposal->operation->replaces = replace != NULL;
    proposal_put(proposal, "target", json_deep_copy(target));
    proposal_put(proposal, "replace", json_deep_copy(replace));
    if (target)
        proposal_notice(proposal, "Only the --target addresses are applied, so no instance counts "
                                  "as having been deployed by this.");
}

bool proposal_add_task(Proposal *proposal, Place place, GError **error)
{
    (*(int *)g_hash_table_lookup(proposal->totals, place.region))++;
    return operation_traits(proposal->operation)->forgets
               ? confinement_check_account(proposal->call, proposal->set->name, place.account_id,
                                           error)
               : call_check_reach(proposal->call, proposal->set, place.account_id, error);
}

void proposal_notice(Proposal *proposal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(proposal->operation->notices, json_vsprintf(format, arguments));
    va_end(arguments);
}

static bool may_create_resources(const Operation *operation)
{
    return operation->kind == KIND_DRIFT_REPAIR ||
           !(operation_only_reads(operation) || operation_traits(operation)->removes);
}

bool proposal_prepare(Proposal *proposal, Id inputs_id, GError **error)
{
    Call *call = proposal->call;
    Executor *executor = call_executor(call, proposal->set);
    /* The inputs may be older than the home's credentials, or than the check. */
    bool checks_login = call->home->cloud->keys && may_create_resources(proposal->operation);
    /* The engine fails just the tasks that need what is damaged. */
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Inputs) inputs = inputs_id && (executor->prepare || checks_login)
                                   ? inputs_get(call->store, inputs_id)
                                   : NULL;
    if (!inputs ||
        !g_hash_table_add(proposal->prepared, g_memdup2(&inputs->revision_id, sizeof(Id))))
        return true;
    g_autoptr(Revision) revision = revisions_get(call->store, inputs->revision_id);
    if (!revision)
        return store_check(call->store, error);
    g_autoptr(Bundle) files = revisions_template(call->store, revision);
    if (store_has_damage(call->store))
        return true;
    g_autoptr(Template) template = template_load(files, error);
    if (!template || (checks_login && !provider_check_login(call, template, error)))
        return false;
    if (!executor->prepare)
        return true;
    g_autofree char *lock = template_prepare(call, proposal->set, template, revision, error);
    return lock != NULL;
}

static void note_concurrency(Proposal *proposal)
{
    const Operation *operation = proposal->operation;
    /* A drift check's preferences are for its repair. */
    Preferences preferences = operation_only_reads(operation)
                                  ? preferences_unbounded()
                                  : preferences_read(operation->preferences);
    const Executor *executor = call_executor(proposal->call, proposal->set);
    bool lowered = false;
    int at_once = 0;
    FOR_EACH (const char, region, proposal->regions) {
        int total = *(int *)g_hash_table_lookup(proposal->totals, region);
        int asked = scheduler_requested_concurrency(&preferences, total);
        int allowed = scheduler_concurrency(&preferences, total, 0);
        if (total > 0 && allowed < asked && !lowered) {
            proposal_notice(
                proposal,
                "Concurrency is %d, not %d: strict mode runs at most the failure tolerance + 1 "
                "at once. To reach %d, pass --tolerance %d or --soft.",
                allowed, asked, asked, asked - 1);
            lowered = true;
        }
        int here = MIN(allowed, total);
        at_once = preferences.parallel_regions ? at_once + here : MAX(at_once, here);
    }
    if (at_once == 0 && !operation->retry_of)
        proposal_notice(proposal, "The targets hold no instances, so there is nothing to do.");
    if (at_once > executor->capacity && executor->capacity_setting &&
        !operation_only_reads(operation))
        proposal_notice(proposal, "At most %d jobs run at once here, not %d. %s sets that.",
                        executor->capacity, at_once, executor->capacity_setting);
    if (executor->caveat)
        proposal_notice(proposal, "%s", executor->caveat);
}

void proposal_write(Proposal *proposal)
{
    if (proposal->operation->kind != KIND_LOOSEN)
        note_concurrency(proposal);
    audit_scope(proposal->call, proposal->set, proposal->operation);
    store_begin_write(proposal->call->store);
    store_ledger_forget((StoreLedger *)call_ledger(proposal->call));
    if (proposal->unsaved)
        sets_insert(proposal->call->store, proposal->unsaved);
    if (proposal->unsaved && operation_plans_for_review(proposal->operation))
        sets_keep_for_review(proposal->call->store, proposal->unsaved->id,
                             proposal->operation->review);
    proposal->operation->set_id = proposal->set->id;
    operations_insert(proposal->call->store, proposal->operation, proposal->regions);
    OVERLOOK_DAMAGE(proposal->call->store);
    /* A rival could start a follow-up meanwhile. That would have a later id than this operation,
       and yet be under way first. One that only reads has no place in the queue to lose. */
    proposal->may_hide = operation_only_reads(proposal->operation) ||
                         queue_has_no_rival(call_ledger(proposal->call), proposal->operation);
}

void proposal_write_task(Proposal *proposal, const Task *task)
{
    Store *store = proposal->call->store;
    tasks_insert(store, task);
    if (++proposal->written % STORE_PAGE_RECORDS != 0 || !proposal->may_hide ||
        !store_end_page(store) || proposal->written <= TASKS_IN_ONE_COMMIT)
        return;
    if (!proposal->is_hidden)
        hidden_operations_hide(store, proposal->operation->uuid);
    proposal->is_hidden = true;
    store_give_way(store);
}

static void save_schedule(const Proposal *proposal)
{
    Schedule *schedule = proposal->call->schedule;
    if (!schedule)
        return;
    string_replace(&schedule->last_operation, proposal->operation->uuid);
    schedules_save_run(proposal->call->store, schedule);
}

static json_t *stack_answer(const StackSet *set, const Operation *operation)
{
    if (operation_traits(operation)->removes)
        return json_object();
    return json_pack("{ss ss*}", operation->plan_name ? "execution_plan_id" : "deployment_id",
                     operation->uuid, "stack_id",
                     operation_traits(operation)->creates ? set->uuid : NULL);
}

/* The review has one audit entry and one answer for all of its previews. */
static json_t *commit_for_review(Proposal *proposal, GError **error)
{
    Call *call = proposal->call;
    if (!store_commit(call->store, error))
        return NULL;
    proposal->is_hidden = false;
    return engine_drive(call->home->engine, proposal->operation->uuid, error)
               ? operation_answer(proposal->operation)
               : NULL;
}

json_t *proposal_commit(Proposal *proposal, GError **error)
{
    Call *call = proposal->call;
    if (!confinement_check_proposal(call, proposal->set, proposal->operation, error))
        return NULL;
    if (proposal->is_hidden)
        hidden_operations_reveal(call->store, proposal->operation);
    if (operation_plans_for_review(proposal->operation))
        return commit_for_review(proposal, error);
    save_schedule(proposal);
    AuditEntry *entry = call->receipt.entry;
    g_free(entry->note);
    entry->note = acceptance_submit(call_ledger(proposal->call), proposal->operation);
    if (proposal->operation->breaks_freezes) {
        freeze_break_audit(call, proposal->set);
        freeze_break_notify(call, proposal->set, proposal->operation->uuid);
    }
    if (!entry->operation)
        entry->operation = g_strdup(proposal->operation->uuid);
    if (!proposal->operation->accepted)
        audit_mark_proposed(proposal->call);
    const Retention *retention = &proposal->call->home->config->retention;
    gint64 cap_start = now_ms() - CAP_PERIOD_MILLISECONDS;
    bool is_trimmed =
        retention_apply_if_small(call->store, proposal->set->id, retention, cap_start);
    plans_discard_before(proposal->call->store, now_ms() - (gint64)retention->plans * 1000);
    g_autoptr(json_t) answer = proposal->set->kind == SET_OF_ONE_STACK
                                   ? stack_answer(proposal->set, proposal->operation)
                                   : operation_answer(proposal->operation);
    if (!call_commit(call, answer, error))
        return NULL;
    proposal->is_hidden = false;
    /* The request has taken effect, whatever becomes of these two. The engine completes an
     * acceptance. */
    if (call_complete_acceptance(call, proposal->set->id, NULL) && !is_trimmed)
        retention_apply_in_pages(call->store, proposal->set->id, retention, cap_start);
    store_forget_failure(call->store);
    return engine_drive(call->home->engine, proposal->operation->uuid, error)
               ? g_steal_pointer(&answer)
               : NULL;
}
