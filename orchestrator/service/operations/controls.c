#include "service/operations/controls.h"

#include "engine/engine.h"
#include "lifecycle/approval.h"
#include "lifecycle/catch_up.h"
#include "service/access/confinement.h"
#include "service/operations/deployments.h"
#include "service/operations/full_disk_stop.h"
#include "service/operations/operations.h"
#include "store/operations.h"
#include "store/sqlite/damage.h"
#include "support/list.h"

static Seen seen_at(const Checkpoint *at)
{
    return (Seen){at->wave.given, at->wave.value, enum_from_name(HOLD_NAMES, at->hold, HOLD_NONE)};
}

/* A preview that stands by itself has no waves, so a request may name none. */
static bool check_is_unstaged(const Operation *preview, const Checkpoint *at, GError **error)
{
    Seen seen = seen_at(at);
    return (seen.wave == 0 && seen.hold != HOLD_GATE) ||
           fail(error, ERR_CONFLICT, "%.8s is a preview, and is at no gate", preview->uuid);
}

static json_t *reject_preview(Call *call, const StackSet *set, const Operation *preview,
                              GError **error)
{
    /* An approval holds the same lock from its look at the preview to its commit. */
    store_end(call->store);
    if (!call_lock_set(call, set->name, error))
        return NULL;
    store_begin_write(call->store);
    g_autofree char *person = call_person(call);
    g_autoptr(json_t) answer = operation_answer(preview);
    return preview_reject(call_ledger(call), preview->uuid, person, call_reason(call), now_ms(),
                          error) &&
                   call_commit(call, answer, error)
               ? g_steal_pointer(&answer)
               : NULL;
}

static bool awaits_catching_up(Call *call, const Operation *operation)
{
    return phase_is_finished(operation->phase) &&
           catch_up_is_pending(call_ledger(call), operation->id);
}

