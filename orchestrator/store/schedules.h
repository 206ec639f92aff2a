#pragma once

#include "store/store.h"

void schedules_insert(Store *store, Schedule *schedule);
void schedules_remove(Store *store, Id schedule_id);
/* Saves the schedule's next time, and the outcome of its last run. */
void schedules_save_run(Store *store, const Schedule *schedule);

Schedule *schedules_find(Store *store, Id set_id, const char *name);
/* Oldest first. */
GPtrArray *schedules_of(Store *store, Id set_id);
/* The most overdue first. */
GPtrArray *schedules_due(Store *store, gint64 now);
/* Returns the schedules that were created, or last ran, after `time`. */
GPtrArray *schedules_ahead_of(Store *store, gint64 time);
/* Sets the next time, and moves the creation time and last run back to `now` if they are later. */
void schedules_restart(Store *store, Id schedule_id, gint64 now, gint64 next_time);
