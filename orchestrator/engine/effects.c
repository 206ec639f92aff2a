#include "engine/effects.h"

#include "support/list.h"

typedef struct {
    EffectKind kind;
    Executor *executor;
    char *attempt_id;
    Job *job;
    char *message;
    json_t *check;
} Effect;

static void effect_free(Effect *effect)
{
    g_free(effect->attempt_id);
    g_clear_pointer(&effect->job, job_free);
    g_free(effect->message);
    json_decref(effect->check);
    g_free(effect);
}

GPtrArray *effects_new(void)
{
    return list_new(effect_free);
}

static void add(GPtrArray *effects, Effect effect)
{
    g_ptr_array_add(effects, g_memdup2(&effect, sizeof effect));
}

void effects_add(GPtrArray *effects, EffectKind kind, Executor *executor, const char *attempt_id)
{
    add(effects, (Effect){.kind = kind, .executor = executor, .attempt_id = g_strdup(attempt_id)});
}

void effects_add_start(GPtrArray *effects, Executor *executor, Job *job)
{
    add(effects, (Effect){.kind = EFFECT_START, .executor = executor, .job = job});
}

void effects_add_reattach(GPtrArray *effects, Executor *executor, const char *attempt_id, Job *job)
{
    add(effects, (Effect){EFFECT_REATTACH, executor, g_strdup(attempt_id), .job = job});
}

void effects_add_failure(GPtrArray *effects, const char *attempt_id, const char *message)
{
    add(effects, (Effect){.kind = EFFECT_FAIL,
                          .attempt_id = g_strdup(attempt_id),
                          .message = g_strdup(message)});
}

void effects_add_health_check(GPtrArray *effects, const char *id, json_t *check)
{
    add(effects, (Effect){.kind = EFFECT_CHECK_HEALTH, .attempt_id = g_strdup(id), .check = check});
}

void effects_run(GPtrArray *effects, HealthChecks *health, ResultSink sink)
{
    FOR_EACH (Effect, effect, effects) {
        Executor *executor = effect->executor;
        if (effect->kind == EFFECT_FAIL)
            sink.deliver(sink.receiver,
                         job_result_new(effect->attempt_id, JOB_FAILED, effect->message));
        else if (effect->kind == EFFECT_CHECK_HEALTH)
            health_checks_start(health,
                                &(HealthCheck){effect->attempt_id, json_text(effect->check, "name"),
                                               json_field(effect->check, "env"),
                                               json_text(effect->check, "instances")},
                                sink);
        else if (effect->kind == EFFECT_START)
            executor->start(executor, g_steal_pointer(&effect->job), sink);
        else if (effect->kind == EFFECT_REATTACH)
            executor->reattach(executor, effect->attempt_id, g_steal_pointer(&effect->job), sink);
        else if (effect->kind == EFFECT_CANCEL && executor->cancel)
            executor->cancel(executor, effect->attempt_id);
        else if (effect->kind == EFFECT_WITHDRAW && executor->withdraw)
            executor->withdraw(executor, effect->attempt_id);
        else if (effect->kind == EFFECT_RECALL && executor->recall)
            executor->recall(executor, effect->attempt_id);
        else if (effect->kind == EFFECT_RELEASE && executor->release)
            executor->release(executor, effect->attempt_id);
    }
    g_ptr_array_set_size(effects, 0);
}
