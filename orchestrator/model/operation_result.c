#include "model/operation_result.h"

#include "model/status.h"

const char *const OPERATION_RESULT_NAMES[] = {"unfinished", "succeeded", "repaired", "drifted",
                                              "waiting",    "failed",    NULL};

static OperationStatus status_of(const json_t *operation)
{
    return enum_from_name(OPERATION_STATUS_NAMES, json_text(operation, "status"),
                          OPERATION_RUNNING);
}

static bool has_kind(const json_t *operation, const char *kind)
{
    return g_strcmp0(json_text(operation, "kind"), kind) == 0;
}

static bool is_held(const json_t *operation)
{
    return hold_needs_a_person(enum_from_name(HOLD_NAMES, json_text(operation, "hold"), HOLD_NONE));
}

bool operation_is_at_rest(const json_t *operation)
{
    return operation_is_finished(status_of(operation)) || is_held(operation) ||
           is_held(json_field(operation, "waiting_for"));
}

/* Whether some task was skipped though its work was asked for and is still to do. */
static bool skipped_work(const json_t *operation, const json_t *skips)
{
    static const char *const undone[] = {CAUSE_INOPERABLE, CAUSE_LAPSED, CAUSE_RESHAPED,
                                         CAUSE_OUTDATED,   CAUSE_DENIED, CAUSE_DELETING,
                                         CAUSE_ADOPTED,    CAUSE_HOME};
    for (size_t i = 0; i < G_N_ELEMENTS(undone); i++)
        if (json_field(skips, undone[i]))
            return true;
    /* A staged skip does not fail a reconcile, since auto-deploy retries it by itself. */
    return !has_kind(operation, "preview") &&
           (json_field(skips, CAUSE_WAITING) ||
            (json_field(skips, CAUSE_STAGED) && !has_kind(operation, "reconcile")));
}

/* An exemption is meant to last, so nothing waits for it. */
static bool was_held_back(const json_t *operation, const json_t *skips)
{
    static const char *const causes[] = {CAUSE_FROZEN, CAUSE_CHECKED_OUT, CAUSE_HELD_BACK, NULL};
    return !has_kind(operation, "preview") && !has_kind(operation, "drift") &&
           json_has_any(skips, causes);
}

OperationResult operation_result(const json_t *operation, const json_t *skips)
{
    if (!operation_is_at_rest(operation))
        return OUTCOME_UNFINISHED;
    const json_t *counts = json_field(operation, "counts");
    OperationStatus status = status_of(operation);
    bool is_rejected = status == OPERATION_STOPPED &&
                       g_str_has_prefix(json_text_or(operation, "outcome", ""), "Rejected by");
    /* A health check can fail the operation even though every instance is complete. */
    if (json_int(counts, "failed") + json_int(counts, "cancelled") > 0 ||
        status == OPERATION_FAILED || is_rejected || skipped_work(operation, skips))
        return OUTCOME_FAILED;
    if (!operation_is_finished(status) || was_held_back(operation, skips))
        return OUTCOME_WAITING;
    return has_kind(operation, "drift") && json_int(operation, "changing_count") > 0
               ? OUTCOME_DRIFTED
               : OUTCOME_SUCCEEDED;
}

OperationResult operation_result_with_repair(OperationResult of_check, const json_t *repair)
{
    const json_t *counts = json_field(repair, "counts");
    OperationResult of_repair = operation_result_shown(repair);
    if (of_check == OUTCOME_FAILED || of_repair == OUTCOME_FAILED)
        return OUTCOME_FAILED;
    if (of_repair == OUTCOME_WAITING)
        return OUTCOME_WAITING;
    return json_int(counts, "complete") == json_int(counts, "total") ? OUTCOME_REPAIRED
                                                                     : OUTCOME_DRIFTED;
}

OperationResult operation_result_shown(const json_t *operation)
{
    return enum_from_name(OPERATION_RESULT_NAMES, json_text(operation, "result"),
                          OUTCOME_UNFINISHED);
}
