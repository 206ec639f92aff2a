/* What an operation has come to. A command's exit code and the dashboard's badge both follow it. */
#pragma once

#include "support/json.h"

typedef enum {
    OUTCOME_UNFINISHED,
    OUTCOME_SUCCEEDED,
    OUTCOME_REPAIRED,
    OUTCOME_DRIFTED,
    OUTCOME_WAITING,
    OUTCOME_FAILED,
} OperationResult;
extern const char *const OPERATION_RESULT_NAMES[];

/* These take operations as the API shows them, so that a command can also judge the answer of a
   server that gives no result. */

/* Whether the operation has ended or waits for a person. Until then it is OUTCOME_UNFINISHED. */
bool operation_is_at_rest(const json_t *operation);
/* `skips` has the cause of each skipped task as a key. It may be NULL if there is none. */
OperationResult operation_result(const json_t *operation, const json_t *skips);
/* The result of a drift check together with the repair that followed it. */
OperationResult operation_result_with_repair(OperationResult of_check, const json_t *repair);
/* The operation's field "result". */
OperationResult operation_result_shown(const json_t *operation);
