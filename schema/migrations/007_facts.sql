-- What an instance's status does not say. model/records.h describes each column.
ALTER TABLE instances ADD last_job TEXT NOT NULL DEFAULT 'none';
ALTER TABLE instances ADD last_job_operation_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instances ADD failed_operation_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instances ADD deployed_operation_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stacks ADD failed_check_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stacks ADD failed_check_time INTEGER NOT NULL DEFAULT 0;

-- They are worked out from the tasks that are still kept.
CREATE TEMP TABLE ended AS
SELECT i.id AS instance_id, i.stack_id, o.id AS operation_id, o.mode, t.status, t.cause, t.inputs_id,
       t.start_time, t.end_time, o.kind IN ('redeploy', 'repair') AS reapplies
FROM operations o CROSS JOIN tasks t ON t.operation_id = o.id
CROSS JOIN instances i ON i.set_id = o.set_id AND i.region = t.region AND i.account_id = t.account_id
WHERE o.mode != 'preview' AND t.end_time >= i.create_time;
CREATE INDEX temp.ended_by_instance ON ended (instance_id, end_time);
CREATE INDEX temp.ended_by_stack ON ended (stack_id, end_time);

UPDATE instances SET (last_job, last_job_operation_id) = (
    SELECT CASE WHEN status = 'complete' THEN 'succeeded' WHEN status = 'cancelled' THEN 'stopped'
                WHEN cause = 'inoperable' THEN 'lost' ELSE 'failed' END, operation_id
    FROM ended WHERE instance_id = instances.id AND mode = 'run' AND start_time NOT NULL
        AND status IN ('complete', 'failed', 'cancelled')
    ORDER BY end_time DESC LIMIT 1)
WHERE id IN (SELECT instance_id FROM ended WHERE mode = 'run' AND start_time NOT NULL
             AND status IN ('complete', 'failed', 'cancelled'));

UPDATE instances SET
    failed_operation_id = CASE
        WHEN status IN ('OPERATION_FAILED', 'INOPERABLE') THEN ifnull(latest_operation_id, 0)
        WHEN status = 'OPERATION_COMPLETE' OR status_message LIKE 'A state was pushed%' THEN 0
        ELSE ifnull((SELECT iif(e.status = 'failed', operation_id, 0) FROM ended e
                     WHERE instance_id = instances.id AND mode = 'run'
                         AND e.status IN ('complete', 'unchanged', 'failed')
                     ORDER BY end_time DESC LIMIT 1), 0) END,
    deployed_operation_id = ifnull((
        SELECT operation_id FROM ended e WHERE instance_id = instances.id AND mode = 'run' AND NOT reapplies
            AND e.status IN ('complete', 'unchanged')
            AND inputs_id = (SELECT good_inputs_id FROM stacks WHERE id = instances.stack_id)
        ORDER BY e.status = 'complete' DESC, end_time DESC LIMIT 1), 0);

UPDATE stacks SET (failed_check_id, failed_check_time) = (
    SELECT operation_id, end_time FROM ended
    WHERE stack_id = stacks.id AND mode = 'drift' AND status = 'failed' ORDER BY end_time DESC LIMIT 1)
WHERE drift_check_time < (SELECT max(end_time) FROM ended
                          WHERE stack_id = stacks.id AND mode = 'drift' AND status = 'failed');
DROP TABLE temp.ended;
