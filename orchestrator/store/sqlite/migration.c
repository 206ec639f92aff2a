#include "store/sqlite/migration.h"

#include "schema/schema.h"
#include "store/sqlite/sql.h"
#include "support/files.h"

#include <unistd.h>

/* VACUUM INTO leaves the journal mode behind. */
static bool mark_for_wal(const char *path, const Vault *vault, GError **error)
{
    g_autoptr(Store) copy = store_open_as_it_is(path, vault, error);
    if (copy)
        sql_script(copy, "PRAGMA journal_mode = WAL");
    return copy && store_check(copy, error);
}

bool store_copy(Store *store, const char *path, GError **error)
{
    g_autofree char *partial = g_strconcat(path, ".partial", NULL);
    if (!files_write_bytes(partial, "", 0, 0600, error))
        return false;
    sql_run(store, "VACUUM INTO ?", ARGS(TEXT(partial)));
    bool copied = store_check(store, error) && mark_for_wal(partial, store->vault, error) &&
                  files_publish(partial, path, error);
    unlink(partial);
    return copied;
}

bool store_check_pages(Store *store, GError **error)
{
    g_autofree char *verdict = sql_text(store, "PRAGMA integrity_check(1)", ARGS(NO_ARGS));
    return store_check(store, error) &&
           (g_str_equal(verdict, "ok") ||
            fail(error, ERR_INVALID, "the backup's database is damaged: %s", verdict));
}

bool migration_run(Store *store, GError **error)
{
    int format = store_format(store);
    if (format == format_latest())
        return true;
    g_autofree char *copy = g_strdup_printf("%s.format-%d" MIGRATION_COPY_SUFFIX,
                                            sqlite3_db_filename(store->db, "main"), format);
    if (format > 0 && !store_copy(store, copy, error)) {
        g_prefix_error(error, "the database needs an upgrade, and is left as it is, since it could "
                              "not be copied first: ");
        return false;
    }
    sql_script(store, "PRAGMA journal_mode = WAL");
    store_begin_write(store);
    for (format = store_format(store); format < format_latest(); format++) {
        g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", format + 1);
        sql_script(store, SCHEMA_MIGRATIONS[format].text);
        sql_script(store, stamp);
    }
    sql_run(store, "INSERT INTO key_check SELECT ? WHERE NOT EXISTS (SELECT 1 FROM key_check)",
            ARGS(SEALED_TEXT("stackfan")));
    return store_commit(store, error);
}
