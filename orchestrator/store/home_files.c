#include "store/home_files.h"

#include "store/sqlite/sql.h"

void home_file_free(HomeFile *file)
{
    g_free(file->name);
    g_free(file->stamp);
    g_bytes_unref(file->content);
    g_free(file);
}

GPtrArray *home_files_names(Store *store)
{
    return sql_strings(store, "SELECT name FROM home_files", ARGS(NO_ARGS));
}

char *home_files_stamp(Store *store, const char *name)
{
    return sql_text(store, "SELECT stamp FROM home_files WHERE name = ?", ARGS(TEXT(name)));
}

static void *read_file(Row *row)
{
    HomeFile *file = g_new(HomeFile, 1);
    file->name = row_text(row);
    file->stamp = row_text(row);
    file->executable = row_int(row);
    file->content = row_sealed_bytes(row);
    return file;
}

HomeFile *home_files_get(Store *store, const char *name)
{
    return sql_one(store, "SELECT name, stamp, executable, content FROM home_files WHERE name = ?",
                   ARGS(TEXT(name)), read_file);
}

void home_files_put(Store *store, const HomeFile *file)
{
    sql_run(
        store,
        "INSERT OR REPLACE INTO home_files (name, stamp, executable, content) VALUES (?, ?, ?, ?)",
        ARGS(TEXT(file->name), TEXT(file->stamp), INT(file->executable),
             SEALED_BYTES(file->content)));
}

void home_files_remove(Store *store, const char *name)
{
    sql_run(store, "DELETE FROM home_files WHERE name = ?", ARGS(TEXT(name)));
}

json_t *home_files_manifest(Store *store)
{
    g_autofree char *text =
        sql_int(store, "SELECT count(*) FROM sqlite_schema WHERE name = 'replica_manifest'",
                ARGS(NO_ARGS))
            ? sql_text(store, "SELECT body FROM replica_manifest", ARGS(NO_ARGS))
            : NULL;
    return text ? json_loads(text, 0, NULL) : NULL;
}

void home_files_put_manifest(Store *store, const json_t *manifest)
{
    sql_run(
        store,
        "INSERT INTO replica_manifest (id, body) VALUES (1, ?1) ON CONFLICT DO UPDATE SET body = "
        "iif(json_valid(body), json_set(?1, '$.key_fingerprint', json_extract(body, "
        "'$.key_fingerprint')), ?1)",
        ARGS(JSON(manifest)));
}

void home_files_put_fingerprint(Store *store, const char *fingerprint)
{
    sql_run(store,
            "UPDATE replica_manifest SET body = json_set(body, '$.key_fingerprint', ?) WHERE "
            "json_valid(body)",
            ARGS(TEXT(fingerprint)));
}

gint64 home_files_data_version(Store *store)
{
    return sql_int(store, "PRAGMA data_version", ARGS(NO_ARGS));
}
