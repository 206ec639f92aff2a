#include "store/stacks.h"

#include "store/sqlite/damage.h"
#include "store/sqlite/sql.h"
#include "store/tasks.h"

#define UPDATE_STACK(inputs)                                                                       \
    "UPDATE stacks SET " inputs ", last_attempt_ok = ?5, reshaped = ?6, drifted = ?7,"             \
    " deleting = ?8, changed_revision = ?9, adopted = ?10, hand_edit = ?11 WHERE id = ?1"
#define SET_ATTEMPTED "attempted_inputs_id = ?2"
#define SET_SETTLED "good_inputs_id = ?3, state_inputs_id = ?4"

/* SQLite checks the key and rewrites the index of each column that is set, even to the value that
   it has. A job's start changes only the attempted inputs, and its end only the others. */
void stacks_save_inputs(Store *store, const Stack *stack)
{
    static const char *const updates[] = {UPDATE_STACK(SET_ATTEMPTED ", " SET_SETTLED),
                                          UPDATE_STACK(SET_ATTEMPTED), UPDATE_STACK(SET_SETTLED)};
    gint64 needed =
        sql_int(store,
                "SELECT CASE WHEN good_inputs_id IS ?3 AND state_inputs_id IS ?4 THEN 1"
                " WHEN attempted_inputs_id IS ?2 THEN 2 ELSE 0 END FROM stacks WHERE id = ?1",
                ARGS(ID(stack->id), ID(stack->attempted_inputs_id), ID(stack->good_inputs_id),
                     ID(stack->state_inputs_id)));
    sql_run(store, updates[needed],
            ARGS(ID(stack->id), ID(stack->attempted_inputs_id), ID(stack->good_inputs_id),
                 ID(stack->state_inputs_id), INT(stack->last_attempt_ok), INT(stack->reshaped),
                 INT(stack->drifted), INT(stack->deleting), INT(stack->changed_revision),
                 INT(stack->adopted), TEXT(HAND_EDIT_NAMES[stack->hand_edit])));
}

void stacks_add_state(Store *store, Stack *stack, const TfState *state)
{
    stack->resource_count = state->resource_count;
    sql_run(
        store,
        "INSERT INTO states (stack_id, version, create_time, body)"
        " VALUES (?1, (SELECT ifnull(max(version), 0) + 1 FROM states WHERE stack_id = ?1), ?, ?)",
        ARGS(ID(stack->id), INT(now_ms()), SEALED_TEXT(state->text)));
    sql_run(store,
            "UPDATE stacks SET lineage = ?, resource_count = ?, outputs = ?, hidden_texts = ? "
            "WHERE id = ?",
            ARGS(TEXT(state->lineage), INT(state->resource_count), SEALED_JSON(state->outputs),
                 SEALED_JSON(state->hidden), ID(stack->id)));
}

char *stacks_state(Store *store, Id stack_id)
{
    return sql_sealed_text(
        store, "SELECT body FROM states WHERE stack_id = ? ORDER BY version DESC LIMIT 1",
        ARGS(ID(stack_id)));
}

char *stacks_state_at(Store *store, Id stack_id, gint64 version)
{
    return sql_sealed_text(store, "SELECT body FROM states WHERE stack_id = ? AND version = ?",
                           ARGS(ID(stack_id), INT(version)));
}

static void *read_version(Row *row)
{
    /* This list must work with a damaged state in it, since users pick an earlier version from it.
     */
    OVERLOOK_DAMAGE(row->store);
    StateVersion *version = g_new(StateVersion, 1);
    version->number = row_int(row);
    version->create_time = row_int(row);
    g_autofree char *text = row_sealed_text(row);
    g_autoptr(TfState) state = tfstate_parse(text, NULL);
    version->serial = state ? state->serial : 0;
    version->resource_count = state ? state->resource_count : 0;
    return version;
}

GPtrArray *stacks_state_versions(Store *store, Id stack_id, Page page)
{
    return sql_all(
        store,
        PAGED(page, "SELECT version, create_time, body FROM states WHERE stack_id = ?", "version"),
        ARGS(ID(stack_id), PAGE_ARGS(page)), read_version, g_free);
}

static void *read_json(Row *row)
{
    return row_sealed_json(row);
}

json_t *stacks_outputs(Store *store, Id stack_id)
{
    json_t *outputs =
        sql_one(store, "SELECT outputs FROM stacks WHERE id = ? AND outputs IS NOT NULL",
                ARGS(ID(stack_id)), read_json);
    g_autofree char *state = tfstate_looks_rounded(outputs) ? stacks_state(store, stack_id) : NULL;
    if (state)
        tfstate_restore_numbers(outputs, state);
    return outputs ? outputs : json_object();
}

GPtrArray *stacks_hidden_texts(Store *store, Id stack_id)
{
    g_autoptr(json_t) texts = sql_one(store, "SELECT hidden_texts FROM stacks WHERE id = ?",
                                      ARGS(ID(stack_id)), read_json);
    return json_to_strings(texts);
}

