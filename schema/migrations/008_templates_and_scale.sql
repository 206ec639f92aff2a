-- A file is stored once, under a keyed hash of its content. A row of template_files that has no hash
-- holds its own content.
CREATE TABLE file_contents (
    hash TEXT PRIMARY KEY,
    content BLOB NOT NULL
) STRICT;
ALTER TABLE template_files ADD hash TEXT;
CREATE INDEX template_files_by_hash ON template_files (hash) WHERE hash IS NOT NULL;

-- A revision's jobs run on its engine, which is a name in tofu.engines, or NULL for tofu.binary.
ALTER TABLE revisions ADD engine TEXT;
ALTER TABLE revisions ADD engine_version TEXT; -- such as 'OpenTofu 1.11.5'; NULL if it is not known
-- The revision is taken to run on the same binary as the set's revisions that recorded no version. Its
-- inputs are hashed as theirs are, without the version.
ALTER TABLE revisions ADD engine_is_presumed INTEGER NOT NULL DEFAULT 0;

-- The files that a saved plan's planning wrote, and their keyed hash. Of an operation's plans with equal
-- files, only the first holds them.
ALTER TABLE plans ADD files_hash TEXT;
ALTER TABLE plans ADD files BLOB;
CREATE INDEX plans_with_files ON plans (operation_id, files_hash) WHERE files IS NOT NULL;

-- The most memory that a job of the template has been seen to use; 0 if none has run.
ALTER TABLE templates ADD peak_mib INTEGER NOT NULL DEFAULT 0;

-- Says which instances have changed, so that counts and auto-deploy read only those again. A block is
-- the instances of a set whose ids are equal but for their last 10 bits. Triggers keep the numbers,
-- so no writer can forget them, and they only ever grow.
CREATE TABLE instance_blocks (
    set_id INTEGER NOT NULL,
    block INTEGER NOT NULL,
    version INTEGER NOT NULL DEFAULT 1, -- grows with any change of an instance, its stack or its tasks
    placement_version INTEGER NOT NULL DEFAULT 1, -- grows with those that auto-deploy goes by
    removals INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (set_id, block)
) STRICT, WITHOUT ROWID;
INSERT INTO instance_blocks (set_id, block) SELECT DISTINCT set_id, id >> 10 FROM instances;

CREATE TRIGGER note_new_instance AFTER INSERT ON instances BEGIN
    INSERT INTO instance_blocks (set_id, block) VALUES (new.set_id, new.id >> 10)
    ON CONFLICT DO UPDATE SET version = version + 1, placement_version = placement_version + 1;
END;

-- A job's usual statuses mean nothing to auto-deploy. SQLite would build a table for a list of three.
CREATE TRIGGER note_changed_instance AFTER UPDATE ON instances BEGIN
    UPDATE instance_blocks SET version = version + 1, placement_version = placement_version + (
        new.placement IS NOT old.placement OR new.units != old.units OR new.dormant != old.dormant
        OR (new.status != old.status AND NOT (
            (new.status IN ('WAIT_IN_PROGRESS', 'OPERATION_IN_PROGRESS') OR new.status = 'OPERATION_COMPLETE')
            AND (old.status IN ('WAIT_IN_PROGRESS', 'OPERATION_IN_PROGRESS') OR old.status = 'OPERATION_COMPLETE'))))
    WHERE set_id = new.set_id AND block = new.id >> 10;
END;

CREATE TRIGGER note_removed_instance AFTER DELETE ON instances BEGIN
    UPDATE instance_blocks
    SET version = version + 1, placement_version = placement_version + 1, removals = removals + 1
    WHERE set_id = old.set_id AND block = old.id >> 10;
END;

CREATE TRIGGER note_changed_stack AFTER UPDATE ON stacks BEGIN
    UPDATE instance_blocks SET version = version + 1
    WHERE (set_id, block) = (SELECT set_id, id >> 10 FROM instances WHERE stack_id = new.id);
END;

CREATE TRIGGER note_new_task AFTER INSERT ON tasks BEGIN
    UPDATE instance_blocks SET version = version + 1 WHERE (set_id, block) = (
        SELECT i.set_id, i.id >> 10 FROM operations o CROSS JOIN instances i
        WHERE o.id = new.operation_id AND o.mode = 'run'
            AND i.set_id = o.set_id AND i.region = new.region AND i.account_id = new.account_id);
END;

CREATE TRIGGER note_moved_task AFTER UPDATE OF status ON tasks BEGIN
    UPDATE instance_blocks SET version = version + 1 WHERE (set_id, block) = (
        SELECT i.set_id, i.id >> 10 FROM operations o CROSS JOIN instances i
        WHERE o.id = new.operation_id AND o.mode = 'run'
            AND i.set_id = o.set_id AND i.region = new.region AND i.account_id = new.account_id);
END;

-- While a large operation is accepted in pages: the last task whose instance has been written.
ALTER TABLE operations ADD accepted_up_to INTEGER;

-- The set's newest operation when its history was last trimmed.
ALTER TABLE stack_sets ADD trimmed_at INTEGER NOT NULL DEFAULT 0;

-- Finds the instances that record an OU, without reading the others.
CREATE INDEX instances_by_units ON instances (set_id, units);
