#include "service/previews.h"

#include "service/operations.h"
#include "store/operations.h"
#include "store/plans.h"

bool preview_is_open(const Operation *operation)
{
    return operation->mode == OPERATION_PREVIEWS && operation->status == OPERATION_COMPLETE &&
           !operation->origin && !operation->follow_up;
}

json_t *preview_reject(Call *call, const StackSet *set, const char *uuid, GError **error)
{
    /* An approval holds the same claim from its look at the preview to its commit. */
    store_end(call->store);
    if (!call_claim(call, set->name, error))
        return NULL;
    store_begin_write(call->store);
    g_autoptr(Operation) preview = operations_get(call->store, uuid);
    if (!preview || !preview_is_open(preview))
        return fail_null(error, ERR_CONFLICT, "preview %.8s has just been approved or rejected",
                         uuid);
    g_autofree char *person = call_person(call);
    g_autofree char *message =
        g_strdup_printf("Rejected by %s. %s", person, preview->status_message);
    operations_reject_preview(call->store, preview->id, message);
    plans_discard(call->store, uuid);
    g_autoptr(json_t) answer = operation_answer(preview);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}
