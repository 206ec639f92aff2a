#include "store/sqlite/format.h"

#include "schema/schema.h"
#include "store/sqlite/sql.h"

int format_latest(void)
{
    int format = 0;
    while (SCHEMA_MIGRATIONS[format].name)
        format++;
    return format;
}

int store_format(Store *store)
{
    return (int)sql_int(store, "PRAGMA user_version", ARGS(NO_ARGS));
}

bool format_check_known(Store *store, GError **error)
{
    int format = store_format(store);
    return format <= format_latest() ||
           fail(error, ERR_INVALID,
                "%s has format %d, from a newer Stackfan; this one reads up to format %d. Upgrade "
                "Stackfan",
                sqlite3_db_filename(store->db, "main"), format, format_latest());
}
