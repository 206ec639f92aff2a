#include "store/operations.h"

#include "store/bundles.h"
#include "store/sqlite/damage.h"
#include "store/sqlite/sql.h"

#define SELECT_OPERATIONS                                                                          \
    "SELECT id, uuid, set_id, kind, subject, phase, paused_in, status_message, notices, targets,"  \
    " preferences, agencies, caller_id, call_identity, requester, approver, actor, engine_id,"     \
    " schedule, plan_name, plan_description, upstream, create_time, update_time, skip_unchanged,"  \
    " force, rollback_on_failure, revision, base_revision, proposed_revision, proposal, accepted," \
    " repeats, overtaken, reached, withdrawn, retry_of, origin, preview, follow_up, waves,"        \
    " own_waves, change_id, wave, waves_done, bake_end, reason, review, provenance,"               \
    " breaks_freezes, partial, replaces, catches_up, needs_approval, held_by, catch_up_time,"      \
    " finished FROM operations o"

static void *read_operation(Row *row)
{
    bool is_sound_so_far = !store_has_damage(row->store);
    Operation *operation = g_new(Operation, 1);
    operation->id = row_int(row);
    operation->uuid = row_text(row);
    operation->set_id = row_int(row);
    operation->kind = row_enum(row, KIND_NAMES);
    operation->subject = row_enum(row, KIND_NAMES);
    operation->phase = row_enum(row, PHASE_NAMES);
    operation->paused_in = row_enum(row, PHASE_NAMES);
    operation->status_message = row_text(row);
    operation->notices = row_json(row);
    operation->targets = row_json(row);
    operation->preferences = row_json(row);
    operation->agencies = row_json(row);
    operation->caller_id = row_text(row);
    operation->identity = row_enum(row, CALL_IDENTITY_NAMES);
    operation->requester = row_text(row);
    operation->approver = row_text(row);
    operation->actor = row_json(row);
    operation->engine_id = row_text(row);
    operation->schedule = row_text(row);
    operation->plan_name = row_text(row);
    operation->plan_description = row_text(row);
    operation->upstream = row_json(row);
    operation->create_time = row_int(row);
    operation->update_time = row_int(row);
    operation->skip_unchanged = row_int(row);
    operation->force = row_int(row);
    operation->rollback_on_failure = row_int(row);
    operation->revision = (int)row_int(row);
    operation->base_revision = (int)row_int(row);
    operation->proposed_revision = (int)row_int(row);
    operation->proposal = row_sealed_json(row);
    operation->accepted = row_int(row);
    operation->repeats = row_int(row);
    operation->overtaken = row_int(row);
    operation->reached = row_int(row);
    operation->withdrawn = row_int(row);
    operation->retry_of = row_text(row);
    operation->origin = row_text(row);
    operation->preview = row_text(row);
    operation->follow_up = row_text(row);
    operation->waves = row_json_text(row);
    operation->own_waves = row_int(row);
    operation->change_id = row_int(row);
    operation->wave = row_wave(row);
    operation->waves_done = row_int(row);
    operation->bake_end = row_int(row);
    operation->reason = row_text(row);
    operation->review = row_text(row);
    operation->provenance = row_json(row);
    operation->breaks_freezes = row_int(row);
    operation->partial = row_int(row);
    operation->replaces = row_int(row);
    operation->catches_up = row_int(row);
    operation->needs_approval = row_int(row);
    operation->held_by = row_int(row);
    operation->catch_up_time = row_int(row);
    /* A damaged operation must lead to no follow-up, and one that has ended must not start again.
     */
    if (store_has_damage(row->store) && is_sound_so_far) {
        operation->rollback_on_failure = false;
        if (row_int(row) && !phase_is_finished(operation->phase))
            operation->phase = PHASE_FAILED;
    }
    return operation;
}

static GPtrArray *select_operations(Store *store, const char *sql, const Arg *args)
{
    return sql_all(store, sql, args, read_operation, (GDestroyNotify)operation_free);
}

