#include "store/retention.h"

#include "store/bundles.h"
#include "store/hidden_operations.h"
#include "store/instances.h"
#include "store/sqlite/sql.h"
#include "support/bounds.h"

enum {
    SMALL_SET = 1000,          /* instances */
    TRIM_EVERY = 100,          /* operations of a larger set, at the most */
    INSTANCES_FOR_A_TASK = 10, /* that trimming a larger set may read */
    PAGE_IDS = 1024,
};

/* Ids of instances or inputs. Instance 0 stands for the set's retained stacks. */
typedef struct {
    Id first;
    Id last;
} Range;

static const Range EVERY_ID = {0, G_MAXINT64};
#define RANGE_ARGS(range) INT((range).first), INT((range).last)

/* The finished operations of set ?1 that are not among the ?2 newest of their mode. */
#define OLD_OPERATIONS                                                                             \
    "SELECT id FROM (SELECT id, finished, row_number() OVER (PARTITION BY mode ORDER BY id DESC) " \
    "AS age"                                                                                       \
    " FROM operations WHERE set_id = ?1) WHERE finished AND age > ?2"

#define STACKS_OF_SET                                                                              \
    "(SELECT stack_id FROM instances WHERE set_id = ?1"                                            \
    " UNION ALL SELECT stack_id FROM retained_stacks WHERE set_id = ?1)"

/* Those in the range from ?3 to ?4. */
#define STACKS_IN_RANGE                                                                            \
    "(SELECT stack_id FROM instances WHERE set_id = ?1 AND id BETWEEN ?3 AND ?4"                   \
    " UNION ALL SELECT stack_id FROM retained_stacks WHERE ?3 = 0 AND set_id = ?1)"

/* The rows of their history that are not among the ?2 newest, nor needed to undo a running
 * operation. */
#define OLD_EARLIER_INPUTS                                                                         \
    "SELECT e.id FROM " STACKS_IN_RANGE                                                            \
    " k CROSS JOIN earlier_inputs e ON e.stack_id = k.stack_id AND e.id <="                        \
    " (SELECT id FROM earlier_inputs WHERE stack_id = k.stack_id ORDER BY id DESC LIMIT 1 OFFSET " \
    "?2)"                                                                                          \
    " WHERE e.replaced_by NOT IN (SELECT id FROM operations WHERE NOT finished)"

/* Revision r of set ?1 is not among the ?2 newest, and nothing refers to it. */
#define IS_SPARE_REVISION                                                                          \
    " r.set_id = ?1 AND NOT EXISTS (SELECT 1 FROM inputs WHERE revision_id = r.id)"                \
    " AND r.number NOT IN (SELECT number FROM revisions WHERE set_id = ?1 AND status != "          \
    "'proposed' ORDER "                                                                            \
    "BY number DESC LIMIT ?2)"                                                                     \
    " AND r.number NOT IN (SELECT revision FROM operations WHERE set_id = ?1"                      \
    "  UNION SELECT base_revision FROM operations WHERE set_id = ?1 AND NOT finished"              \
    "  UNION SELECT proposed_revision FROM operations WHERE set_id = ?1 AND NOT finished"          \
    "  UNION SELECT latest_revision FROM stack_sets WHERE id = ?1"                                 \
    "  UNION SELECT promoted_revision FROM stack_sets WHERE id = ?1)"

/* Returns uuids. An instance's latest operation stays: it explains its status, and is the one to
   retry. So do those that its facts name, and the first of an unfinished change, for its rollback.
   Those that failed for a joiner say how long it has been tried. */
static GPtrArray *spare_operations(Store *store, Id set_id, int keep, gint64 cap_start)
{
    return sql_strings(
        store,
        "SELECT uuid FROM operations WHERE id IN (" OLD_OPERATIONS ") AND plan_name IS NULL"
        " AND NOT (mode = 'preview' AND origin IS NULL AND review NOT NULL"
        "  AND review IN (SELECT uuid FROM reviews))"
        " AND NOT (kind = ?3 AND create_time >= ?4) AND catch_up_time <= ?5"
        " AND uuid NOT IN (SELECT preview FROM operations WHERE NOT finished AND preview NOT NULL)"
        " AND uuid NOT IN (SELECT follow_up FROM operations WHERE set_id = ?1 AND follow_up NOT "
        "NULL)"
        " AND id NOT IN (SELECT min(id) FROM operations WHERE change_id IN"
        "  (SELECT id FROM changes WHERE set_id = ?1) GROUP BY change_id)"
        " AND id NOT IN (SELECT latest_operation_id FROM instances WHERE set_id = ?1"
        "  UNION SELECT last_job_operation_id FROM instances WHERE set_id = ?1"
        "  UNION SELECT failed_operation_id FROM instances WHERE set_id = ?1"
        "  UNION SELECT deployed_operation_id FROM instances WHERE set_id = ?1"
        "  UNION SELECT catch_up_id FROM instances WHERE set_id = ?1"
        "  UNION SELECT operation_before FROM instances WHERE set_id = ?1"
        "   AND status IN ('WAIT_IN_PROGRESS', 'OPERATION_IN_PROGRESS')"
        "  UNION SELECT known_drift_id FROM stacks WHERE id IN " STACKS_OF_SET
        "  UNION SELECT finding_id FROM stacks WHERE drifted AND id IN " STACKS_OF_SET
        "  UNION SELECT failed_check_id FROM stacks WHERE id IN " STACKS_OF_SET ")",
        ARGS(ID(set_id), INT(keep), TEXT(KIND_NAMES[KIND_AUTO_DELETE]), INT(cap_start),
             INT(now_ms() - MAX_DURATION_SECONDS * 1000LL)));
}

