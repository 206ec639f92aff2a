#include "service/operations/approvals.h"

#include "lifecycle/approval.h"
#include "service/operations/deployments.h"
#include "service/operations/operations.h"
#include "store/operations.h"
#include "support/text.h"

static json_t *apply_preview(Call *call, const StackSet *set, Operation *preview,
                             const json_t *args, GError **error)
{
    g_autofree char *person = call_person(call);
    return operation_check_is_unstaged(preview, args, error) &&
                   preview_check_approval(call_ledger(call), set, preview, person, now_ms(),
                                          call->home->config->retention.plans, error)
               ? deployment_apply_preview(call, set, preview, args, error)
               : NULL;
}

static json_t *release(Call *call, const StackSet *set, const Operation *operation, Seen seen,
                       const json_t *args, GError **error)
{
    if (phase_awaits_a_person(operation->phase) &&
        (json_field(args, "operation_preferences") || json_field(args, "waves") ||
         json_field(args, "rollback_on_failure")))
        return fail_null(error, ERR_INVALID,
                         "operation %.8s has its own preferences and waves; approve it without any",
                         operation->uuid);
    return operation_check_reach(call, set, operation, error)
               ? operation_send(call, operation, (LifecycleEvent){LIFECYCLE_APPROVE, .seen = seen},
                                error)
               : NULL;
}

json_t *approval_service_approve(Call *call, const json_t *args, GError **error)
{
    const char *id = json_text(args, "stack_set_operation_id");
    g_autoptr(StackSet) set = call_find_set_to_change(call, args, error);
    if (set && (g_str_equal(id, "latest") || g_str_equal(id, "active")))
        return fail_null(error, ERR_INVALID,
                         "name the operation that you have reviewed, by its id");
    g_autoptr(Operation) named = set ? operation_service_find(call, set, args, error) : NULL;
    if (!named)
        return NULL;
    if (named->kind == KIND_PREVIEW && !named->origin)
        return apply_preview(call, set, named, args, error);
    /* Named by its plans, an operation is approved only where it waits for those. */
    g_autoptr(Operation) held =
        named->kind == KIND_PREVIEW ? operations_get(call->store, named->origin) : NULL;
    Seen seen = operation_seen(args);
    if (held && !seen.has_wave)
        seen = (Seen){true, 0, HOLD_NONE};
    /* Two who approve at once must not open two gates. */
    if (!seen.has_wave && phase_awaits_a_person(named->phase))
        seen = (Seen){true, named->wave + 1, seen.hold};
    return release(call, set, held ? held : named, seen, args, error);
}
