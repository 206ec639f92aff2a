#include "store/drift_findings.h"

#include "store/sqlite/sql.h"

#define LATER_JOBS                                                                                 \
    " FROM operations o CROSS JOIN tasks t ON t.operation_id = o.id WHERE o.set_id = ?1"           \
    " AND t.region = ?2 AND t.account_id = ?3 AND t.start_time NOT NULL AND t.end_time >= ?4"
/* It leaves out an operation that applied plans from before the finding. */
#define SAW_THE_DRIFT " AND ifnull((SELECT id >= ?5 FROM operations WHERE uuid = o.preview), 1)"
#define PLACE_ARGS                                                                                 \
    ID(set_id), TEXT(finding->region), TEXT(finding->account_id), INT(finding->end_time),          \
        ID(finding->operation_id)

char *drift_findings_next_job(Store *store, Id set_id, const Task *finding, TaskStatus status)
{
    return sql_text(store,
                    "SELECT o.uuid" LATER_JOBS SAW_THE_DRIFT
                    " AND o.mode = 'run' AND t.status = ?6 ORDER BY t.end_time LIMIT 1",
                    ARGS(PLACE_ARGS, TEXT(TASK_STATUS_NAMES[status])));
}

char *drift_findings_next_clean_check(Store *store, Id set_id, const Task *finding)
{
    return sql_text(store,
                    "SELECT iif(o.mode = 'drift', o.uuid, NULL)" LATER_JOBS SAW_THE_DRIFT
                    " AND t.status = 'complete'"
                    " AND (o.mode = 'run' OR o.mode = 'drift'"
                    "  AND (SELECT shape IS NULL FROM plans WHERE task_id = t.id))"
                    " ORDER BY t.end_time LIMIT 1",
                    ARGS(PLACE_ARGS));
}
