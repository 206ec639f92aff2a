-- A file is stored once, under a keyed hash of its content. A row of template_files that has no hash
-- holds its own content.
CREATE TABLE file_contents (
    hash TEXT PRIMARY KEY,
    content BLOB NOT NULL
) STRICT;
ALTER TABLE template_files ADD hash TEXT;
CREATE INDEX template_files_by_hash ON template_files (hash) WHERE hash IS NOT NULL;
