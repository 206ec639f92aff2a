/* Adding and removing schedules. service/automation/automation.h runs them. */
#pragma once

#include "model/timetable.h"
#include "service/call.h"

/* Returns {"schedule_name"}. With "replace", one of the same name gives way. */
json_t *schedule_service_add(Call *call, const json_t *args, GError **error);
json_t *schedule_service_remove(Call *call, const json_t *args, GError **error);

/* What a request says of a schedule, checked and in its stored form. */
json_t *schedule_definition(const json_t *args, GError **error);
Timetable *schedule_timetable(const json_t *definition, GError **error);
