#include "store/restrictions.h"

#include "store/sqlite/sql.h"

#define SELECT_RESTRICTIONS                                                                        \
    "SELECT id, uuid, kind, set_id, owner_id, of_organization, definition, reason, creator,"       \
    " manifest, create_time, start_time, end_time, warned FROM restrictions"

enum {
    WARNING_MILLISECONDS = 24 * 3600 * 1000 /* or half of a shorter exemption */
};

/* One whose kind cannot be read counts as the first, a freeze. */
static void *read_restriction(Row *row)
{
    Restriction *restriction = g_new0(Restriction, 1);
    restriction->id = row_int(row);
    restriction->uuid = row_text(row);
    restriction->kind = row_enum(row, RESTRICTION_KIND_NAMES);
    restriction->set_id = row_int(row);
    restriction->owner_id = row_text(row);
    restriction->of_organization = row_int(row);
    restriction->definition = row_json(row);
    restriction->reason = row_text(row);
    restriction->creator = row_text(row);
    restriction->manifest = row_text(row);
    restriction->create_time = row_int(row);
    restriction->start_time = row_int(row);
    restriction->end_time = row_int(row);
    restriction->warned = row_int(row);
    return restriction;
}

static GPtrArray *select_restrictions(Store *store, const char *sql, const Arg *args)
{
    return sql_marked(store, sql, args, read_restriction, (GDestroyNotify)restriction_free,
                      offsetof(Restriction, damage));
}

void restrictions_insert(Store *store, Restriction *restriction)
{
    sql_run(store, "DELETE FROM restrictions WHERE end_time BETWEEN 1 AND ? AND manifest IS NULL",
            ARGS(INT(restriction->create_time)));
    restriction->id = sql_insert(
        store,
        "INSERT INTO restrictions (uuid, kind, set_id, owner_id, of_organization, definition,"
        " reason, creator, manifest, create_time, start_time, end_time)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ARGS(TEXT(restriction->uuid), TEXT(RESTRICTION_KIND_NAMES[restriction->kind]),
             ID(restriction->set_id), TEXT(restriction->owner_id),
             INT(restriction->of_organization), JSON(restriction->definition),
             TEXT(restriction->reason), TEXT(restriction->creator), TEXT(restriction->manifest),
             INT(restriction->create_time), INT(restriction->start_time),
             INT(restriction->end_time)));
}

void restrictions_remove(Store *store, Id restriction_id)
{
    sql_run(store, "DELETE FROM restrictions WHERE id = ?", ARGS(ID(restriction_id)));
}

void restrictions_mark_warned(Store *store, Id restriction_id)
{
    sql_run(store, "UPDATE restrictions SET warned = 1 WHERE id = ?", ARGS(ID(restriction_id)));
}

GPtrArray *restrictions_unended(Store *store, gint64 now)
{
    return select_restrictions(
        store, SELECT_RESTRICTIONS " WHERE end_time NOT BETWEEN 1 AND ? ORDER BY id",
        ARGS(INT(now)));
}

GPtrArray *restrictions_of_set(Store *store, Id set_id, RestrictionKind kind)
{
    return select_restrictions(store,
                               SELECT_RESTRICTIONS " WHERE set_id = ? AND kind = ? ORDER BY id",
                               ARGS(ID(set_id), TEXT(RESTRICTION_KIND_NAMES[kind])));
}

GPtrArray *restrictions_declared(Store *store, const char *uuid)
{
    return select_restrictions(store, SELECT_RESTRICTIONS " WHERE uuid = ? AND manifest NOT NULL",
                               ARGS(TEXT(uuid)));
}

GPtrArray *restrictions_to_warn_of(Store *store, gint64 now)
{
    return select_restrictions(
        store,
        SELECT_RESTRICTIONS " WHERE kind = ? AND NOT warned AND end_time > ?2"
                            " AND end_time - min(?, (end_time - start_time) / 2) <= ?2 ORDER BY id",
        ARGS(TEXT(RESTRICTION_KIND_NAMES[RESTRICTION_EXEMPTION]), INT(now),
             INT(WARNING_MILLISECONDS)));
}

char *restrictions_version(Store *store)
{
    return sql_text(store,
                    "SELECT printf('%d %d', (SELECT count(*) FROM restrictions),"
                    " (SELECT max(id) FROM restrictions))",
                    ARGS(NO_ARGS));
}