void operations_insert(Store *store, Operation *operation, const GPtrArray *regions)
{
    operation->wave = -1;
    operation->id = sql_insert(
        store,
        "INSERT INTO operations (uuid, set_id, kind, subject, action, mode, status, notices,"
        " targets, preferences, agencies, caller_id, call_identity, requester, actor, engine_id,"
        " schedule, plan_name, plan_description, upstream, create_time, update_time,"
        " skip_unchanged, force, rollback_on_failure, revision, base_revision, proposal, repeats,"
        " retry_of, origin, reason, review, provenance, partial, replaces, catches_up,"
        " needs_approval) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
        " ?, ?, ?21, ?21, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ARGS(TEXT(operation->uuid), ID(operation->set_id), TEXT(KIND_NAMES[operation->kind]),
             TEXT(KIND_NAMES[operation->subject]), TEXT(ACTION_NAMES[operation_action(operation)]),
             TEXT(OPERATION_MODE_NAMES[operation_mode(operation)]),
             TEXT(OPERATION_STATUS_NAMES[operation_status(operation)]), JSON(operation->notices),
             JSON(operation->targets), JSON(operation->preferences), JSON(operation->agencies),
             TEXT(operation->caller_id), TEXT(CALL_IDENTITY_NAMES[operation->identity]),
             TEXT(operation->requester), JSON(operation->actor), TEXT(operation->engine_id),
             TEXT(operation->schedule), TEXT(operation->plan_name),
             TEXT(operation->plan_description), JSON(operation->upstream), INT(now_ms()),
             INT(operation->skip_unchanged), INT(operation->force),
             INT(operation->rollback_on_failure), INT(operation->revision),
             INT(operation->base_revision), SEALED_JSON(operation->proposal),
             INT(operation->repeats), TEXT(operation->retry_of), TEXT(operation->origin),
             TEXT(operation->reason), TEXT(operation->review), JSON(operation->provenance),
             INT(operation->partial), INT(operation->replaces), INT(operation->catches_up),
             INT(operation->needs_approval)));
    operations_save(store, operation);
    FOR_EACH (const char, region, regions)
        sql_run(store,
                "INSERT INTO operation_regions (operation_id, region, position) VALUES (?, ?, ?)",
                ARGS(ID(operation->id), TEXT(region), INT(region_index)));
}

void operations_save(Store *store, const Operation *operation)
{
    sql_run(
        store,
        "UPDATE operations SET update_time = iif(status = ?1 OR finished, update_time, ?2),"
        " status = ?1, finished = ?, phase = ?, paused_in = ?, status_message = ?, approver = ?,"
        " proposed_revision = ?, accepted = ?, reached = ?, withdrawn = ?, preview = ?,"
        " follow_up = ?, waves = ?, own_waves = ?, change_id = ?, wave = ?, waves_done = ?,"
        " bake_end = ?, breaks_freezes = ?, held_by = ?, catch_up_time = ? WHERE id = ?",
        ARGS(TEXT(OPERATION_STATUS_NAMES[operation_status(operation)]), INT(now_ms()),
             INT(phase_is_finished(operation->phase)), TEXT(PHASE_NAMES[operation->phase]),
             TEXT(PHASE_NAMES[operation->paused_in]), TEXT(operation->status_message),
             TEXT(operation->approver), INT(operation->proposed_revision), INT(operation->accepted),
             INT(operation->reached), INT(operation->withdrawn), TEXT(operation->preview),
             TEXT(operation->follow_up), TEXT(operation->waves), INT(operation->own_waves),
             ID(operation->change_id), INT(operation->wave), INT(operation->waves_done),
             INT(operation->bake_end), INT(operation->breaks_freezes), INT(operation->held_by),
             INT(operation->catch_up_time), ID(operation->id)));
}

void operations_save_texts(Store *store, const Operation *operation)
{
    sql_run(store, "UPDATE operations SET notices = ?, actor = ? WHERE id = ?",
            ARGS(JSON(operation->notices), JSON(operation->actor), ID(operation->id)));
}

void operations_mark_overtaken(Store *store, Id operation_id)
{
    sql_run(store, "UPDATE operations SET overtaken = 1 WHERE id = ?", ARGS(ID(operation_id)));
}

void operations_save_accepted_up_to(Store *store, Id operation_id, Id task_id)
{
    sql_run(store, "UPDATE operations SET accepted_up_to = ? WHERE id = ?",
            ARGS(ID(task_id), ID(operation_id)));
}

Operation *operations_being_accepted(Store *store, Id set_id, Id *accepted_up_to)
{
    Id id = sql_int(
        store, "SELECT id FROM operations WHERE set_id = ? AND NOT finished AND accepted_up_to",
        ARGS(ID(set_id)));
    if (id)
        *accepted_up_to =
            sql_int(store, "SELECT accepted_up_to FROM operations WHERE id = ?", ARGS(ID(id)));
    return id ? operations_get_by_id(store, id) : NULL;
}

void operations_set_engine(Store *store, Id operation_id, const char *engine_id)
{
    sql_run(store, "UPDATE operations SET engine_id = ?1 WHERE id = ?2 AND engine_id != ?1",
            ARGS(TEXT(engine_id), ID(operation_id)));
}

Operation *operations_get(Store *store, const char *uuid)
{
    return sql_one(store, SELECT_OPERATIONS " WHERE uuid = ?", ARGS(TEXT(uuid)), read_operation);
}

