#include "service/views/actions.h"

#include "service/access/confinement.h"
#include "service/access/masking.h"
#include "service/operations/controls.h"
#include "service/operations/redeployments.h"
#include "service/operations/retries.h"
#include "service/sets/promotions.h"

/* Takes `refusal`, which may be NULL. It outranks a missing permission, so that "denied" marks
 * what another caller might do. */
static json_t *view_action(Call *call, const char *permission, GError *refusal)
{
    g_autoptr(GError) error = refusal;
    if (!error && call_check_action(call, permission, &error))
        return json_pack("{sb}", "allowed", true);
    json_t *view =
        json_pack("{sb sb}", "allowed", false, "denied", error_kind(error) == ERR_DENIED);
    json_put_text(view, "reason", error->message);
    masking_apply_to(call, call->subject.set_name, view, "reason");
    return view;
}

json_t *view_operation_actions(Call *call, const StackSet *set, const Operation *operation)
{
    static const struct {
        const char *name;
        const char *permission;
        bool (*check)(Call *, const StackSet *, const Operation *, GError **);
    } actions[] = {
        {"stop", "rf:stackSet:stopOperation", operation_can_stop},
        {"resume", "rf:stackSet:resumeOperation", operation_can_resume},
        {"retry", "rf:stackSet:retryOperation", operation_can_retry},
        {"approve", "stackfan:approval:approve", operation_can_approve},
        {"reject", "rf:stackSet:stopOperation", operation_can_reject},
    };
    json_t *view = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        GError *refusal = NULL;
        Limits *own = confinement_assume(call, actions[i].permission);
        if (confinement_check_set_name(call, set->name, &refusal))
            actions[i].check(call, set, operation, &refusal);
        json_object_set_new(view, actions[i].name,
                            view_action(call, actions[i].permission, refusal));
        confinement_return(call, own);
    }
    return view;
}

json_t *view_set_actions(Call *call, const StackSet *set)
{
    static const struct {
        const char *name;
        const char *permission;
        bool (*check)(Call *, const StackSet *, GError **);
    } actions[] = {
        {"check_drift", "stackfan:drift:check", set_can_check_drift},
        {"repair", "stackfan:drift:check", set_can_repair},
        {"promote", "stackfan:revision:promote", set_can_promote},
    };
    json_t *view = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        GError *refusal = NULL;
        /* A refusal may name an operation, which this caller may have no right to see. */
        Limits *own = confinement_assume(call, actions[i].permission);
        if (call_check_action(call, actions[i].permission, &refusal) &&
            confinement_check_set_name(call, set->name, &refusal))
            actions[i].check(call, set, &refusal);
        json_object_set_new(view, actions[i].name,
                            view_action(call, actions[i].permission, refusal));
        confinement_return(call, own);
    }
    return view;
}
