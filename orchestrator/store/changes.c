#include "store/changes.h"

#include "store/sqlite/sql.h"

#define SELECT_MEMBERS                                                                             \
    "SELECT id, account_id, region, content, wave, state, awaits_canary"                           \
    " FROM change_members WHERE change_id = ?"

void changes_save(Store *store, Change *change)
{
    Id id = sql_insert(store,
                       "INSERT INTO changes (id, set_id, removes, overrides, revision, waves, "
                       "own_waves, passed, cleared, owed, outputs, partial)"
                       " VALUES (?, ?, ?, ?4, ?, ?, ?7, ?8, ?9, ?10, ?11, ?) ON CONFLICT DO UPDATE"
                       " SET overrides = ?4, own_waves = ?7, passed = ?8, cleared = ?9,"
                       " owed = ?10, outputs = ?11",
                       ARGS(ID(change->id), ID(change->set_id), INT(change->removes),
                            INT(change->overrides), INT(change->revision), TEXT(change->waves),
                            INT(change->own_waves), INT(change->passed), INT(change->cleared),
                            INT(change->owed), INT(change->outputs), INT(change->partial)));
    change->id = change->id ? change->id : id;
}

void changes_delete(Store *store, Id change_id)
{
    sql_run(store, "DELETE FROM changes WHERE id = ?", ARGS(ID(change_id)));
}

static void *read_change(Row *row)
{
    Change *change = g_new(Change, 1);
    change->id = row_int(row);
    change->set_id = row_int(row);
    change->removes = row_int(row);
    change->overrides = row_int(row);
    change->revision = (int)row_int(row);
    change->waves = row_json_text(row);
    change->own_waves = row_int(row);
    change->passed = (guint32)row_int(row);
    change->cleared = row_int(row);
    change->owed = (guint32)row_int(row);
    change->outputs = row_int(row);
    change->partial = row_int(row);
    return change;
}

GPtrArray *changes_of(Store *store, Id set_id)
{
    return sql_all(store,
                   "SELECT id, set_id, removes, overrides, revision, waves, own_waves, passed, "
                   "cleared, owed, outputs, partial FROM changes WHERE set_id = ? ORDER BY id",
                   ARGS(ID(set_id)), read_change, (GDestroyNotify)change_free);
}

bool changes_touch(Store *store, Id change_id, Id operation_id)
{
    return sql_int(store,
                   "SELECT 1 FROM tasks t CROSS JOIN change_members m USING (region, account_id)"
                   " WHERE m.change_id = ? AND t.operation_id = ? LIMIT 1",
                   ARGS(ID(change_id), ID(operation_id)));
}

void members_save(Store *store, Id change_id, const Member *member)
{
    sql_run(store,
            "INSERT INTO change_members (change_id, account_id, region, content, wave, state,"
            " awaits_canary) VALUES (?, ?, ?, ?4, ?5, ?6, ?7)"
            " ON CONFLICT DO UPDATE SET content = ?4, wave = ?5, state = ?6, awaits_canary = ?7",
            ARGS(ID(change_id), TEXT(member->account_id), TEXT(member->region),
                 TEXT(member->content), INT(member->wave), TEXT(MEMBER_STATE_NAMES[member->state]),
                 INT(member->awaits_canary)));
}

void members_set_wave(Store *store, Id member_id, int wave)
{
    sql_run(store, "UPDATE change_members SET wave = ?1 WHERE id = ?2 AND wave != ?1",
            ARGS(INT(wave), ID(member_id)));
}

void members_delete(Store *store, Id change_id, Place place)
{
    sql_run(store,
            "DELETE FROM change_members WHERE change_id = ? AND region = ? AND account_id = ?",
            ARGS(ID(change_id), TEXT(place.region), TEXT(place.account_id)));
}

static void *read_member(Row *row)
{
    Member *member = g_new(Member, 1);
    member->id = row_int(row);
    member->account_id = row_text(row);
    member->region = row_text(row);
    member->content = row_text(row);
    member->wave = row_wave(row);
    member->state = row_enum(row, MEMBER_STATE_NAMES);
    member->awaits_canary = row_int(row);
    return member;
}

Member *members_find(Store *store, Id change_id, Place place)
{
    return sql_one(store, SELECT_MEMBERS " AND region = ? AND account_id = ?",
                   ARGS(ID(change_id), TEXT(place.region), TEXT(place.account_id)), read_member);
}

GPtrArray *members_list(Store *store, Id change_id, Page page)
{
    return sql_all(store, SELECT_MEMBERS " AND id > ? ORDER BY id LIMIT ?",
                   ARGS(ID(change_id), INT(page.after), INT(page.limit)), read_member,
                   (GDestroyNotify)member_free);
}

int members_count(Store *store, Id change_id, int wave, MemberState state)
{
    return (int)sql_int(
        store, "SELECT count(*) FROM change_members WHERE change_id = ? AND wave = ? AND state = ?",
        ARGS(ID(change_id), INT(wave), TEXT(MEMBER_STATE_NAMES[state])));
}

GPtrArray *members_places(Store *store, Id change_id, int wave, MemberState state)
{
    return sql_strings(store,
                       "SELECT account_id || ' ' || region FROM change_members"
                       " WHERE change_id = ? AND wave = ? AND state = ? ORDER BY id",
                       ARGS(ID(change_id), INT(wave), TEXT(MEMBER_STATE_NAMES[state])));
}

void verdicts_add(Store *store, Id operation_id, const Verdict *verdict)
{
    sql_run(store,
            "INSERT INTO verdicts (operation_id, approved, wave, person, time, reason)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            ARGS(ID(operation_id), INT(verdict->approved), INT(verdict->wave),
                 TEXT(verdict->person), INT(verdict->time), TEXT(verdict->reason)));
}

static void *read_verdict(Row *row)
{
    Verdict *verdict = g_new(Verdict, 1);
    verdict->approved = row_int(row);
    verdict->wave = (int)row_int(row);
    verdict->person = row_text(row);
    verdict->time = row_int(row);
    verdict->reason = row_text(row);
    return verdict;
}

GPtrArray *verdicts_of(Store *store, Id operation_id)
{
    return sql_all(store,
                   "SELECT approved, wave, person, time, reason FROM verdicts"
                   " WHERE operation_id = ? ORDER BY id",
                   ARGS(ID(operation_id)), read_verdict, (GDestroyNotify)verdict_free);
}
