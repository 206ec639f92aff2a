#include "service/operations/retries.h"

#include "lifecycle/catch_up.h"
#include "lifecycle/retries.h"
#include "service/access/audit_changes.h"
#include "service/operations/deletion_preview.h"
#include "service/operations/operations.h"
#include "service/operations/proposal.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/skips.h"

enum {
    TASK_PAGE = 1000
};

static char *place_key(const char *account_id, const char *region)
{
    return g_strjoin("/", text_or(account_id, ""), text_or(region, ""), NULL);
}

static GHashTable *index_places(const json_t *places)
{
    GHashTable *keys = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    JSON_EACH (place, places)
        g_hash_table_add(
            keys, place_key(json_text(place, "stack_domain_id"), json_text(place, "region")));
    return keys;
}

static bool is_among(GHashTable *places, const Task *task)
{
    g_autofree char *both = place_key(task->account_id, task->region);
    g_autofree char *account = place_key(task->account_id, NULL);
    g_autofree char *region = place_key(NULL, task->region);
    return g_hash_table_contains(places, both) || g_hash_table_contains(places, account) ||
           g_hash_table_contains(places, region);
}

/* Stops reading once it has `enough` tasks. `only` is as a request's stack_instances. */
static GPtrArray *undone_tasks(Call *call, const StackSet *set, const Operation *original,
                               const json_t *only, guint enough)
{
    g_autoptr(GHashTable) places = index_places(only);
    GPtrArray *undone = list_new(task_free);
    g_autoptr(GPtrArray) tallies = operations_tallies(call->store, original->id);
    RegionTally sum = region_tally_sum(tallies);
    bool more = sum.counts[TASK_COMPLETE] + sum.counts[TASK_UNCHANGED] < sum.total;
    for (Page page = {.limit = TASK_PAGE}; more && undone->len < enough;) {
        g_autoptr(GPtrArray) tasks = tasks_list(call->store, original->id, (ListFilter){0}, page);
        g_ptr_array_set_free_func(tasks, NULL);
        more = tasks->len == TASK_PAGE;
        FOR_EACH (Task, task, tasks) {
            page.after = task->id;
            if ((!only || is_among(places, task)) &&
                retry_takes(call_ledger(call), set, original, task))
                g_ptr_array_add(undone, task);
            else
                task_free(task);
        }
    }
    return undone;
}

static Proposal *propose(Call *call, const StackSet *set, const Operation *original,
                         const RetryRequest *request, GError **error)
{
    if (!phase_is_finished(original->phase)) {
        operation_fail_in_the_way(call, set, original, ERR_CONFLICT, error);
        return NULL;
    }
    g_autoptr(Proposal) proposal =
        operation_check_may_continue(call, original, error)
            ? proposal_new(call, set, (Intent){.kind = original->kind}, error)
            : NULL;
    if (!proposal || !retry_inherit(call_ledger(call), set, original, proposal->operation, error) ||
        !proposal_set_targets(proposal, original->targets, original->preferences,
                              request->preferences, error))
        return NULL;
    Operation *operation = proposal->operation;
    operation->force = request->force;
    if (!operation->reason)
        operation->reason = g_strdup(original->reason);
    proposal_continue_from(proposal, original);
    operation->upstream = json_incref(original->upstream);
    operation->proposal = json_incref(original->proposal);
    if (original->revision && original->revision != set->latest_revision &&
        !operation->proposed_revision)
        proposal_notice(proposal, "This retries with revision %d, though the latest is %d.",
                        original->revision, set->latest_revision);
    return g_steal_pointer(&proposal);
}

typedef struct {
    StackSet *set;
    Proposal *proposal;
    GPtrArray *tasks;
} Retry;

