-- Kinds and phases, proposals, the progress of changes, and decisions. model/records.h and
-- model/changes.h describe each column.

-- An operation's action, mode, status and finished now follow from its kind and phase. They stay,
-- for the lists that filter by them.
ALTER TABLE operations ADD kind TEXT NOT NULL DEFAULT '';
ALTER TABLE operations ADD subject TEXT NOT NULL DEFAULT '';
ALTER TABLE operations ADD phase TEXT NOT NULL DEFAULT '';
ALTER TABLE operations ADD paused_in TEXT NOT NULL DEFAULT 'queued';
ALTER TABLE operations ADD actor TEXT; -- JSON
ALTER TABLE operations ADD proposed_revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD proposal BLOB; -- JSON
ALTER TABLE operations ADD accepted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD repeats INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD overtaken INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD reached INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD withdrawn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD own_waves INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD waves_done INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD change_id INTEGER;
ALTER TABLE operations RENAME hold_until TO bake_end;
ALTER TABLE operations RENAME wants_follow_up TO rollback_on_failure;

UPDATE operations SET
    subject = CASE
        WHEN mode = 'drift' THEN iif(rollback_on_failure, 'drift_repair', 'drift')
        WHEN purpose = 'rollback' THEN iif(revision, 'rollback', 'auto_rollback')
        WHEN purpose NOT IN ('rollout', 'reconcile') THEN purpose
        WHEN action = 'DELETE_STACK_INSTANCES'
            THEN iif(purpose = 'reconcile', 'auto_', '') || iif(retain, 'forget', 'delete')
        WHEN purpose = 'reconcile' THEN 'auto_deploy'
        WHEN action = 'CREATE_STACK_INSTANCES' THEN 'create'
        WHEN action = 'UPDATE_STACK_INSTANCES' THEN 'update'
        ELSE 'deploy' END,
    phase = CASE status
        WHEN 'QUEUE_IN_PROGRESS' THEN CASE hold
            WHEN 'plans' THEN 'planning' WHEN 'approval' THEN 'awaiting_approval' ELSE 'queued' END
        WHEN 'OPERATION_IN_PROGRESS' THEN CASE hold
            WHEN 'bake' THEN 'baking' WHEN 'health' THEN 'checking_health' WHEN 'gate' THEN 'at_gate'
            ELSE 'running' END
        WHEN 'STOP_IN_PROGRESS' THEN iif(stop_now, 'interrupting', 'stopping')
        WHEN 'OPERATION_COMPLETE' THEN 'complete'
        WHEN 'OPERATION_FAILED' THEN 'failed'
        WHEN 'STOP_COMPLETE' THEN 'stopped'
        ELSE 'stop_failed' END,
    rollback_on_failure = rollback_on_failure AND mode = 'run',
    -- Every request was written to its set at once.
    accepted = mode = 'run',
    repeats = retry_of IS NOT NULL,
    proposed_revision = iif(mode = 'run' AND purpose IN ('rollout', 'rollback') AND retry_of IS NULL
                            AND base_revision AND revision != base_revision, revision, 0),
    reached = EXISTS (SELECT 1 FROM tasks WHERE operation_id = operations.id
                      AND (start_time NOT NULL OR status = 'unchanged')),
    own_waves = waves IS NOT (SELECT json_extract(policy, '$.waves') FROM stack_sets WHERE id = set_id)
                AND (waves NOT NULL OR NOT finished),
    actor = json_patch(
        json_object('principal', ifnull(replace(requester, '@' || caller_id, ''), 'owner'),
                    'account_id', caller_id, 'call_identity', call_identity),
        ifnull((SELECT json_object('credential', json_object('id', c.id, 'kind', c.kind, 'name', c.name))
                FROM credentials c WHERE c.account_id = caller_id AND c.create_time <= operations.create_time
                AND c.kind || ':' || c.name || '@' || c.account_id = requester
                ORDER BY c.id DESC LIMIT 1), '{}'));
UPDATE operations SET kind = iif(mode = 'preview', 'preview', subject);
ALTER TABLE operations DROP purpose;
ALTER TABLE operations DROP retain;
ALTER TABLE operations DROP stop_now;
ALTER TABLE operations DROP hold;
CREATE INDEX operations_by_change ON operations (change_id) WHERE change_id IS NOT NULL;

ALTER TABLE tasks DROP wave_mask;
ALTER TABLE tasks ADD placement TEXT;
ALTER TABLE tasks ADD coverage INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD asked_inputs_id INTEGER; -- NULL while it equals inputs_id
UPDATE tasks SET coverage = 3
WHERE operation_id IN (SELECT id FROM operations WHERE kind IN ('create', 'auto_deploy'));
-- Nothing says whether these were in scope. Then an account that is now may not be destroyed by
-- auto-deploy, and one that a person deletes is no leaver.
UPDATE tasks SET coverage = 1
WHERE operation_id IN (SELECT id FROM operations WHERE subject IN ('delete', 'forget'));
CREATE INDEX tasks_by_asked_inputs ON tasks (asked_inputs_id) WHERE asked_inputs_id IS NOT NULL;
CREATE INDEX tasks_waiting ON tasks (operation_id, wave, region) WHERE status = 'waiting';

ALTER TABLE revisions ADD status TEXT NOT NULL DEFAULT 'accepted';
ALTER TABLE revisions ADD cleared INTEGER NOT NULL DEFAULT 0;
UPDATE revisions SET
    cleared = was_promoted,
    status = CASE WHEN number < 0 THEN 'proposed'
                  WHEN number > (SELECT latest_revision FROM stack_sets WHERE id = set_id) THEN 'withdrawn'
                  ELSE 'accepted' END;

