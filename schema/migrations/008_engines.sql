-- The revision is taken to run on the same binary as the set's revisions that recorded no version. Its
-- inputs are hashed as theirs are, without the version.
ALTER TABLE revisions ADD engine_is_presumed INTEGER NOT NULL DEFAULT 0;

-- The files that a saved plan's planning wrote, and their keyed hash. Of an operation's plans with equal
-- files, only the first holds them.
ALTER TABLE plans ADD files_hash TEXT;
ALTER TABLE plans ADD files BLOB;
CREATE INDEX plans_with_files ON plans (operation_id, files_hash) WHERE files IS NOT NULL;