static void retry_clear(Retry *retry)
{
    g_clear_pointer(&retry->tasks, g_ptr_array_unref);
    g_clear_pointer(&retry->proposal, proposal_free);
    g_clear_pointer(&retry->set, stack_set_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Retry, retry_clear)

static bool plan_for(Retry *retry, Call *call, const StackSet *set, const Operation *original,
                     const RetryRequest *request, guint enough, GError **error)
{
    retry->proposal = propose(call, set, original, request, error);
    if (!retry->proposal)
        return false;
    retry->tasks = undone_tasks(call, set, original, request->stack_instances, enough);
    FOR_EACH (const Task, task, retry->tasks)
        if (!proposal_add_task(retry->proposal, PLACE_OF(task), error))
            return false;
    if (request->stack_instances && retry->tasks->len == 0)
        return fail(error, ERR_CONFLICT,
                    "operation %.8s left nothing to retry in those accounts and regions; 'stackfan "
                    "op show %s %.8s --tasks' lists its instances",
                    original->uuid, set->name, original->uuid);
    return retry->tasks->len > 0 || retry_has_checks_left(call_ledger(call), original) ||
           fail(error, ERR_CONFLICT,
                "operation %.8s left nothing to retry; to retry an "
                "earlier one, give its id from 'stackfan op list %s'",
                original->uuid, set->name);
}

static bool plan(Retry *retry, Call *call, const RetryRequest *request, GError **error)
{
    retry->set = call_find_set_to_change(call, &request->operation.set, error);
    g_autoptr(Operation) original =
        retry->set ? operation_service_find(call, retry->set, request->operation.id, error) : NULL;
    return original && plan_for(retry, call, retry->set, original, request, G_MAXUINT, error);
}

bool operation_can_retry(Call *call, const StackSet *set, const Operation *operation,
                         GError **error)
{
    g_auto(Retry) retry = {0};
    /* One task answers the question, unless any of them may be out of the owner's reach. */
    guint enough = set->member_owned || limits_units(call->limits, set->name) ? G_MAXUINT : 1;
    return call_check_may_change(call, set, error) &&
           plan_for(&retry, call, set, operation, &(RetryRequest){0}, enough, error);
}

static DeletionPreview *preview_of(const Retry *retry, bool lists)
{
    const Operation *operation = retry->proposal->operation;
    DeletionPreview *preview = deletion_preview_new(operation_traits(operation)->forgets, lists);
    if (!operation_traits(operation)->removes)
        return preview;
    FOR_EACH (const Task, task, retry->tasks) {
        g_autoptr(Instance) instance =
            instances_find(retry->proposal->call->store, retry->set->id, PLACE_OF(task));
        if (instance)
            deletion_preview_add(preview, retry->proposal, task, instance);
    }
    return preview;
}

json_t *retry_service_preview(Call *call, const RetryRequest *request, GError **error)
{
    g_auto(Retry) retry = {0};
    g_autoptr(DeletionPreview) preview =
        plan(&retry, call, request, error) ? preview_of(&retry, true) : NULL;
    return preview ? view_deletion_preview(preview) : NULL;
}

static json_t *commit(const Retry *retry, GError **error)
{
    Proposal *proposal = retry->proposal;
    FOR_EACH (const Task, task, retry->tasks)
        if (!operation_traits(proposal->operation)->removes &&
            !proposal_prepare(proposal, task->inputs_id, error))
            return NULL;
    int revision = proposal->operation->proposed_revision;
    g_autoptr(Draft) draft =
        revision ? draft_at(proposal->call, proposal->set, revision, error) : NULL;
    if (revision && !draft)
        return NULL;
    if (draft)
        audit_revision(proposal->call, proposal->set, draft);
    proposal_write(proposal);
    FOR_EACH (Task, task, retry->tasks) {
        task->operation_id = proposal->operation->id;
        proposal_write_task(proposal, task);
    }
    return proposal_commit(proposal, error);
}

json_t *retry_service_start(Call *call, const RetryRequest *request, GError **error)
{
    g_auto(Retry) retry = {0};
    g_autoptr(DeletionPreview) preview =
        plan(&retry, call, request, error) ? preview_of(&retry, false) : NULL;
    return preview && deletion_preview_check(preview, request->expected_digest, error)
               ? commit(&retry, error)
               : NULL;
}

json_t *retry_service_catch_up(Call *call, const StackSet *set, const Operation *original,
                               const GPtrArray *instances, GError **error)
{
    g_autoptr(json_t) places = json_array();
    FOR_EACH (const Instance, instance, instances)
        json_array_append_new(places, json_pack("{ss ss}", "stack_domain_id", instance->account_id,
                                                "region", instance->region));
    g_auto(Retry) retry = {0};
    RetryRequest request = {.force = original->force, .stack_instances = places};
    if (!plan_for(&retry, call, set, original, &request, G_MAXUINT, error))
        return NULL;
    Operation *operation = retry.proposal->operation;
    /* It is still that person's change, so a separate approver must be someone else. */
    string_replace(&operation->requester, original->requester);
    catch_up_mark(call_ledger(call), original, instances, operation);
    proposal_notice(retry.proposal, "This catches up what operation %.8s had to pass over.",
                    original->uuid);
    return commit(&retry, error);
}
