#include "store/bundles.h"

#include "store/sqlite/damage.h"
#include "store/sqlite/sql.h"
#include "support/template_layout.h"

bool bundles_exist(Store *store, const char *digest)
{
    return sql_int(store, "SELECT 1 FROM templates WHERE digest = ?", ARGS(TEXT(digest)));
}

static bool is_whole(Store *store, const char *digest)
{
    OVERLOOK_DAMAGE(store);
    bundle_unref(bundles_get(store, digest));
    return !store_has_damage(store);
}

static void write_files(Store *store, const char *digest, const Bundle *files, bool overwrites)
{
    sql_run(store, "INSERT OR IGNORE INTO templates (digest) VALUES (?)", ARGS(TEXT(digest)));
    sql_run(store, "DELETE FROM template_files WHERE digest = ?", ARGS(TEXT(digest)));
    g_autoptr(GPtrArray) all = bundle_files(files);
    FOR_EACH (const BundleFile, file, all) {
        g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file->content);
        g_autofree char *hash = vault_hash(store->vault, checksum);
        if (overwrites ||
            !sql_int(store, "SELECT 1 FROM file_contents WHERE hash = ?", ARGS(TEXT(hash))))
            sql_run(store, "REPLACE INTO file_contents (hash, content) VALUES (?, ?)",
                    ARGS(TEXT(hash), SEALED_BYTES(file->content)));
        sql_run(store,
                "INSERT INTO template_files (digest, path, executable, content, hash) VALUES (?, "
                "?, ?, x'', ?)",
                ARGS(TEXT(digest), TEXT(file->path), INT(file->executable), TEXT(hash)));
    }
}

void bundles_insert(Store *store, const char *digest, const Bundle *files)
{
    if (!bundles_exist(store, digest))
        write_files(store, digest, files, false);
    /* A new bundle may share a damaged file with an old one. */
    if (!is_whole(store, digest))
        write_files(store, digest, files, true);
}

static void *read_file(Row *row)
{
    BundleFile *file = g_new(BundleFile, 1);
    file->path = row_text(row);
    file->executable = row_int(row);
    file->content = row_sealed_bytes(row);
    return file;
}

/* `name` is the end of the paths to read, or "" for all. */
static void add_files(Store *store, const char *digest, const char *name, Bundle *bundle)
{
    static const char *const queries[] = {
        "SELECT path, executable, content FROM template_files WHERE digest = ? AND hash IS NULL "
        "AND path GLOB '*' || ?",
        "SELECT path, executable, c.content FROM template_files JOIN file_contents c USING (hash) "
        "WHERE digest = ? AND path GLOB '*' || ?"};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autoptr(GPtrArray) files = sql_all(store, queries[i], ARGS(TEXT(digest), TEXT(name)),
                                             read_file, (GDestroyNotify)bundle_file_free);
        FOR_EACH (const BundleFile, file, files)
            bundle_add(bundle, file->path, file->content, file->executable, NULL);
    }
}

Bundle *bundles_get_records(Store *store, const char *digest)
{
    OVERLOOK_DAMAGE(store);
    Bundle *records = bundle_new();
    add_files(store, digest, TEMPLATE_RECORD, records);
    add_files(store, digest, MODULE_RECORD, records);
    return records;
}

Bundle *bundles_get(Store *store, const char *digest)
{
    Bundle *bundle = bundle_new();
    add_files(store, digest, "", bundle);
    /* Applying part of a template would destroy what the missing part declares. */
    if (!g_str_equal(bundle_digest(bundle), digest)) {
        sql_find_damage(store, "SELECT digest FROM template_files WHERE digest = ?",
                        ARGS(TEXT(digest)));
        /* It may have no files left. */
        store_note_damage(store, "templates", "digest", NULL);
    }
    return bundle;
}

void bundles_drop_unused(Store *store)
{
    sql_run(store,
            "DELETE FROM templates AS t WHERE NOT EXISTS (SELECT 1 FROM revisions WHERE "
            "template_digest = t.digest)"
            " AND NOT EXISTS (SELECT 1 FROM catalog_versions WHERE digest = t.digest)",
            ARGS(NO_ARGS));
    if (sql_int(store, "SELECT changes()", ARGS(NO_ARGS)))
        sql_run(store,
                "DELETE FROM file_contents AS c WHERE NOT EXISTS (SELECT 1 FROM template_files "
                "WHERE hash = c.hash)",
                ARGS(NO_ARGS));
}
