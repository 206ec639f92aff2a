/* Executor calls that wait for the commit which records the intent to make them. */
#pragma once

#include "workers/health.h"

typedef enum {
    EFFECT_START,
    EFFECT_FAIL, /* report the attempt as failed, without running it */
    EFFECT_REATTACH,
    EFFECT_CANCEL,
    EFFECT_WITHDRAW,
    EFFECT_RECALL,
    EFFECT_RELEASE,
    EFFECT_CHECK_HEALTH,
} EffectKind;

GPtrArray *effects_new(void);
void effects_add(GPtrArray *effects, EffectKind kind, Executor *executor, const char *attempt_id);
/* These two take ownership of `job`. */
void effects_add_start(GPtrArray *effects, Executor *executor, Job *job);
void effects_add_reattach(GPtrArray *effects, Executor *executor, const char *attempt_id, Job *job);
void effects_add_failure(GPtrArray *effects, const char *attempt_id, const char *message);

/* Takes ownership of `check`, which is {"name", "env", "instances"}. */
void effects_add_health_check(GPtrArray *effects, const char *id, json_t *check);

/* Makes the calls in order, and empties the list. */
void effects_run(GPtrArray *effects, HealthChecks *health, ResultSink sink);
