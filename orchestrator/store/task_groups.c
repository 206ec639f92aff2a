#include "store/task_groups.h"

#include "store/sqlite/sql.h"

static void *read_span(Row *row)
{
    TaskSpan *span = g_new(TaskSpan, 1);
    span->wave = (int)row_int(row);
    span->region = row_text(row);
    span->status = row_enum(row, TASK_STATUS_NAMES);
    span->count = (int)row_int(row);
    span->start_time = row_int(row);
    span->first_end_time = row_int(row);
    span->end_time = row_int(row);
    return span;
}

static void span_free(void *span)
{
    g_free(((TaskSpan *)span)->region);
    g_free(span);
}

GPtrArray *task_groups_spans(Store *store, Id operation_id, const json_t *accounts)
{
    return sql_all(store,
                   "SELECT wave, region, status, count(*), min(start_time), min(end_time),"
                   " max(end_time) FROM tasks WHERE operation_id = ?1" AMONG(
                       2, "account_id") " GROUP BY wave, region, status",
                   ARGS(ID(operation_id), JSON(accounts)), read_span, span_free);
}

static void *read_ids(Row *row)
{
    return row_json(row);
}

GPtrArray *task_groups_causes(Store *store, Id operation_id, int limit, const json_t *accounts)
{
    /* A cancellation has no cause, plans lapse for several reasons, and each restriction has its
     * own. */
    return sql_all(
        store,
        "SELECT json_group_array(id) FROM tasks WHERE operation_id = ?1"
        " AND status IN ('failed', 'skipped', 'cancelled')" AMONG(
            4, "account_id") " GROUP BY status, cause, iif(ifnull(cause, ?2) IN (?2, ?5, ?6, ?7), "
                             "reason, NULL)"
                             " ORDER BY status = 'failed' DESC, count(*) DESC, min(id) LIMIT ?3",
        ARGS(ID(operation_id), TEXT(CAUSE_LAPSED), INT(limit), JSON(accounts), TEXT(CAUSE_FROZEN),
             TEXT(CAUSE_EXEMPT), TEXT(CAUSE_CHECKED_OUT)),
        read_ids, (GDestroyNotify)json_decref);
}

json_t *task_groups_skips(Store *store, Id operation_id)
{
    return sql_one(store,
                   "SELECT json_group_object(cause, tasks) FROM (SELECT cause, count(*) AS tasks"
                   " FROM tasks WHERE operation_id = ? AND status = 'skipped' AND cause NOT NULL"
                   " GROUP BY cause)",
                   ARGS(ID(operation_id)), read_ids);
}

static void *read_visit(Row *row)
{
    TaskRef *visit = g_new(TaskRef, 1);
    visit->task_id = row_int(row);
    visit->operation_uuid = row_text(row);
    return visit;
}

static void visit_free(void *visit)
{
    g_free(((TaskRef *)visit)->operation_uuid);
    g_free(visit);
}

GPtrArray *task_groups_visits(Store *store, Id set_id, Place place, Page page)
{
    return sql_all(
        store,
        PAGED(page,
              "SELECT t.id, o.uuid FROM operations o CROSS JOIN tasks t ON t.operation_id = o.id"
              " WHERE o.set_id = ? AND t.region = ? AND t.account_id = ?",
              "t.id"),
        ARGS(ID(set_id), TEXT(place.region), TEXT(place.account_id), PAGE_ARGS(page)), read_visit,
        visit_free);
}