json_t *stacks_events(Store *store, Id stack_id)
{
    return tasks_events(
        store,
        sql_int(store, "SELECT task_id FROM job_logs WHERE stack_id = ? ORDER BY id DESC LIMIT 1",
                ARGS(ID(stack_id))));
}

#define FROM_INSTANCES_OF_LINEAGE                                                                  \
    " FROM stacks s JOIN instances i ON i.stack_id = s.id JOIN stack_sets t ON t.id = i.set_id"    \
    " WHERE t.owner_id = ? AND s.lineage = ? AND s.resource_count > 0"

char *stacks_lineage_elsewhere(Store *store, const char *owner_id, const char *lineage, Place place)
{
    return sql_text(
        store,
        "SELECT printf('account %s, region %s', i.account_id, i.region)" FROM_INSTANCES_OF_LINEAGE
        " AND (i.account_id != ? OR i.region != ?)",
        ARGS(TEXT(owner_id), TEXT(lineage), TEXT(place.account_id), TEXT(place.region)));
}

GPtrArray *stacks_sets_with_lineage(Store *store, const char *owner_id, const char *lineage,
                                    Place place)
{
    return sql_strings(
        store, "SELECT t.name" FROM_INSTANCES_OF_LINEAGE " AND i.account_id = ? AND i.region = ?",
        ARGS(TEXT(owner_id), TEXT(lineage), TEXT(place.account_id), TEXT(place.region)));
}

Id stacks_find_retained(Store *store, const char *owner_id, const char *set_name,
                        bool service_managed_only, Place place)
{
    return sql_int(store,
                   "SELECT r.stack_id FROM retained_stacks r JOIN stack_sets s ON s.id = r.set_id"
                   " WHERE s.owner_id = ? AND s.name = ? AND s.stack_region IS NULL"
                   " AND (NOT ? OR s.permission_model = 'SERVICE_MANAGED')"
                   " AND r.account_id = ? AND r.region = ? ORDER BY r.id DESC LIMIT 1",
                   ARGS(TEXT(owner_id), TEXT(set_name), INT(service_managed_only),
                        TEXT(place.account_id), TEXT(place.region)));
}

Id stacks_find_retained_alone(Store *store, Place place, const char *stack_name)
{
    return sql_int(store,
                   "SELECT r.stack_id FROM retained_stacks r JOIN stack_sets s ON s.id = r.set_id"
                   " WHERE r.account_id = ? AND r.region = ? AND s.name = ? AND s.stack_region NOT "
                   "NULL ORDER BY r.id DESC LIMIT 1",
                   ARGS(TEXT(place.account_id), TEXT(place.region), TEXT(stack_name)));
}

char *stacks_state_mark(Store *store, Id set_id, Place place, Id stack_id)
{
    char *mark = sql_text(
        store,
        "SELECT ifnull((SELECT stack_id || ':' || max(version) FROM states WHERE stack_id = ?),"
        " (SELECT 'retained:' || max(stack_id) FROM retained_stacks WHERE set_id = ? AND "
        "account_id = ? AND region = ?))",
        ARGS(INT(stack_id), ID(set_id), TEXT(place.account_id), TEXT(place.region)));
    return mark ? mark : g_strdup("");
}

void stacks_note_drift(Store *store, Id stack_id, Id finding_id, Id known_drift_id)
{
    sql_run(store,
            "UPDATE stacks SET drifted = ?1 != 0, finding_id = ?1, drift_check_time = ?,"
            " known_drift_id = ?, failed_check_id = 0, failed_check_time = 0 WHERE id = ?",
            ARGS(INT(finding_id), INT(now_ms()), INT(known_drift_id), ID(stack_id)));
}

void stacks_forget_clean_check(Store *store, Id stack_id)
{
    sql_run(store,
            "UPDATE stacks SET drift_check_time = 0, finding_id = 0 WHERE id = ? AND NOT drifted",
            ARGS(ID(stack_id)));
}

void stacks_note_failed_check(Store *store, Id stack_id, Id operation_id)
{
    sql_run(store, "UPDATE stacks SET failed_check_id = ?, failed_check_time = ? WHERE id = ?",
            ARGS(ID(operation_id), INT(now_ms()), ID(stack_id)));
}

void stacks_mark_left_behind(Store *store, Id stack_id)
{
    sql_run(store, "UPDATE retained_stacks SET left_scope = 1 WHERE stack_id = ?",
            ARGS(ID(stack_id)));
}

bool stacks_any_left_behind(Store *store, Id set_id)
{
    return sql_int(store, "SELECT 1 FROM retained_stacks WHERE set_id = ? AND left_scope LIMIT 1",
                   ARGS(ID(set_id)));
}

void stacks_give_up_left_behind(Store *store, Id set_id)
{
    sql_run(store, "UPDATE retained_stacks SET left_scope = 0 WHERE set_id = ?", ARGS(ID(set_id)));
}