static json_t *cancel_catching_up(Call *call, const StackSet *set, const Operation *operation,
                                  GError **error)
{
    /* Catching up holds the same lock from its look at the instances to its commit. */
    store_end(call->store);
    if (!call_lock_set(call, set->name, error))
        return NULL;
    call_begin_write(call);
    g_autofree char *person = call_person(call);
    g_autoptr(json_t) answer = operation_answer(operation);
    if (catch_up_cancel(call_ledger(call), operation->uuid, person) == 0)
        return fail_null(error, ERR_CONFLICT,
                         "catching up has just begun; 'stackfan op stop %s' stops that", set->name);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

static bool check_executor_to_stop(Call *call, const StackSet *set, const Operation *operation,
                                   GError **error)
{
    return phase_is_finished(operation->phase) || executor_check(call_executor(call, set), error);
}

/* Whoever may open a gate may also refuse to. */
static bool check_limits_to_stop(Call *call, const StackSet *set, const Operation *operation,
                                 GError **error)
{
    return (operation->phase == PHASE_AT_GATE &&
            confinement_check_decision(call, set, operation, NULL)) ||
           confinement_check_remainder(call, set, operation, error);
}

/* A limited caller's rights were checked for the hold that the operation is at now. */
static Seen pin_for_limits(const Call *call, const StackSet *set, const Operation *operation,
                           Seen seen)
{
    bool needs_pin = operation->phase == PHASE_AT_GATE && limits_units(call->limits, set->name);
    return needs_pin && !seen.has_wave ? (Seen){true, operation->wave + 1, seen.hold} : seen;
}

/* Else the operation could reach a later gate before the engine has the decision. */
static bool check_wave_for_limits(const Call *call, const StackSet *set, const Operation *operation,
                                  Seen seen, GError **error)
{
    return !limits_units(call->limits, set->name) || !seen.has_wave ||
           seen.wave <= operation->wave + 1 ||
           fail(error, ERR_CONFLICT, "operation %.8s is at wave %d, not %d; look at it again",
                operation->uuid, operation->wave + 1, seen.wave);
}

json_t *operation_service_stop(Call *call, const StopRequest *request, GError **error)
{
    /* No lock on the set: a stop must not wait behind another request's checks. */
    g_autoptr(StackSet) set = call_find_set(call, &request->operation.set, error);
    DamageCatch catch = damage_catch(call->store);
    g_autoptr(Operation) operation =
        set ? operation_service_find(call, set, request->operation.id, error) : NULL;
    g_autofree char *damage = damage_caught(&catch);
    if (!operation || !check_limits_to_stop(call, set, operation, error) ||
        !check_wave_for_limits(call, set, operation, seen_at(&request->at), error))
        return NULL;
    /* The engine ends a damaged operation as soon as it takes it on. */
    if (damage)
        return operation_send(call, operation, (LifecycleEvent){.kind = LIFECYCLE_RESUME}, error);
    if (preview_is_open(operation))
        return check_is_unstaged(operation, &request->at, error)
                   ? reject_preview(call, set, operation, error)
                   : NULL;
    if (awaits_catching_up(call, operation) && !request->at.wave.given && !request->at.hold)
        return cancel_catching_up(call, set, operation, error);
    if (!check_executor_to_stop(call, set, operation, error))
        return NULL;
    LifecycleEvent stop = {LIFECYCLE_STOP,
                           .seen = pin_for_limits(call, set, operation, seen_at(&request->at)),
                           .interrupts = request->now};
    /* A stop that names a wave may yet be refused, and must then have interrupted nothing. */
    G_GNUC_UNUSED g_autoptr(StopRoom) room =
        stop.seen.has_wave || stop.seen.hold
            ? NULL
            : stop_room_for_operation(call, &request->operation, request->now);
    return operation_send(call, operation, stop, error);
}

static bool needs_takeover(Call *call, const Operation *operation)
{
    return operation->phase == PHASE_AWAITING_RESUME || operation_is_interrupted(call, operation);
}

static bool check_resume(Call *call, const StackSet *set, const Operation *operation,
                         GError **error)
{
    return operation_check_may_continue(call, operation, error) &&
           confinement_check_remainder(call, set, operation, error) &&
           (!needs_takeover(call, operation) || operation_check_reach(call, set, operation, error));
}

json_t *operation_service_resume(Call *call, const OperationRef *ref, GError **error)
{
    g_autoptr(StackSet) set = call_find_set_to_change(call, &ref->set, error);
    g_autoptr(Operation) operation = set ? operation_service_find(call, set, ref->id, error) : NULL;
    return operation && check_resume(call, set, operation, error)
               ? operation_release(call, set, operation, (LifecycleEvent){.kind = LIFECYCLE_RESUME},
                                   error)
               : NULL;
}

int operation_service_resume_all(Home *home, GError **error)
{
    g_autoptr(Store) store = home_open_store(home, error);
    if (!store)
        return -1;
    g_autoptr(GPtrArray) uuids = operations_all_unfinished(store);
    return engine_drive_all(home->engine, uuids, error) && store_check(store, error)
               ? (int)uuids->len
               : -1;
}

void operation_service_drain(Home *home)
{
    g_atomic_int_set(&home->draining, 1);
    engine_drain(home->engine);
}

static bool stands_alone(const Operation *operation)
{
    return operation->kind == KIND_PREVIEW && !operation->origin;
}

static bool check_preview(Call *call, const StackSet *set, const Operation *preview, GError **error)
{
    g_autofree char *person = call_person(call);
    return preview_check_approval(call_ledger(call), set, preview, person, now_ms(),
                                  call->home->config->retention.plans, error) &&
           confinement_check_decision(call, set, preview, error);
}

static json_t *apply_preview(Call *call, const StackSet *set, Operation *preview,
                             const ApprovalRequest *request, GError **error)
{
    return check_is_unstaged(preview, &request->at, error) &&
                   check_preview(call, set, preview, error)
               ? deployment_apply_preview(call, set, preview, &request->rollout, error)
               : NULL;
}

/* Returns the operation that `named` was planned for, or NULL. Fills in what `seen` leaves open. */
static Operation *find_held(Call *call, const Operation *named, Seen *seen)
{
    /* A request that names an operation's preview approves the operation only before its first
     * wave. */
    Operation *held =
        named->kind == KIND_PREVIEW ? operations_get(call->store, named->origin) : NULL;
    if (held && !seen->has_wave)
        *seen = (Seen){true, 0, HOLD_NONE};
    /* Two who approve at once must not open two gates. */
    if (!seen->has_wave && phase_awaits_a_person(named->phase))
        *seen = (Seen){true, named->wave + 1, seen->hold};
    return held;
}

static json_t *release(Call *call, const StackSet *set, const Operation *operation, Seen seen,
                       const ApprovalRequest *request, GError **error)
{
    if (phase_awaits_a_person(operation->phase) &&
        (request->rollout.preferences || request->rollout.waves ||
         request->rollout.rollback_on_failure.given))
        return fail_null(error, ERR_INVALID,
                         "operation %.8s has its own preferences and waves; approve it without any",
                         operation->uuid);
    return confinement_check_decision(call, set, operation, error) &&
                   check_wave_for_limits(call, set, operation, seen, error) &&
                   operation_check_reach(call, set, operation, error)
               ? operation_release(call, set, operation,
                                   (LifecycleEvent){LIFECYCLE_APPROVE, .seen = seen}, error)
               : NULL;
}

json_t *operation_service_approve(Call *call, const ApprovalRequest *request, GError **error)
{
    const char *id = request->operation.id;
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->operation.set, error);
    if (set && (g_str_equal(id, "latest") || g_str_equal(id, "active")))
        return fail_null(error, ERR_INVALID,
                         "name the operation that you have reviewed, by its id");
    g_autoptr(Operation) named =
        set ? operation_service_find(call, set, request->operation.id, error) : NULL;
    if (!named)
        return NULL;
    if (stands_alone(named))
        return apply_preview(call, set, named, request, error);
    Seen seen = seen_at(&request->at);
    g_autoptr(Operation) held = find_held(call, named, &seen);
    return release(call, set, held ? held : named, seen, request, error);
}

