#include "store/sqlite/log_pin.h"

#include "store/sqlite/format.h"
#include "store/sqlite/sql.h"

void log_pin_set(Store *pin)
{
    store_forget_failure(pin);
    if (sqlite3_get_autocommit(pin->db))
        sql_script(pin, "BEGIN");
    sql_script(pin, "SELECT 1 FROM sqlite_schema LIMIT 1");
}

void log_pin_pause_writers(Store *pin)
{
    store_take_turn(pin);
}

void log_pin_lift(Store *pin)
{
    sqlite3_exec(pin->db, "ROLLBACK", NULL, NULL, NULL);
}

void log_pin_resume(Store *pin)
{
    log_pin_set(pin);
    store_end_turn(pin);
}

void log_pin_cut_log(Store *pin)
{
    /* The hook would end the turn. */
    sqlite3_wal_hook(pin->db, NULL, NULL);
    store_checkpoint(pin, SQLITE_CHECKPOINT_RESTART);
    /* The first write after a whole checkpoint is the one that starts the log afresh. */
    g_autofree char *write = g_strdup_printf(
        "PRAGMA journal_size_limit = 0; PRAGMA user_version = %d", store_format(pin));
    sql_script(pin, write);
}
