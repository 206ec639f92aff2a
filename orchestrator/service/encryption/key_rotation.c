#include "service/encryption/key_rotation.h"

#include "home/keys/key_files.h"
#include "home/keys/key_record.h"
#include "service/access/audit_changes.h"
#include "store/home_files.h"
#include "store/sqlite/migration.h"
#include "store/sqlite/resealing.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"

#define ROTATION_LOCK "the rotation of the key"

/* `record` may be NULL. */
static json_t *describe(const Vault *vault, const json_t *record)
{
    g_autofree char *id = vault_key_id(vault);
    const json_t *ids = json_field(record, "earlier_ids");
    return json_pack("{ss ss sO* ss*}", "status",
                     key_record_is_unfinished(record) ? "IN_PROGRESS" : "COMPLETE", "key_id", id,
                     "previous_key_id", json_array_get(ids, json_array_size(ids) - 1),
                     "previous_key_file", json_text(record, "previous_key_file"));
}

json_t *key_rotation_show(Call *call, GError **error G_GNUC_UNUSED)
{
    g_autoptr(json_t) record = store_key_record(call->store);
    json_t *answer = describe(call->home->vault, record);
    json_put_int(answer, "remaining",
                 key_record_is_unfinished(record) ? store_count_sealed(call->store).earlier : 0);
    return answer;
}

static bool check_unused(const json_t *record, const char *id, GError **error)
{
    g_autoptr(GPtrArray) used = json_to_strings(json_field(record, "earlier_ids"));
    return !strings_contain(used, id) || fail(error, ERR_INVALID,
                                              "this home has used the key %s before; make a new "
                                              "one with 'openssl rand -base64 32'",
                                              id);
}

/* Returns the new record, once the database and the vault have changed over. */
static json_t *change_key(Call *call, const Config *config, const json_t *last, GError **error)
{
    const Home *home = call->home;
    g_autofree char *retired = NULL;
    g_autoptr(Vault) next = disk_check(&home->config->disk, error)
                                ? key_files_stage(home->path, config, home->vault, &retired, error)
                                : NULL;
    if (!next)
        return NULL;
    g_autoptr(json_t) record = key_record_next(last, home->vault, retired);
    g_autoptr(json_t) answer = describe(next, record);
    if (!check_unused(record, json_text(answer, "key_id"), error))
        return NULL;
    audit_fields(call, json_pack("{ss}", "key_id", json_text(answer, "previous_key_id")),
                 json_pack("{ss}", "key_id", json_text(answer, "key_id")));
    /* A connection that opens just after the commit must already be able to read the record. */
    vault_learn(home->vault, next);
    store_begin_write(call->store);
    store_put_key_record(call->store, next, record);
    g_autofree char *fingerprint = vault_fingerprint(next);
    home_files_put_fingerprint(call->store, fingerprint);
    if (!call_commit(call, answer, error))
        return NULL;
    vault_advance(home->vault, key_record_grace_end(record));
    return g_steal_pointer(&record);
}

/* Returns the record of the rotation that is to be finished. Sets *begun if it is a new one. */
static json_t *begin(Call *call, bool *begun, GError **error)
{
    const Home *home = call->home;
    g_auto(Fd) lock = key_files_lock(home->path, true, call->cancel_fd, error);
    /* An earlier rotation may have changed key_file since the home was opened. */
    g_autoptr(Config) config = lock >= 0 ? config_load(home->path, error) : NULL;
    g_autoptr(json_t) last = config ? store_key_record(call->store) : NULL;
    if (!config || !call_check_store(call, error))
        return NULL;
    g_autoptr(json_t) record =
        key_record_is_unfinished(last) ? json_incref(last) : change_key(call, config, last, error);
    *begun = record && record != last;
    return record && key_files_settle(home->path, &config->key_file, home->vault, error)
               ? g_steal_pointer(&record)
               : NULL;
}

static json_t *list_notices(const Home *home, const json_t *record, SealedCounts counts)
{
    json_t *notices = json_array();
    const char *retired = json_text(record, "previous_key_file");
    g_autofree char *exposing =
        retired ? key_files_exposing_path(home->path, &home->config->tofu.sandbox, retired) : NULL;
    if (exposing)
        json_array_append_new(notices,
                              json_sprintf("Jobs can read %s, and only the present key is hidden "
                                           "from them. Move the earlier key elsewhere now.",
                                           exposing));
    if (counts.damaged)
        json_array_append_new(notices, json_sprintf("Left %" G_GINT64_FORMAT
                                                    " damaged value%s that no key opens.",
                                                    counts.damaged, text_plural(counts.damaged)));
    g_autoptr(GPtrArray) names = files_list(home->path, NULL);
    for (guint i = 0; names && i < names->len; i++)
        if (g_str_has_suffix(names->pdata[i], MIGRATION_COPY_SUFFIX))
            json_array_append_new(notices,
                                  json_sprintf("%s in the home is still sealed under an earlier "
                                               "key. Delete it once you are sure of this release.",
                                               (const char *)names->pdata[i]));
    return notices;
}

/* `is_audited` says that the request already has its audit entry. */
static json_t *finish(Call *call, json_t *record, bool is_audited, GError **error)
{
    Store *store = call->store;
    gint64 resealed = 0;
    SealedCounts counts = {0};
    do {
        resealed += store_reseal(store, call->cancel_fd);
        if (process_cancelled(call->cancel_fd))
            return fail_null(error, ERR_UNAVAILABLE, "interrupted");
        counts = store_count_sealed(store);
    } while (counts.earlier > 0 && store_check(store, NULL));
    json_object_set_new(record, "complete", json_true());
    g_autoptr(json_t) answer = describe(call->home->vault, record);
    json_put_int(answer, "resealed", resealed);
    json_put_int(answer, "remaining", 0);
    json_object_set_new(answer, "notices", list_notices(call->home, record, counts));
    store_begin_write(store);
    store_put_key_record(store, call->home->vault, record);
    if (!(is_audited ? store_commit(store, error) : call_commit(call, answer, error)))
        return NULL;
    store_clear_log(store);
    return g_steal_pointer(&answer);
}

json_t *key_rotation_run(Call *call, GError **error)
{
    NamedLocks *locks = call->home->locks;
    if (named_locks_is_taken(locks, ROTATION_LOCK))
        return fail_null(error, ERR_CONFLICT,
                         "the key is being rotated already; 'stackfan rotate-key --dry-run' shows "
                         "how far that has come");
    store_end(call->store);
    if (!named_locks_take(locks, ROTATION_LOCK, call->cancel_fd, error))
        return NULL;
    bool begun = false;
    g_autoptr(json_t) record = begin(call, &begun, error);
    json_t *answer = record ? finish(call, record, begun, error) : NULL;
    named_locks_release(locks, ROTATION_LOCK);
    if (!answer && (record || begun)) {
        /* It is no refusal, since the key has changed. This message also replaces the store's. */
        (*error)->code = ERR_INTERNAL;
        g_prefix_error(error, "the new key is in force, but the rotation is unfinished, so run "
                              "'stackfan rotate-key' again: ");
        store_end(call->store);
        store_forget_failure(call->store);
    }
    return answer;
}
