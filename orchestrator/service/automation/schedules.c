#include "service/automation/schedules.h"

#include "model/preferences.h"
#include "service/access/actor.h"
#include "service/access/audit_changes.h"
#include "service/access/confinement.h"
#include "service/access/masking.h"
#include "service/access/permissions.h"
#include "service/access/sieve.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "store/schedules.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "support/list.h"

enum {
    NEXT_RUNS_SHOWN = 3
};

Timetable *schedule_timetable(const json_t *definition, GError **error)
{
    return timetable_parse(json_text(definition, "cron"), json_text(definition, "rate"),
                           json_text(definition, "time_zone"), error);
}

json_t *schedule_definition(const ScheduleSpec *spec, GError **error)
{

    const json_t *preferences = spec->preferences;
    if (!spec->cron == !spec->rate)
        return fail_null(error, ERR_INVALID,
                         "a schedule needs one of a cron rule (--cron) and a rate (--rate)");
    if (json_field(preferences, "region_order"))
        return fail_null(error, ERR_INVALID,
                         "a schedule outlives changes to the regions, so it takes no region order; "
                         "give that to the set");
    g_autoptr(Timetable) timetable =
        timetable_parse(spec->cron, spec->rate, spec->time_zone, error);
    if (!timetable || !preferences_check(preferences, error))
        return NULL;
    return json_pack("{ss* ss* ss* ss* sO*}", "task", spec->task, "cron", spec->cron, "rate",
                     spec->rate, "time_zone", spec->time_zone, "operation_preferences",
                     preferences);
}

static char *free_name(Store *store, Id set_id, const char *task)
{
    for (int number = 1;; number++) {
        g_autofree char *name =
            number == 1 ? g_strdup(task) : g_strdup_printf("%s-%d", task, number);
        g_autoptr(Schedule) taken = schedules_find(store, set_id, name);
        if (!taken)
            return g_steal_pointer(&name);
    }
}

/* The schedule may be NULL. */
static json_t *audited_fields(const Schedule *schedule)
{
    if (!schedule)
        return NULL;
    json_t *fields = json_object();
    json_put_text(fields, "schedule_name", schedule->name);
    json_object_update(fields, schedule->definition);
    json_put_text(fields, "principal", json_text(schedule->creator, "principal"));
    return fields;
}

/* A schedule runs within its creator's limits, so another's may reach further than the caller. */
static bool check_may_remove(Call *call, const StackSet *set, const Schedule *schedule,
                             GError **error)
{
    return !schedule || actor_is_caller(schedule->creator, call) ||
           confinement_check_whole_set(call, set, error);
}

json_t *schedule_service_add(Call *call, const ScheduleRequest *request, GError **error)
{
    const char *name = request->name;
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->set, error);
    g_autoptr(json_t) definition =
        set && redeployment_check_allowed(call, request->spec.task, error)
            ? schedule_definition(&request->spec, error)
            : NULL;
    g_autoptr(Timetable) timetable = definition ? schedule_timetable(definition, error) : NULL;
    if (!timetable)
        return NULL;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Schedule) twin = name ? schedules_find(call->store, set->id, name) : NULL;
    g_autoptr(GPtrArray) all = schedules_of(call->store, set->id);
    if (twin && !request->replace)
        return fail_null(error, ERR_NAME_TAKEN,
                         "the set already has a schedule named '%s'; remove it first", name);
    if (!check_may_remove(call, set, twin, error))
        return NULL;
    if (!twin && all->len >= MAX_SCHEDULES)
        return fail_null(error, ERR_INVALID, "the set has reached the limit of %d schedules",
                         MAX_SCHEDULES);
    g_autoptr(Schedule) schedule = g_new(Schedule, 1);
    *schedule = (Schedule){.set_id = set->id,
                           .name = name ? g_strdup(name)
                                        : free_name(call->store, set->id, request->spec.task),
                           .definition = json_incref(definition),
                           .creator = actor_of(call),
                           .create_time = now_ms()};
    schedule->next_time = timetable_next(timetable, schedule->create_time, schedule->create_time);
    store_begin_write(call->store);
    if (twin)
        schedules_remove(call->store, twin->id);
    schedules_insert(call->store, schedule);
    audit_fields(call, audited_fields(twin), audited_fields(schedule));
    g_autoptr(json_t) answer = json_pack("{ss}", "schedule_name", schedule->name);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

json_t *schedule_service_remove(Call *call, const ScheduleRequest *request, GError **error)
{
    const char *name = request->name;
    g_autoptr(StackSet) set = call_find_set_to_change(call, &request->set, error);
    if (!set)
        return NULL;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Schedule) schedule = schedules_find(call->store, set->id, name);
    if (!schedule)
        return fail_null(error, ERR_NOT_FOUND,
                         "the set has no schedule named '%s'; 'stackfan schedule list' shows them",
                         name);
    if (!check_may_remove(call, set, schedule, error))
        return NULL;
    store_begin_write(call->store);
    schedules_remove(call->store, schedule->id);
    audit_fields(call, audited_fields(schedule), NULL);
    g_autoptr(json_t) answer = json_pack("{ss}", "schedule_name", name);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

static void put_last_result(json_t *view, Call *call, const StackSet *set, const Schedule *schedule)
{
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Operation) last = schedule->last_operation && !schedule->last_error
                                    ? operations_get(call->store, schedule->last_operation)
                                    : NULL;
    masking_apply_to(call, set->name, view, "last_error");
    if (last && !sieve_shows_operation(call, set, last)) {
        json_object_del(view, "last_operation_id");
        return;
    }
    g_autoptr(json_t) shown = last ? view_operation(call, set, last) : NULL;
    json_put_text(view, "last_result", json_text(shown, "result"));
}

static json_t *view_schedule(Call *call, const StackSet *set, const Schedule *schedule)
{
    json_t *view =
        json_pack("{ss ss sO* sO* sO* ss* ss* s[]}", "stack_set_name", set->name, "schedule_name",
                  schedule->name, "principal", json_field(schedule->creator, "principal"),
                  "caller_domain_id", json_field(schedule->creator, "account_id"), "call_identity",
                  json_field(schedule->creator, "call_identity"), "last_operation_id",
                  schedule->last_operation, "last_error",
                  schedule->damage ? schedule->damage : schedule->last_error, "next_runs");
    json_object_update(view, schedule->definition);
    view_put_time(view, "last_run_time", schedule->last_time);
    put_last_result(view, call, set, schedule);
    g_autoptr(Timetable) timetable =
        schedule->damage ? NULL : schedule_timetable(schedule->definition, NULL);
    gint64 now = now_ms();
    gint64 time = schedule->next_time;
    for (int i = 0; i < (timetable ? NEXT_RUNS_SHOWN : 0); i++) {
        json_array_append_new(json_field(view, "next_runs"), view_time(time));
        time = timetable_next(timetable, schedule->create_time, MAX(time, now));
    }
    return view;
}

json_t *schedule_service_list(Call *call, const SetRef *ref, GError **error)
{
    g_autoptr(GPtrArray) sets = call_find_sets(call, ref, error);
    if (!sets)
        return NULL;
    json_t *views = json_array();
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(GPtrArray) schedules = schedules_of(call->store, set->id);
        FOR_EACH (const Schedule, schedule, schedules)
            json_array_append_new(views, view_schedule(call, set, schedule));
    }
    return json_pack("{so}", "schedules", views);
}
