#include "store/schedules.h"

#include "store/sqlite/sql.h"

#define SELECT_SCHEDULES                                                                           \
    "SELECT id, set_id, name, definition, creator, create_time, next_time, last_time, "            \
    "last_operation, last_error FROM schedules"

static void *read_schedule(Row *row)
{
    Schedule *schedule = g_new0(Schedule, 1);
    schedule->id = row_int(row);
    schedule->set_id = row_int(row);
    schedule->name = row_text(row);
    schedule->definition = row_json(row);
    if (!json_text(schedule->definition, "task"))
        row_note_damage(row);
    schedule->creator = row_json(row);
    schedule->create_time = row_int(row);
    schedule->next_time = row_int(row);
    schedule->last_time = row_int(row);
    schedule->last_operation = row_text(row);
    schedule->last_error = row_text(row);
    return schedule;
}

void schedules_insert(Store *store, Schedule *schedule)
{
    schedule->id = sql_insert(store,
                              "INSERT INTO schedules (set_id, name, definition, creator, "
                              "create_time, next_time) VALUES (?, ?, ?, ?, ?, ?)",
                              ARGS(ID(schedule->set_id), TEXT(schedule->name),
                                   JSON(schedule->definition), JSON(schedule->creator),
                                   INT(schedule->create_time), INT(schedule->next_time)));
}

void schedules_remove(Store *store, Id schedule_id)
{
    sql_run(store, "DELETE FROM schedules WHERE id = ?", ARGS(ID(schedule_id)));
}

void schedules_save_run(Store *store, const Schedule *schedule)
{
    sql_run(store,
            "UPDATE schedules SET next_time = ?, last_time = ?, last_operation = ?, last_error = ? "
            "WHERE id = ? AND create_time = ?",
            ARGS(INT(schedule->next_time), INT(schedule->last_time), TEXT(schedule->last_operation),
                 TEXT(schedule->last_error), ID(schedule->id), INT(schedule->create_time)));
}

Schedule *schedules_find(Store *store, Id set_id, const char *name)
{
    return sql_one(store, SELECT_SCHEDULES " WHERE set_id = ? AND name = ?",
                   ARGS(ID(set_id), TEXT(name)), read_schedule);
}

GPtrArray *schedules_of(Store *store, Id set_id)
{
    return sql_marked(store, SELECT_SCHEDULES " WHERE set_id = ? ORDER BY id", ARGS(ID(set_id)),
                      read_schedule, (GDestroyNotify)schedule_free, offsetof(Schedule, damage));
}

GPtrArray *schedules_due(Store *store, gint64 now)
{
    return sql_marked(store, SELECT_SCHEDULES " WHERE next_time <= ? ORDER BY next_time, id",
                      ARGS(INT(now)), read_schedule, (GDestroyNotify)schedule_free,
                      offsetof(Schedule, damage));
}

GPtrArray *schedules_ahead_of(Store *store, gint64 time)
{
    return sql_marked(store, SELECT_SCHEDULES " WHERE create_time > ?1 OR last_time > ?1",
                      ARGS(INT(time)), read_schedule, (GDestroyNotify)schedule_free,
                      offsetof(Schedule, damage));
}

void schedules_restart(Store *store, Id schedule_id, gint64 now, gint64 next_time)
{
    sql_run(store,
            "UPDATE schedules SET create_time = min(create_time, ?1), last_time = min(last_time, "
            "?1), next_time = ?2 WHERE id = ?3",
            ARGS(INT(now), INT(next_time), ID(schedule_id)));
}
