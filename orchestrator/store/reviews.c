#include "store/reviews.h"

#include "store/sets.h"
#include "store/sqlite/sql.h"

#define SELECT_REVIEWS                                                                             \
    "SELECT id, uuid, owner_id, of_organization, manifest, digest, contents, plan, requester,"     \
    " reason, provenance, create_time FROM reviews r"                                              \
    " WHERE ready AND owner_id = ? AND of_organization >= ?"
#define READER_ARGS(reader) TEXT((reader).owner_id), INT((reader).only_of_organization)
#define IS_WHOLE                                                                                   \
    " AND NOT EXISTS (SELECT 1 FROM operations WHERE review = r.uuid AND mode = 'preview'"         \
    " AND origin IS NULL AND phase != 'complete')"
#define IS_BEING_APPLIED                                                                           \
    "EXISTS (SELECT 1 FROM operations WHERE review = r.uuid AND mode = 'run' AND NOT finished)"

void reviews_insert(Store *store, Review *review)
{
    review->id = sql_insert(
        store,
        "INSERT INTO reviews (uuid, owner_id, of_organization, manifest, digest, contents, plan,"
        " requester, reason, provenance, create_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ARGS(TEXT(review->uuid), TEXT(review->owner_id), INT(review->of_organization),
             TEXT(review->manifest), TEXT(review->digest), JSON(review->contents),
             SEALED_JSON(review->plan), TEXT(review->requester), TEXT(review->reason),
             JSON(review->provenance), INT(review->create_time)));
}

void reviews_mark_ready(Store *store, Id review_id)
{
    sql_run(store, "UPDATE reviews SET ready = 1 WHERE id = ?", ARGS(ID(review_id)));
}

static void *read_review(Row *row)
{
    Review *review = g_new(Review, 1);
    review->id = row_int(row);
    review->uuid = row_text(row);
    review->owner_id = row_text(row);
    review->of_organization = row_int(row);
    review->manifest = row_text(row);
    review->digest = row_text(row);
    review->contents = row_json(row);
    review->plan = row_sealed_json(row);
    review->requester = row_text(row);
    review->reason = row_text(row);
    review->provenance = row_json(row);
    review->create_time = row_int(row);
    return review;
}

GPtrArray *reviews_match(Store *store, ReviewReader reader, const char *prefix)
{
    return sql_all(store, SELECT_REVIEWS " AND uuid >= ?3 AND uuid < ?3 || '~' LIMIT 2",
                   ARGS(READER_ARGS(reader), TEXT(prefix)), read_review,
                   (GDestroyNotify)review_free);
}

Review *reviews_newest(Store *store, ReviewReader reader, const char *digest, const char *manifest)
{
    return sql_one(store,
                   digest ? SELECT_REVIEWS " AND digest = ?" IS_WHOLE " ORDER BY " IS_BEING_APPLIED
                                           " DESC, id DESC LIMIT 1"
                          : SELECT_REVIEWS " AND manifest IS ?" IS_WHOLE
                                           " ORDER BY id DESC LIMIT 1",
                   ARGS(READER_ARGS(reader), TEXT(digest ? digest : manifest)), read_review);
}

GPtrArray *reviews_list(Store *store, ReviewReader reader, Page page)
{
    return sql_marked(store, PAGED(page, SELECT_REVIEWS, "id"),
                      ARGS(READER_ARGS(reader), PAGE_ARGS(page)), read_review,
                      (GDestroyNotify)review_free, offsetof(Review, reason));
}

/* The previews of a set that still exists are left to that set's own retention. */
static void delete_review(Store *store, const char *uuid)
{
    sql_run(store, "DELETE FROM reviews WHERE uuid = ?", ARGS(TEXT(uuid)));
    sql_run(store,
            "DELETE FROM operations WHERE review = ?"
            " AND (SELECT delete_time FROM stack_sets WHERE id = set_id) NOT NULL",
            ARGS(TEXT(uuid)));
    for (Id set_id = 0; (set_id = sql_int(store, "SELECT id FROM stack_sets WHERE review = ?",
                                          ARGS(TEXT(uuid))));) {
        sets_delete(store, set_id);
        sql_run(store, "DELETE FROM stack_sets WHERE id = ?", ARGS(ID(set_id)));
    }
}

void reviews_prune(Store *store, const char *owner_id, int keep, gint64 time)
{
    g_autoptr(GPtrArray) spare = sql_strings(
        store,
        "SELECT uuid FROM reviews r WHERE owner_id = ?1 AND create_time < ?3"
        " AND id NOT IN (SELECT id FROM reviews WHERE owner_id = ?1 ORDER BY id DESC LIMIT ?2)"
        " AND NOT EXISTS (SELECT 1 FROM operations WHERE review = r.uuid AND NOT finished)",
        ARGS(TEXT(owner_id), INT(keep), INT(time)));
    FOR_EACH (const char, uuid, spare)
        delete_review(store, uuid);
}