Operation *operations_get_by_id(Store *store, Id operation_id)
{
    return sql_one(store, SELECT_OPERATIONS " WHERE id = ?", ARGS(ID(operation_id)),
                   read_operation);
}

Operation *operations_find_plan(Store *store, Id set_id, const char *name)
{
    return sql_one(store, SELECT_OPERATIONS " WHERE set_id = ? AND plan_name = ?",
                   ARGS(ID(set_id), TEXT(name)), read_operation);
}

GPtrArray *operations_list_plans(Store *store, Id set_id, Page page)
{
    return select_operations(
        store, PAGED(page, SELECT_OPERATIONS " WHERE set_id = ? AND plan_name IS NOT NULL", "id"),
        ARGS(ID(set_id), PAGE_ARGS(page)));
}

void operations_delete_plan(Store *store, const Operation *plan)
{
    sql_run(store, "DELETE FROM operations WHERE id = ?", ARGS(ID(plan->id)));
    sql_run(store, "DELETE FROM revisions WHERE set_id = ? AND number = ? AND number < 0",
            ARGS(ID(plan->set_id), INT(plan->revision)));
    bundles_drop_unused(store);
}

GPtrArray *operations_match(Store *store, Id set_id, const char *prefix)
{
    return select_operations(
        store, SELECT_OPERATIONS " WHERE +set_id = ? AND uuid >= ?2 AND uuid < ?2 || '~' LIMIT 2",
        ARGS(ID(set_id), TEXT(prefix)));
}

GPtrArray *operations_list(Store *store, Id set_id, ListFilter filter, Page page)
{
    return sql_marked(store,
                      PAGED(page,
                            SELECT_OPERATIONS " WHERE set_id = ?" MATCHES(2, "status")
                                MATCHES(3, "action") MATCHES(4, "mode"),
                            "id"),
                      ARGS(ID(set_id), TEXT(filter.status), TEXT(filter.kind), TEXT(filter.mode),
                           PAGE_ARGS(page)),
                      read_operation, (GDestroyNotify)operation_free,
                      offsetof(Operation, status_message));
}

GPtrArray *operations_unfinished(Store *store, Id set_id, ListFilter filter)
{
    return select_operations(store,
                             SELECT_OPERATIONS
                             " WHERE set_id = ? AND NOT finished" MATCHES(2, "mode") " ORDER BY id",
                             ARGS(ID(set_id), TEXT(filter.mode)));
}

GPtrArray *operations_all_unfinished(Store *store)
{
    return sql_strings(store, "SELECT uuid FROM operations WHERE NOT finished ORDER BY id",
                       ARGS(NO_ARGS));
}

bool operations_schedule_is_running(Store *store, Id set_id, const char *schedule)
{
    return sql_int(store,
                   "SELECT 1 FROM operations WHERE set_id = ? AND NOT finished AND schedule = ?",
                   ARGS(ID(set_id), TEXT(schedule)));
}

GPtrArray *operations_to_catch_up(Store *store, Id set_id)
{
    return select_operations(store,
                             SELECT_OPERATIONS " WHERE id IN (" OPERATIONS_TO_CATCH_UP ")"
                                               " AND +set_id = ? ORDER BY id",
                             ARGS(ID(set_id)));
}

char *operations_activity_mark(Store *store)
{
    /* An operation that was hidden may appear with a low id. It then changes the count of sets. */
    return sql_text(
        store,
        "SELECT printf('%d %d %d %d %d', (SELECT max(id) FROM operations WHERE mode = 'run'),"
        " (SELECT count(*) FROM operations WHERE NOT finished AND mode = 'run'), "
        "(SELECT max(update_time) FROM stack_sets), (SELECT count(*) FROM stack_sets),"
        " (SELECT count(*) FROM operations WHERE catch_up_time > ? AND catch_up_time != 0))",
        ARGS(INT(now_ms())));
}

GPtrArray *operations_unfinished_upstream(Store *store, const Operation *operation)
{
    if (json_array_size(operation->upstream) == 0)
        return list_new(operation_free);
    return select_operations(
        store,
        SELECT_OPERATIONS
        " WHERE id IN (SELECT id FROM operations WHERE NOT finished) AND set_id IN"
        " (SELECT id FROM stack_sets WHERE name IN (SELECT value FROM json_each(?))"
        "  AND stack_region IS NULL AND owner_id = (SELECT owner_id FROM stack_sets WHERE id = ?))"
        " ORDER BY id",
        ARGS(JSON(operation->upstream), ID(operation->set_id)));
}

GPtrArray *operations_of_change(Store *store, Id change_id)
{
    return select_operations(store, SELECT_OPERATIONS " WHERE change_id = ? ORDER BY id",
                             ARGS(ID(change_id)));
}

