-- What an instance's status does not say. model/records.h describes each column.
ALTER TABLE instances ADD last_job TEXT NOT NULL DEFAULT 'none';
ALTER TABLE instances ADD last_job_operation_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instances ADD failed_operation_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instances ADD failed_to_reapply INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instances ADD deployed_operation_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stacks ADD finding_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stacks ADD failed_check_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stacks ADD failed_check_time INTEGER NOT NULL DEFAULT 0;

-- An operation's result depends on why its tasks were skipped.
CREATE INDEX tasks_skipped ON tasks (operation_id, cause) WHERE status = 'skipped';

-- The new columns are worked out from the tasks that are still kept.
CREATE TEMP TABLE ended AS
SELECT t.id AS task_id, i.id AS instance_id, i.stack_id, o.id AS operation_id, o.mode, t.status, t.cause, t.inputs_id,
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

UPDATE instances SET failed_to_reapply = 1
WHERE failed_operation_id IN (SELECT id FROM operations WHERE kind IN ('redeploy', 'repair'));

UPDATE stacks SET finding_id = ifnull((
    SELECT iif((SELECT shape FROM plans WHERE task_id = e.task_id) NOT NULL, operation_id, 0) FROM ended e
    WHERE stack_id = stacks.id AND mode = 'drift' AND status = 'complete' ORDER BY end_time DESC LIMIT 1), 0)
WHERE drift_check_time;

UPDATE stacks SET (failed_check_id, failed_check_time) = (
    SELECT operation_id, end_time FROM ended
    WHERE stack_id = stacks.id AND mode = 'drift' AND status = 'failed' ORDER BY end_time DESC LIMIT 1)
WHERE drift_check_time < (SELECT max(end_time) FROM ended
                          WHERE stack_id = stacks.id AND mode = 'drift' AND status = 'failed');
DROP TABLE temp.ended;

-- The reason that a person gave for a request.
ALTER TABLE operations ADD reason TEXT;
ALTER TABLE verdicts ADD reason TEXT;
ALTER TABLE audit ADD reason TEXT;

ALTER TABLE audit ADD changes BLOB; -- sealed JSON
ALTER TABLE audit ADD operation TEXT; -- a uuid, which outlives its operation
-- The entry is about one of the organization's sets, so delegated administrators may list it.
ALTER TABLE audit ADD of_organization INTEGER NOT NULL DEFAULT 0;

-- Earlier entries get the two facts that the other tables still hold. What they recorded stays.
DROP TRIGGER IF EXISTS audit_is_never_changed;
UPDATE audit SET operation = detail WHERE detail IN (SELECT uuid FROM operations);
UPDATE audit SET of_organization = 1
WHERE operation IN (
        SELECT o.uuid FROM operations o JOIN stack_sets s ON s.id = o.set_id
        WHERE s.permission_model = 'SERVICE_MANAGED')
    OR (call_identity = 'DELEGATED_ADMIN' AND result = 'success' AND resource NOT LIKE '/%')
    OR EXISTS (
        SELECT 1 FROM stack_sets s
        WHERE s.permission_model = 'SERVICE_MANAGED' AND s.name = audit.resource
            AND s.create_time <= audit.time
            AND (s.owner_id = audit.account_id OR audit.call_identity = 'DELEGATED_ADMIN'));
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit BEGIN
    SELECT raise(ABORT, 'the audit log is append-only');
END;
