#include "store/principals.h"

#include "model/policy.h"
#include "store/sqlite/sql.h"

#define SELECT_PRINCIPALS                                                                          \
    "SELECT id, kind, name, account_id, person, description, issuer, subject, claims, rights,"     \
    " create_time, expire_time, revoke_time, last_use_time"                                        \
    " FROM principals LEFT JOIN grants ON principal_id = id"

static json_t *read_grants(Row *row)
{
    g_autoptr(json_t) grant = row_json(row);
    json_t *grants = json_array();
    if (grant && grant_is_sound(grant))
        json_array_append(grants, grant);
    else if (grant)
        row_note_damage(row);
    return grants;
}

static void *read_principal(Row *row)
{
    Principal *principal = g_new(Principal, 1);
    principal->id = row_int(row);
    principal->kind = row_enum(row, PRINCIPAL_KIND_NAMES);
    principal->name = row_text(row);
    principal->account_id = row_text(row);
    principal->person = row_text(row);
    principal->description = row_text(row);
    principal->issuer = row_text(row);
    principal->subject = row_text(row);
    principal->claims = row_json(row);
    principal->grants = read_grants(row);
    principal->create_time = row_int(row);
    principal->expire_time = row_int(row);
    principal->revoke_time = row_int(row);
    principal->last_use_time = row_int(row);
    return principal;
}

void principals_insert(Store *store, Principal *principal)
{
    principal->id = sql_insert(
        store,
        "INSERT INTO principals (kind, name, account_id, person, description, issuer, subject,"
        " claims, create_time, expire_time) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
        ARGS(TEXT(PRINCIPAL_KIND_NAMES[principal->kind]), TEXT(principal->name),
             TEXT(principal->account_id), TEXT(principal->person), TEXT(principal->description),
             TEXT(principal->issuer), TEXT(principal->subject), JSON(principal->claims),
             INT(principal->create_time), INT(principal->expire_time)));
    if (!principal->issuer)
        sql_run(store, "INSERT INTO grants (principal_id, rights) VALUES (?, ?)",
                ARGS(ID(principal->id), JSON(json_array_get(principal->grants, 0))));
}

Principal *principals_get(Store *store, Id id)
{
    return sql_one(store, SELECT_PRINCIPALS " WHERE id = ?", ARGS(ID(id)), read_principal);
}

GPtrArray *principals_named(Store *store, PrincipalKind kind, const char *name,
                            const char *account_id)
{
    return sql_all(store,
                   SELECT_PRINCIPALS " WHERE kind = ? AND name = ? AND revoke_time IS NULL"
                                     " AND account_id = ifnull(?, account_id)",
                   ARGS(TEXT(PRINCIPAL_KIND_NAMES[kind]), TEXT(name), TEXT(account_id)),
                   read_principal, (GDestroyNotify)principal_free);
}

Principal *principals_find_like(Store *store, const Principal *like)
{
    return sql_one(store,
                   SELECT_PRINCIPALS " WHERE issuer = ? AND subject = ? AND kind = ?"
                                     " AND (kind = 'person' OR name = ? AND account_id = ?"
                                     " AND person IS ?) ORDER BY id DESC LIMIT 1",
                   ARGS(TEXT(like->issuer), TEXT(like->subject),
                        TEXT(PRINCIPAL_KIND_NAMES[like->kind]), TEXT(like->name),
                        TEXT(like->account_id), TEXT(like->person)),
                   read_principal);
}

GPtrArray *principals_list(Store *store, bool keys, Page page)
{
    return sql_marked(
        store,
        PAGED(page, SELECT_PRINCIPALS " WHERE kind != 'pipeline' AND (kind = 'key') = ?", "id"),
        ARGS(INT(keys), PAGE_ARGS(page)), read_principal, (GDestroyNotify)principal_free,
        offsetof(Principal, description));
}

void principals_set_claims(Store *store, Id id, const json_t *claims)
{
    sql_run(store, "UPDATE principals SET claims = ? WHERE id = ?", ARGS(JSON(claims), ID(id)));
}

void principals_note_use(Store *store, Id id, gint64 time)
{
    sql_run(store, "UPDATE principals SET last_use_time = ? WHERE id = ?", ARGS(INT(time), ID(id)));
}
