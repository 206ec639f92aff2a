#include "workers/executors/nomad/uploads.h"

#include "support/lock.h"

typedef struct {
    GString *text;
    gint64 last_part;
} Upload;

struct Uploads {
    GMutex lock;
    GHashTable *table;
};

static void upload_free(Upload *upload)
{
    if (upload->text)
        g_string_free(upload->text, TRUE);
    g_free(upload);
}

Uploads *uploads_new(void)
{
    Uploads *uploads = g_new(Uploads, 1);
    g_mutex_init(&uploads->lock);
    uploads->table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)upload_free);
    return uploads;
}

void uploads_free(Uploads *uploads)
{
    g_hash_table_unref(uploads->table);
    g_mutex_clear(&uploads->lock);
    g_free(uploads);
}

char *uploads_add(Uploads *uploads, const char *attempt_id, const json_t *part, gint64 *received)
{
    gsize size = 0;
    g_autofree guchar *data = g_base64_decode(json_text(part, "content_base64"), &size);
    LOCK_BLOCK(&uploads->lock);
    Upload *upload = g_hash_table_lookup(uploads->table, attempt_id);
    if (!upload || json_int(part, "offset") == 0) {
        upload = g_memdup2(&(Upload){.text = g_string_new(NULL)}, sizeof(Upload));
        g_hash_table_replace(uploads->table, g_strdup(attempt_id), upload);
    }
    upload->last_part = g_get_monotonic_time();
    if (json_int(part, "offset") == (gint64)upload->text->len)
        g_string_append_len(upload->text, (const char *)data, (gssize)size);
    *received = (gint64)upload->text->len;
    if (*received < json_int(part, "size"))
        return NULL;
    char *whole = g_string_free(g_steal_pointer(&upload->text), FALSE);
    g_hash_table_remove(uploads->table, attempt_id);
    return whole;
}

static gboolean is_older(gpointer id G_GNUC_UNUSED, gpointer upload, gpointer time)
{
    return ((Upload *)upload)->last_part < *(gint64 *)time;
}

void uploads_expire(Uploads *uploads, int seconds)
{
    gint64 time = g_get_monotonic_time() - (gint64)seconds * G_USEC_PER_SEC;
    LOCK_BLOCK(&uploads->lock);
    g_hash_table_foreach_remove(uploads->table, is_older, &time);
}