/* The logs of a stack's last task stay, for its events. */
static void prune_logs(Store *store, Id set_id, int keep)
{
    sql_run(store,
            "DELETE FROM job_logs AS l WHERE operation_id IN (" OLD_OPERATIONS
            ") AND task_id IS NOT"
            " (SELECT task_id FROM job_logs WHERE stack_id = l.stack_id ORDER BY id DESC LIMIT 1)",
            ARGS(ID(set_id), INT(keep)));
}

static void prune_states(Store *store, Id set_id, int keep, Range range)
{
    sql_run(store,
            "DELETE FROM states WHERE rowid IN (SELECT s.rowid FROM " STACKS_IN_RANGE
            " k CROSS JOIN states s"
            " ON s.stack_id = k.stack_id AND s.version <= (SELECT max(version) - ?2 FROM states "
            "WHERE stack_id = k.stack_id))",
            ARGS(ID(set_id), INT(keep), RANGE_ARGS(range)));
}

/* The oldest row that stays inherits the deleted rows' mark of a reshaping, which keeps a rollback
 * from going past it. */
static void prune_earlier_inputs(Store *store, Id set_id, int keep, Range range)
{
    sql_run(
        store,
        "UPDATE earlier_inputs SET reshaped = 1 WHERE id IN (SELECT (SELECT id FROM earlier_inputs"
        " WHERE stack_id = r.stack_id ORDER BY id DESC LIMIT 1 OFFSET ?2 - 1)"
        " FROM earlier_inputs r WHERE r.reshaped AND r.id IN (" OLD_EARLIER_INPUTS "))",
        ARGS(ID(set_id), INT(keep), RANGE_ARGS(range)));
    sql_run(store, "DELETE FROM earlier_inputs WHERE id IN (" OLD_EARLIER_INPUTS ")",
            ARGS(ID(set_id), INT(keep), RANGE_ARGS(range)));
}

#define IS_SPARE_INPUTS                                                                            \
    " AND NOT EXISTS (SELECT 1 FROM tasks WHERE inputs_id = n.id)"                                 \
    " AND NOT EXISTS (SELECT 1 FROM tasks WHERE asked_inputs_id = n.id)"                           \
    " AND NOT EXISTS (SELECT 1 FROM earlier_inputs WHERE inputs_id = n.id)"                        \
    " AND NOT EXISTS (SELECT 1 FROM stacks WHERE good_inputs_id = n.id)"                           \
    " AND NOT EXISTS (SELECT 1 FROM stacks WHERE state_inputs_id = n.id)"                          \
    " AND NOT EXISTS (SELECT 1 FROM stacks WHERE attempted_inputs_id = n.id)"
#define OF_THE_SET "revision_id IN (SELECT id FROM revisions WHERE set_id = ?1)"

static void prune_revisions(Store *store, Id set_id, int keep)
{
    sql_run(store, "DELETE FROM revisions AS r WHERE NOT was_promoted AND" IS_SPARE_REVISION,
            ARGS(ID(set_id), INT(keep)));
    /* A return to an unproved revision promotes the proved one before it, which must be there. */
    sql_run(store,
            "DELETE FROM revisions AS r WHERE (SELECT was_promoted FROM revisions WHERE set_id = ?1"
            " AND number > r.number ORDER BY number LIMIT 1) AND" IS_SPARE_REVISION,
            ARGS(ID(set_id), INT(keep)));
    bundles_drop_unused(store);
}

static void prune_stacks(Store *store, Id set_id, const Retention *retention, Range range,
                         bool *frees_inputs)
{
    gint64 before = sqlite3_total_changes64(store->db);
    if (retention->revisions)
        prune_earlier_inputs(store, set_id, retention->revisions, range);
    *frees_inputs |= sqlite3_total_changes64(store->db) != before;
    if (retention->states)
        prune_states(store, set_id, retention->states, range);
}

