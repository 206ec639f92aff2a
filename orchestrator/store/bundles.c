#include "store/bundles.h"

#include "store/sqlite/damage.h"
#include "store/sqlite/sql.h"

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

void bundles_insert(Store *store, const char *digest, const Bundle *files)
{
    if (bundles_exist(store, digest) && is_whole(store, digest))
        return;
    sql_run(store, "INSERT OR IGNORE INTO templates (digest) VALUES (?)", ARGS(TEXT(digest)));
    sql_run(store, "DELETE FROM template_files WHERE digest = ?", ARGS(TEXT(digest)));
    g_autoptr(GPtrArray) all = bundle_files(files);
    FOR_EACH (const BundleFile, file, all)
        sql_run(
            store,
            "INSERT INTO template_files (digest, path, executable, content) VALUES (?, ?, ?, ?)",
            ARGS(TEXT(digest), TEXT(file->path), INT(file->executable),
                 SEALED_BYTES(file->content)));
}

static void *read_file(Row *row)
{
    BundleFile *file = g_new(BundleFile, 1);
    file->path = row_text(row);
    file->executable = row_int(row);
    file->content = row_sealed_bytes(row);
    return file;
}

Bundle *bundles_get(Store *store, const char *digest)
{
    g_autoptr(GPtrArray) files =
        sql_all(store, "SELECT path, executable, content FROM template_files WHERE digest = ?",
                ARGS(TEXT(digest)), read_file, (GDestroyNotify)bundle_file_free);
    Bundle *bundle = bundle_new();
    FOR_EACH (const BundleFile, file, files)
        bundle_add(bundle, file->path, file->content, file->executable, NULL);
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
}