GPtrArray *operations_of_review(Store *store, const char *review, bool previews)
{
    return select_operations(store,
                             SELECT_OPERATIONS " WHERE review = ? AND origin IS NULL"
                                               " AND mode = iif(?, 'preview', 'run') ORDER BY id",
                             ARGS(TEXT(review), INT(previews)));
}

GPtrArray *operations_planning_reviews(Store *store, const char *review)
{
    return select_operations(
        store,
        SELECT_OPERATIONS
        " WHERE id IN (SELECT id FROM operations WHERE NOT finished) AND +review ="
        " ifnull(?, review) AND origin IS NULL AND mode = 'preview' ORDER BY id",
        ARGS(TEXT(review)));
}

GPtrArray *operations_reviewing(Store *store, const char *review, Id set_id, const char *set_name)
{
    return select_operations(
        store,
        SELECT_OPERATIONS
        " WHERE review = ?1 AND origin IS NULL AND mode = 'preview' AND (set_id = ?"
        " OR (SELECT review = ?1 AND name = ? FROM stack_sets WHERE id = o.set_id))",
        ARGS(TEXT(review), INT(set_id), TEXT(set_name)));
}

char *operations_proposer(Store *store, Id set_id, int revision)
{
    return sql_text(store,
                    "SELECT requester FROM operations WHERE set_id = ? AND accepted AND "
                    "proposed_revision = ? ORDER BY id LIMIT 1",
                    ARGS(ID(set_id), INT(revision)));
}

bool operations_share_a_place(Store *store, Id operation_id, Id other_id)
{
    return sql_int(store,
                   "SELECT 1 FROM tasks mine JOIN tasks theirs USING (region, account_id)"
                   " WHERE mine.operation_id = ? AND theirs.operation_id = ? LIMIT 1",
                   ARGS(ID(operation_id), ID(other_id)));
}

bool operations_share_an_account(Store *store, Id operation_id, const char *region, Id other_id)
{
    return sql_int(store,
                   "SELECT 1 FROM tasks theirs CROSS JOIN tasks mine USING (account_id) WHERE"
                   " mine.operation_id = ? AND mine.region = ? AND theirs.operation_id = ? LIMIT 1",
                   ARGS(ID(operation_id), TEXT(region), ID(other_id)));
}

static void *read_tally(Row *row)
{
    RegionTally *tally = g_new0(RegionTally, 1);
    tally->region = row_text(row);
    for (TaskStatus status = 0; status < TASK_STATUS_COUNT; status++) {
        tally->counts[status] = (int)row_int(row);
        tally->total += tally->counts[status];
    }
    return tally;
}

GPtrArray *operations_tallies(Store *store, Id operation_id)
{
    return sql_all(
        store,
        "SELECT region, waiting, running, complete, failed, cancelled, skipped, unchanged"
        " FROM operation_regions WHERE operation_id = ? ORDER BY position",
        ARGS(ID(operation_id)), read_tally, (GDestroyNotify)region_tally_free);
}

void operations_check_progress(Store *store, const Operation *operation)
{
    sql_find_damage(store,
                    "SELECT status FROM tasks WHERE operation_id = ? AND status NOT IN ('waiting', "
                    "'running', 'complete', 'failed', 'cancelled', 'skipped', 'unchanged')",
                    ARGS(ID(operation->id)));
    sql_find_damage(store,
                    "SELECT state FROM change_members WHERE change_id = ?"
                    " AND state NOT IN ('pending', 'tried', 'reached')",
                    ARGS(ID(operation->change_id)));
}

char *operations_overtaker(Store *store, const Operation *preview)
{
    /* A redeployment of an unchanged instance leaves its state as it was, so it does not count. */
    return sql_text(
        store,
        "SELECT o.uuid FROM operations o WHERE o.set_id = ?1 AND o.mode = ?4 AND o.kind != ?5"
        " AND o.accepted AND (o.id > ?2 OR NOT o.finished OR o.update_time > ?3) AND EXISTS ("
        "  SELECT 1 FROM tasks t CROSS JOIN tasks p ON p.operation_id = ?2"
        "   AND p.region = t.region AND p.account_id = t.account_id"
        "  WHERE t.operation_id = o.id AND ((o.id > ?2 AND t.status IN ('waiting', 'running'))"
        "   OR (t.status IN ('complete', 'failed') AND t.end_time > ?3)))"
        " ORDER BY o.id LIMIT 1",
        ARGS(ID(preview->set_id), ID(preview->id), INT(preview->create_time),
             TEXT(OPERATION_MODE_NAMES[OPERATION_RUNS]), TEXT(KIND_NAMES[KIND_REDEPLOY])));
}
