#include "service/automation/schedules.h"

#include "model/preferences.h"
#include "service/access/actor.h"
#include "service/operations/redeployments.h"
#include "store/schedules.h"
#include "store/sqlite/damage.h"
#include "support/bounds.h"
#include "support/list.h"

Timetable *schedule_timetable(const json_t *definition, GError **error)
{
    return timetable_parse(json_text(definition, "cron"), json_text(definition, "rate"),
                           json_text(definition, "time_zone"), error);
}

json_t *schedule_definition(const json_t *args, GError **error)
{
    static const char *const fields[] = {"task", "cron", "rate", "time_zone",
                                         "operation_preferences"};
    const json_t *preferences = json_field(args, "operation_preferences");
    if (!json_text(args, "cron") == !json_text(args, "rate"))
        return fail_null(error, ERR_INVALID,
                         "a schedule needs one of a cron rule (--cron) and a rate (--rate)");
    if (json_field(preferences, "region_order"))
        return fail_null(error, ERR_INVALID,
                         "a schedule outlives changes to the regions, so it takes no region order; "
                         "give that to the set");
    g_autoptr(Timetable) timetable = schedule_timetable(args, error);
    if (!timetable || !preferences_check(preferences, error))
        return NULL;
    json_t *definition = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set(definition, fields[i], json_field(args, fields[i]));
    return definition;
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

json_t *schedule_service_add(Call *call, const json_t *args, GError **error)
{
    const char *name = json_text(args, "schedule_name");
    g_autoptr(StackSet) set = call_find_set_to_change(call, args, error);
    g_autoptr(json_t) definition =
        set && redeployment_check_allowed(call, json_text(args, "task"), error)
            ? schedule_definition(args, error)
            : NULL;
    g_autoptr(Timetable) timetable = definition ? schedule_timetable(definition, error) : NULL;
    if (!timetable)
        return NULL;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Schedule) twin = name ? schedules_find(call->store, set->id, name) : NULL;
    g_autoptr(GPtrArray) all = schedules_of(call->store, set->id);
    if (twin && !json_flag(args, "replace"))
        return fail_null(error, ERR_NAME_TAKEN,
                         "the set already has a schedule named '%s'; remove it first", name);
    if (!twin && all->len >= MAX_SCHEDULES)
        return fail_null(error, ERR_INVALID, "the set has reached the limit of %d schedules",
                         MAX_SCHEDULES);
    g_autoptr(Schedule) schedule = g_new(Schedule, 1);
    *schedule = (Schedule){.set_id = set->id,
                           .name = name ? g_strdup(name)
                                        : free_name(call->store, set->id, json_text(args, "task")),
                           .definition = json_incref(definition),
                           .creator = actor_of(call),
                           .create_time = now_ms()};
    schedule->next_time = timetable_next(timetable, schedule->create_time, schedule->create_time);
    store_begin_write(call->store);
    if (twin)
        schedules_remove(call->store, twin->id);
    schedules_insert(call->store, schedule);
    g_autoptr(json_t) answer = json_pack("{ss}", "schedule_name", schedule->name);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

json_t *schedule_service_remove(Call *call, const json_t *args, GError **error)
{
    const char *name = json_text(args, "schedule_name");
    g_autoptr(StackSet) set = call_find_set_to_change(call, args, error);
    if (!set)
        return NULL;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(Schedule) schedule = schedules_find(call->store, set->id, name);
    if (!schedule)
        return fail_null(error, ERR_NOT_FOUND,
                         "the set has no schedule named '%s'; 'stackfan schedule list' shows them",
                         name);
    store_begin_write(call->store);
    schedules_remove(call->store, schedule->id);
    g_autoptr(json_t) answer = json_pack("{ss}", "schedule_name", name);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}