static void prune_the_rest(Store *store, Id set_id, const Retention *retention)
{
    if (retention->revisions)
        prune_revisions(store, set_id, retention->revisions);
    if (retention->logs)
        prune_logs(store, set_id, retention->logs);
}

static GPtrArray *find_spare_operations(Store *store, Id set_id, const Retention *retention,
                                        gint64 cap_start)
{
    return retention->operations ? spare_operations(store, set_id, retention->operations, cap_start)
                                 : strings_new();
}

bool retention_apply_if_small(Store *store, Id set_id, const Retention *retention, gint64 cap_start)
{
    if (instances_count_up_to(store, set_id, SMALL_SET + 1) > SMALL_SET)
        return false;
    g_autoptr(GPtrArray) spare = find_spare_operations(store, set_id, retention, cap_start);
    FOR_EACH (const char, uuid, spare)
        sql_run(store, "DELETE FROM operations WHERE uuid = ?", ARGS(TEXT(uuid)));
    bool frees_inputs = spare->len > 0;
    prune_stacks(store, set_id, retention, EVERY_ID, &frees_inputs);
    if (frees_inputs)
        sql_run(store, "DELETE FROM inputs AS n WHERE " OF_THE_SET IS_SPARE_INPUTS,
                ARGS(ID(set_id)));
    prune_the_rest(store, set_id, retention);
    return true;
}

#define UNTRIMMED_OPERATIONS                                                                       \
    "operations WHERE set_id = ?1 AND id > (SELECT trimmed_at FROM stack_sets WHERE id = ?1)"

static bool is_due(Store *store, Id set_id)
{
    gint64 tasks = sql_int(
        store,
        "SELECT sum(waiting + running + complete + failed + cancelled + skipped + unchanged)"
        " FROM operation_regions WHERE operation_id IN (SELECT id FROM " UNTRIMMED_OPERATIONS ")",
        ARGS(ID(set_id)));
    int affordable = (int)MIN(tasks * INSTANCES_FOR_A_TASK, G_MAXINT - 1);
    return sql_int(store, "SELECT count(*) FROM " UNTRIMMED_OPERATIONS, ARGS(ID(set_id))) >=
               TRIM_EVERY ||
           instances_count_up_to(store, set_id, affordable + 1) <= affordable;
}

static void end_page(Store *store)
{
    if (store_end_page(store))
        store_give_way(store);
}

static void prune_inputs_in_pages(Store *store, Id set_id)
{
    store_commit(store, NULL);
    Id first = sql_int(store, "SELECT min(+id) FROM inputs WHERE " OF_THE_SET, ARGS(ID(set_id)));
    Id last = sql_int(store, "SELECT max(+id) FROM inputs WHERE " OF_THE_SET, ARGS(ID(set_id)));
    store_begin_write(store);
    for (; first && first <= last; first += PAGE_IDS) {
        sql_run(store,
                "DELETE FROM inputs AS n WHERE +" OF_THE_SET
                " AND id BETWEEN ?2 AND ?3" IS_SPARE_INPUTS,
                ARGS(ID(set_id), INT(first), INT(first + PAGE_IDS - 1)));
        end_page(store);
    }
}

void retention_apply_in_pages(Store *store, Id set_id, const Retention *retention, gint64 cap_start)
{
    if (!is_due(store, set_id))
        return;
    /* Nothing comes to need an operation again, so this long search can do without the lock. */
    g_autoptr(GPtrArray) spare = find_spare_operations(store, set_id, retention, cap_start);
    store_begin_write(store);
    FOR_EACH (const char, uuid, spare) {
        hidden_operations_hide(store, uuid);
        hidden_operations_delete(store, uuid);
    }
    bool frees_inputs = spare->len > 0;
    prune_stacks(store, set_id, retention, (Range){0, 0}, &frees_inputs);
    for (Id first = 0, after = 0;
         (first = sql_int(store, "SELECT min(id) FROM instances WHERE set_id = ? AND id > ?",
                          ARGS(ID(set_id), INT(after))));) {
        after = first + PAGE_IDS - 1;
        prune_stacks(store, set_id, retention, (Range){first, after}, &frees_inputs);
        end_page(store);
    }
    if (frees_inputs)
        prune_inputs_in_pages(store, set_id);
    prune_the_rest(store, set_id, retention);
    sql_run(store,
            "UPDATE stack_sets SET trimmed_at = (SELECT max(id) FROM operations WHERE set_id = ?1) "
            "WHERE id = ?1",
            ARGS(ID(set_id)));
    store_commit(store, NULL);
}
