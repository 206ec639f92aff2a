-- A continuous copy takes only the database. So while there is one, the home's other files are kept
-- here too. The names are those of a backup's entries.
CREATE TABLE home_files (
    name TEXT PRIMARY KEY,
    stamp TEXT NOT NULL, -- changes whenever the file does
    executable INTEGER NOT NULL,
    content BLOB NOT NULL
) STRICT;

-- At most one row: what a restore from the copy needs in place of a backup's manifest.
CREATE TABLE replica_manifest (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL -- JSON
) STRICT;
