/* The lifecycle's effects. Each is made ready from the store now, and carried out after the commit.
 */
#include "engine/effects.h"
#include "engine/jobs.h"
#include "engine/ledger/ledger.h"
#include "model/settings.h"
#include "store/changes.h"
#include "store/peaks.h"
#include "store/sqlite/damage.h"

static Executor *executor_of(const StoreLedger *ledger, const StackSet *set)
{
    return executor_find(ledger->settings->executors, set->executor);
}

static int capacity(Ledger *self, const StackSet *set)
{
    const Executor *executor = executor_of((StoreLedger *)self, set);
    return executor && !executor->unavailable ? executor->capacity : 0;
}

/* An operation with no revision of its own may run any of the set's templates. */
static int expected_mib(Store *store, const StackSet *set, int revision)
{
    int peak =
        revision ? peaks_of_revision(store, set->id, revision) : peaks_of_set(store, set->id);
    if (peak > 0)
        return peak;
    int limit = setting_number(set->policy, "job_memory_mib");
    int earlier = peaks_of_set(store, set->id);
    return limit > 0 ? limit : MAX(earlier, PEAK_UNMEASURED_MIB);
}

static MemoryNeed memory_need(Ledger *self, const StackSet *set, const Operation *operation)
{
    const StoreLedger *ledger = (StoreLedger *)self;
    const Executor *executor = executor_of(ledger, set);
    if (!executor || !executor->memory_mib)
        return (MemoryNeed){0};
    return (MemoryNeed){expected_mib(ledger->store, set, operation->revision),
                        executor->memory_mib};
}

static void start_job(Ledger *self, const JobOrder *order, bool reattaches)
{
    StoreLedger *ledger = (StoreLedger *)self;
    const Task *task = order->task;
    g_autoptr(GError) error = NULL;
    g_autoptr(Job) job = jobs_make(ledger, order, &error);
    g_autofree char *damage = store_take_damage(ledger->store);
    g_autofree char *refusal = damage ? damage_at(PLACE_OF(task), damage) : NULL;
    if (damage)
        g_clear_pointer(&job, job_free);
    Executor *executor = executor_of(ledger, order->set);
    if (reattaches)
        effects_add_reattach(ledger->effects, executor, task->attempt_id, g_steal_pointer(&job));
    else if (job)
        effects_add_start(ledger->effects, executor, g_steal_pointer(&job));
    else
        effects_add_failure(ledger->effects, task->attempt_id, refusal ? refusal : error->message);
}

static void call_off(Ledger *self, const StackSet *set, const char *attempt_id, CallOff how)
{
    static const EffectKind kinds[] = {[CALL_OFF_WITHDRAW] = EFFECT_WITHDRAW,
                                       [CALL_OFF_RECALL] = EFFECT_RECALL,
                                       [CALL_OFF_INTERRUPT] = EFFECT_CANCEL,
                                       [CALL_OFF_RELEASE] = EFFECT_RELEASE};
    const StoreLedger *ledger = (StoreLedger *)self;
    effects_add(ledger->effects, kinds[how], executor_of(ledger, set), attempt_id);
}

static void check_health(Ledger *self, const StackSet *set, const Operation *operation)
{
    const StoreLedger *ledger = (StoreLedger *)self;
    g_autoptr(json_t) waves = operation_waves(operation);
    g_autoptr(GPtrArray) places =
        members_places(ledger->store, operation->change_id, operation->wave, MEMBER_REACHED);
    strings_add(places, "");
    g_autofree char *lines = strings_join(places, "\n");
    effects_add_health_check(
        ledger->effects, operation->uuid,
        json_pack("{ss s{ss ss so so} ss}", "name",
                  json_text_or(json_array_get(waves, (size_t)operation->wave), "health", ""), "env",
                  "STACKFAN_SET_NAME", set->name, "STACKFAN_OPERATION_ID", operation->uuid,
                  "STACKFAN_WAVE", json_sprintf("%d", operation->wave + 1), "STACKFAN_REVISION",
                  json_sprintf("%d", operation->revision), "instances", lines));
}

static void read_directory(Ledger *self)
{
    ((StoreLedger *)self)->wants_directory = true;
}

void ledger_bind_effects(Ledger *ledger)
{
    ledger->capacity = capacity;
    ledger->memory_need = memory_need;
    ledger->start_job = start_job;
    ledger->call_off = call_off;
    ledger->check_health = check_health;
    ledger->read_directory = read_directory;
}
