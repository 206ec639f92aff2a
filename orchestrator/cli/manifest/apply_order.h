/* Decides which of a manifest's steps may still run after an earlier step has not succeeded. */
#pragma once

#include "support/json.h"

/* A step's "result". */
typedef enum {
    STEP_DONE,
    STEP_PARTIAL, /* its operation is complete, with failures or skips that it tolerates */
    STEP_FAILED,
    STEP_REFUSED,
    STEP_WAITING, /* for a person */
    STEP_LEFT_OUT,
} StepResult;
extern const char *const STEP_RESULT_NAMES[];

StepResult step_result(const json_t *step);

/* Returns the first earlier step that blocks step `index`, or NULL. The earlier steps must have
   their results. `in_use` maps a set's name to the "dependencies" that it had before the first
   step, which the manifest may no longer name. */
const json_t *apply_order_obstacle(const json_t *steps, size_t index, const json_t *in_use);
