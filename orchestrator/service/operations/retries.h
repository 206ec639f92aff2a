/* Running again what an operation left undone, with that operation's own inputs. */
#pragma once

#include "service/call.h"

typedef struct {
    OperationRef operation;
    const json_t *preferences;
    bool force;
    /* Only these, if given. Each has "stack_domain_id", "region" or both. */
    const json_t *stack_instances;
    const char *expected_digest; /* of the preview that the caller agreed to */
} RetryRequest;

/* Lists no instances unless the operation is a deletion. Changes nothing. */
json_t *retry_service_preview(Call *call, const RetryRequest *request, GError **error);

/* Returns {"stack_set_operation_id"}. */
json_t *retry_service_start(Call *call, const RetryRequest *request, GError **error);
/* Runs the checks of a retry, short of initializing its templates, and changes nothing. */
bool operation_can_retry(Call *call, const StackSet *set, const Operation *operation,
                         GError **error);
/* Starts the retry that catching up calls for. The set must be locked. */
json_t *retry_service_catch_up(Call *call, const StackSet *set, const Operation *original,
                               const GPtrArray *instances, GError **error);