static bool would_take(Call *call, const Operation *operation, LifecycleEventKind kind, Seen seen,
                       GError **error)
{
    g_autofree char *person = call_person(call);
    return approval_would_take(
        call_ledger(call), &(LifecycleEvent){kind, operation->uuid, person, .seen = seen}, error);
}

static bool can_stop_at(Call *call, const StackSet *set, const Operation *operation, Hold hold,
                        GError **error)
{
    return (preview_is_open(operation) ||
            (check_executor_to_stop(call, set, operation, error) &&
             would_take(call, operation, LIFECYCLE_STOP, (Seen){.hold = hold}, error))) &&
           check_limits_to_stop(call, set, operation, error);
}

bool operation_can_stop(Call *call, const StackSet *set, const Operation *operation, GError **error)
{
    return awaits_catching_up(call, operation)
               ? check_limits_to_stop(call, set, operation, error)
               : can_stop_at(call, set, operation, HOLD_NONE, error);
}

bool operation_can_reject(Call *call, const StackSet *set, const Operation *operation,
                          GError **error)
{
    return can_stop_at(call, set, operation,
                       operation->phase == PHASE_AT_GATE ? HOLD_GATE : HOLD_APPROVAL, error);
}

bool operation_can_resume(Call *call, const StackSet *set, const Operation *operation,
                          GError **error)
{
    if (!needs_takeover(call, operation))
        return fail(error, ERR_CONFLICT,
                    "operation %.8s was not interrupted, so there is nothing to resume",
                    operation->uuid);
    return call_check_may_change(call, set, error) && check_resume(call, set, operation, error);
}

bool operation_can_approve(Call *call, const StackSet *set, const Operation *operation,
                           GError **error)
{
    if (stands_alone(operation))
        return check_preview(call, set, operation, error) &&
               call_check_may_change(call, set, error) &&
               deployment_can_apply_preview(call, set, operation, error);
    Seen seen = {0};
    g_autoptr(Operation) held = find_held(call, operation, &seen);
    const Operation *subject = held ? held : operation;
    return would_take(call, subject, LIFECYCLE_APPROVE, seen, error) &&
           call_check_may_change(call, set, error) &&
           confinement_check_decision(call, set, subject, error) &&
           operation_check_reach(call, set, subject, error);
}
