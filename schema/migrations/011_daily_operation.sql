-- Freezes, exemptions, checkouts' locks and known drift. Ids are never used again, since an
-- operation names the freezes that it may break by the newest one's id.
CREATE TABLE restrictions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    set_id INTEGER REFERENCES stack_sets,
    owner_id TEXT, -- with no set: whose sets it covers, or NULL for the whole home
    of_organization INTEGER NOT NULL, -- with no set: it covers only SERVICE_MANAGED sets
    definition TEXT NOT NULL, -- JSON
    reason TEXT NOT NULL,
    creator TEXT NOT NULL,
    manifest TEXT,
    create_time INTEGER NOT NULL,
    start_time INTEGER NOT NULL,
    end_time INTEGER NOT NULL, -- 0 if it has none
    warned INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The operation that passed the instance over, and is still to reach it.
ALTER TABLE instances ADD COLUMN catch_up_id INTEGER NOT NULL DEFAULT 0;
CREATE INDEX instances_to_catch_up ON instances (catch_up_id) WHERE catch_up_id != 0;
-- What an instance showed before it was waiting or running.
ALTER TABLE instances ADD COLUMN status_before TEXT NOT NULL DEFAULT 'CANCEL_COMPLETE';
ALTER TABLE instances ADD COLUMN operation_before INTEGER NOT NULL DEFAULT 0;

ALTER TABLE stacks ADD COLUMN hand_edit TEXT NOT NULL DEFAULT 'none';
ALTER TABLE stacks ADD COLUMN known_drift_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE plans ADD COLUMN known_drift BLOB; -- JSON

ALTER TABLE operations ADD COLUMN breaks_freezes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN partial INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN replaces INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN catches_up INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN needs_approval INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN held_by INTEGER NOT NULL DEFAULT 0;
ALTER TABLE operations ADD COLUMN catch_up_time INTEGER NOT NULL DEFAULT 0;
CREATE INDEX operations_by_catch_up_time ON operations (catch_up_time) WHERE catch_up_time != 0;

ALTER TABLE changes ADD COLUMN partial INTEGER NOT NULL DEFAULT 0;

ALTER TABLE tasks ADD COLUMN retries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN retry_time INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN retry_marks INTEGER NOT NULL DEFAULT 0;
