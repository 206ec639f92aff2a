#include "lifecycle/queue.h"

#include "lifecycle/home_region.h"
#include "lifecycle/reviews.h"

int queue_capacity(const StackSet *set, OperationMode mode)
{
    return set->parallel_operations || mode != OPERATION_RUNS ? MAX_PARALLEL_OPERATIONS : 1;
}

Operation *queue_obstacle(Ledger *ledger, const StackSet *set, OperationMode mode)
{
    g_autoptr(GPtrArray) unfinished = ledger->unfinished(ledger, set->id);
    for (guint i = unfinished->len; i-- > 0;)
        if (operation_mode(unfinished->pdata[i]) != mode)
            g_ptr_array_remove_index(unfinished, i);
    FOR_EACH (const Operation, other, unfinished)
        if (other->kind == KIND_LOOSEN)
            return g_ptr_array_steal_index(unfinished, other_index);
    return (int)unfinished->len < queue_capacity(set, mode)
               ? NULL
               : g_ptr_array_steal_index(unfinished, 0);
}

bool queue_has_no_rival(Ledger *ledger, const Operation *operation)
{
    g_autoptr(GPtrArray) unfinished = ledger->unfinished(ledger, operation->set_id);
    FOR_EACH (const Operation, other, unfinished)
        if (other->id != operation->id &&
            (!operation_only_reads(other) || other->kind == KIND_DRIFT_REPAIR))
            return false;
    return true;
}

bool queue_awaits_guards(Ledger *ledger, const Operation *operation)
{
    g_autoptr(GPtrArray) unfinished = ledger->unfinished(ledger, operation->set_id);
    FOR_EACH (const Operation, other, unfinished)
        if (other->id < operation->id && !operation_only_reads(other) &&
            (other->kind == KIND_LOOSEN || operation->kind == KIND_LOOSEN))
            return true;
    return false;
}

/* The later operation may carry the earlier one's change, so it waits to learn which waves that has
 * passed. */
static bool must_follow(const Operation *later, const Operation *earlier)
{
    const KindTraits *does = operation_traits(later);
    bool goes_round = later->own_waves && !later->waves;
    return earlier->waves && (does->staged || later->waves) && !goes_round &&
           does->removes == operation_traits(earlier)->removes;
}

static bool must_not_overlap(Ledger *ledger, const Operation *one, const Operation *other)
{
    /* An operation keeps the guards that it began with. */
    if (one->kind == KIND_LOOSEN || other->kind == KIND_LOOSEN ||
        ledger->share_a_place(ledger, one->id, other->id))
        return true;
    g_autoptr(StackSet) set = ledger->set(ledger, one->set_id);
    return set && home_binds(ledger, set, one->id, other->id);
}

/* An automatic rollback takes the place in the queue of the rollout that it undoes. */
static bool is_ahead_upstream(Ledger *ledger, const Operation *other, const Operation *operation)
{
    if (operation_only_reads(other) || other->kind == KIND_LOOSEN)
        return false;
    if (other->id < operation->id)
        return true;
    g_autoptr(Operation) origin = operation_traits(other)->follows_up && other->origin
                                      ? ledger->operation(ledger, other->origin)
                                      : NULL;
    return origin && origin->id < operation->id;
}

/* Whether the operation is `id`, or may wait for it through any others. */
static bool leads_to(Ledger *ledger, const Operation *operation, Id id, GHashTable *visited)
{
    if (operation->id == id)
        return true;
    if (operation->phase != PHASE_QUEUED ||
        !g_hash_table_add(visited, g_memdup2(&operation->id, sizeof(Id))))
        return false;
    g_autoptr(GPtrArray) own = ledger->unfinished(ledger, operation->set_id);
    FOR_EACH (const Operation, other, own)
        if (other->id < operation->id && !operation_only_reads(other) &&
            leads_to(ledger, other, id, visited))
            return true;
    g_autoptr(GPtrArray) upstream = ledger->unfinished_upstream(ledger, operation);
    FOR_EACH (const Operation, other, upstream)
        if (is_ahead_upstream(ledger, other, operation) && leads_to(ledger, other, id, visited))
            return true;
    return false;
}

/* Two sets can depend on each other through different revisions. A newer rollback then gives way,
   or the two would wait for ever. */
static bool gives_way(Ledger *ledger, const Operation *other, const Operation *operation)
{
    if (other->id < operation->id)
        return false;
    g_autoptr(GHashTable) visited =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return leads_to(ledger, other, operation->id, visited);
}

Operation *queue_blocker(Ledger *ledger, const Operation *operation)
{
    if (operation->phase != PHASE_QUEUED)
        return NULL;
    if (operation_only_reads(operation))
        return review_blocker(ledger, operation);
    g_autoptr(GPtrArray) own = ledger->unfinished(ledger, operation->set_id);
    FOR_EACH (const Operation, other, own)
        if (other->id < operation->id && !operation_only_reads(other) &&
            (must_follow(operation, other) || must_not_overlap(ledger, operation, other)))
            return g_ptr_array_steal_index(own, other_index);
    g_autoptr(GPtrArray) upstream = ledger->unfinished_upstream(ledger, operation);
    FOR_EACH (const Operation, other, upstream)
        if (is_ahead_upstream(ledger, other, operation) && !gives_way(ledger, other, operation))
            return g_ptr_array_steal_index(upstream, other_index);
    return NULL;
}

Operation *queue_waits_for(Ledger *ledger, const Operation *operation)
{
    g_autoptr(Operation) first = queue_blocker(ledger, operation);
    /* The loop follows only older operations, so it always ends. */
    Id newest = first ? first->id : 0;
    for (Operation *link = first ? queue_blocker(ledger, first) : NULL; link;) {
        if (phase_awaits_a_person(link->phase))
            return link;
        g_autoptr(Operation) passed = link;
        link = passed->id < newest ? queue_blocker(ledger, passed) : NULL;
        newest = passed->id;
    }
    return g_steal_pointer(&first);
}
