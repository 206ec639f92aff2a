#include "home/keys/key_record.h"

#include "store/sqlite/resealing.h"
#include "support/clock.h"

enum {
    GRACE_MILLISECONDS = 6 * 60 * 1000 /* longer than a download link lasts */
};

bool key_record_adopt(Store *store, Vault *vault, GError **error)
{
    g_autoptr(json_t) record = store_key_record(store);
    return store_check(store, error) &&
           (!record ||
            vault_inherit(vault, json_text_or(record, "legacy", ""),
                          key_record_grace_end(record)) ||
            fail(error, ERR_INTERNAL, "the database's record of its keys is damaged"));
}

json_t *key_record_next(const json_t *last, const Vault *present, const char *previous_key_file)
{
    g_autofree char *legacy = vault_legacy(present);
    g_autofree char *id = vault_key_id(present);
    json_t *ids = last ? json_deep_copy(json_field(last, "earlier_ids")) : json_array();
    json_array_append_new(ids, json_string(id));
    json_t *record =
        json_pack("{ss sI so}", "legacy", legacy, "time", (json_int_t)now_ms(), "earlier_ids", ids);
    json_put_text(record, "previous_key_file", previous_key_file);
    return record;
}

gint64 key_record_grace_end(const json_t *record)
{
    return json_int(record, "time") + GRACE_MILLISECONDS;
}

bool key_record_is_unfinished(const json_t *record)
{
    return record && !json_flag(record, "complete");
}
