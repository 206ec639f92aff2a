/* Adding, removing and listing schedules. service/automation/automation.h runs them. */
#pragma once

#include "model/timetable.h"
#include "service/call.h"

typedef struct {
    const char *task;
    const char *cron;
    const char *rate;
    const char *time_zone;
    const json_t *preferences;
} ScheduleSpec;

typedef struct {
    SetRef set;
    const char *name;
    ScheduleSpec spec;
    bool replace; /* one of the same name gives way */
} ScheduleRequest;

/* Returns {"schedule_name"}.  */
json_t *schedule_service_add(Call *call, const ScheduleRequest *request, GError **error);
json_t *schedule_service_remove(Call *call, const ScheduleRequest *request, GError **error);

/* Of the set, or of all sets if `ref` names none. */
json_t *schedule_service_list(Call *call, const SetRef *ref, GError **error);

/* What a request says of a schedule, checked and in its stored form. */
json_t *schedule_definition(const ScheduleSpec *spec, GError **error);
Timetable *schedule_timetable(const json_t *definition, GError **error);