ALTER TABLE stack_sets ADD restored INTEGER NOT NULL DEFAULT 0;

ALTER TABLE instances ADD unsettled INTEGER NOT NULL DEFAULT 0;
UPDATE instances SET unsettled = 1 WHERE status != 'OPERATION_COMPLETE'
AND latest_operation_id NOT IN (SELECT id FROM operations WHERE kind IN ('redeploy', 'repair'));

ALTER TABLE stacks ADD deleting INTEGER NOT NULL DEFAULT 0;
UPDATE stacks SET deleting = 1 WHERE id IN (
    SELECT stack_id FROM instances i JOIN operations o ON o.id = i.latest_operation_id
    WHERE o.kind IN ('delete', 'auto_delete') AND i.status IN ('OPERATION_FAILED', 'INOPERABLE'));
ALTER TABLE stacks ADD changed_revision INTEGER NOT NULL DEFAULT 0;
UPDATE stacks SET changed_revision = ifnull((
    SELECT r.number FROM inputs n JOIN revisions r ON r.id = n.revision_id
    WHERE n.id = good_inputs_id AND n.hash IS NOT (
        SELECT hash FROM earlier_inputs e JOIN inputs ON inputs.id = e.inputs_id
        WHERE e.stack_id = stacks.id ORDER BY e.id DESC LIMIT 1)), 0);

-- Only the account's place, or another set's outputs, changed.
ALTER TABLE earlier_inputs ADD incidental INTEGER NOT NULL DEFAULT 0;

-- A stack's resources were moved, forgotten or imported as it left this revision.
ALTER TABLE revisions ADD outgrown INTEGER NOT NULL DEFAULT 0;
UPDATE revisions SET outgrown = 1 WHERE id IN (
    SELECT revision_id FROM earlier_inputs e JOIN inputs n ON n.id = e.inputs_id WHERE e.reshaped);

ALTER TABLE audit ADD note TEXT;

CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    operation_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    approved INTEGER NOT NULL,
    wave INTEGER NOT NULL,
    person TEXT NOT NULL,
    time INTEGER NOT NULL
) STRICT;
CREATE INDEX verdicts_by_operation ON verdicts (operation_id);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    set_id INTEGER NOT NULL REFERENCES stack_sets,
    removes INTEGER NOT NULL,
    overrides INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    waves TEXT NOT NULL, -- JSON
    own_waves INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    owed INTEGER NOT NULL DEFAULT 0,
    outputs INTEGER NOT NULL DEFAULT 0,
    cleared INTEGER NOT NULL
) STRICT;
CREATE INDEX changes_by_set ON changes (set_id);

CREATE TABLE change_members (
    id INTEGER PRIMARY KEY,
    change_id INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    account_id TEXT NOT NULL,
    region TEXT NOT NULL,
    content TEXT,
    wave INTEGER NOT NULL,
    state TEXT NOT NULL,
    awaits_canary INTEGER NOT NULL DEFAULT 0,
    UNIQUE (change_id, region, account_id)
) STRICT;
CREATE INDEX change_members_in_order ON change_members (change_id);
CREATE INDEX change_members_by_wave ON change_members (change_id, wave, state);

-- An operation that is in its waves, or ended in them and is its set's last rollout, becomes a
-- change. Its members are its tasks and those of the operations that it retries.
INSERT INTO changes (id, set_id, removes, overrides, revision, waves, own_waves, passed, cleared)
SELECT id, set_id, kind = 'delete', kind IN ('create', 'update') OR revision = base_revision, revision,
       waves, own_waves, (1 << wave) - 1, wave >= json_array_length(waves)
FROM operations o WHERE mode = 'run' AND waves NOT NULL AND wave >= 0 AND phase != 'complete'
AND (NOT finished OR id = (SELECT max(id) FROM operations WHERE set_id = o.set_id AND mode = 'run'
                           AND kind NOT IN ('redeploy', 'repair', 'auto_deploy', 'auto_delete', 'auto_forget')));
UPDATE operations SET change_id = id WHERE id IN (SELECT id FROM changes);

WITH RECURSIVE attempts (change_id, id, retry_of) AS (
    SELECT change_id, id, retry_of FROM operations WHERE change_id NOT NULL
    UNION ALL
    SELECT a.change_id, o.id, o.retry_of FROM attempts a JOIN operations o ON o.uuid = a.retry_of)
INSERT OR IGNORE INTO change_members (change_id, account_id, region, content, wave, state)
SELECT a.change_id, t.account_id, t.region, iif(c.removes, NULL, n.hash), t.wave,
       CASE WHEN t.status = 'complete' THEN 'reached'
            WHEN t.status != 'running' AND t.start_time NOT NULL THEN 'tried' ELSE 'pending' END
FROM attempts a JOIN changes c ON c.id = a.change_id JOIN tasks t ON t.operation_id = a.id
LEFT JOIN inputs n ON n.id = t.inputs_id
WHERE t.wave >= 0 ORDER BY a.id DESC, t.id;

-- A first revision was promoted from the start, whether or not it had passed its waves.
UPDATE revisions SET cleared = 0 WHERE number = 1 AND set_id IN (
    SELECT c.set_id FROM changes c WHERE NOT cleared AND NOT removes AND revision = 1 AND NOT EXISTS (
        SELECT 1 FROM operations WHERE set_id = c.set_id AND mode = 'run' AND phase = 'complete'));
