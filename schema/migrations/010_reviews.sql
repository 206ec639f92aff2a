-- model/review.h describes a review.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    owner_id TEXT NOT NULL,
    of_organization INTEGER NOT NULL,
    manifest TEXT,
    digest TEXT NOT NULL,
    contents TEXT NOT NULL, -- JSON
    plan BLOB NOT NULL, -- JSON
    requester TEXT NOT NULL,
    reason TEXT,
    provenance TEXT, -- JSON
    create_time INTEGER NOT NULL,
    ready INTEGER NOT NULL DEFAULT 0 -- all of its previews have been stored
) STRICT;
CREATE INDEX reviews_by_owner ON reviews (owner_id);
CREATE INDEX reviews_by_digest ON reviews (owner_id, digest);

-- A review's uuid. A set that has one does not exist yet: it only holds that review's plans, and counts as deleted.
ALTER TABLE stack_sets ADD review TEXT;
ALTER TABLE operations ADD review TEXT;
CREATE INDEX operations_by_review ON operations (review, set_id) WHERE review IS NOT NULL;
ALTER TABLE plans ADD reviewed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD deviation TEXT;
CREATE INDEX tasks_deviating ON tasks (operation_id) WHERE deviation IS NOT NULL;

-- The name that a set was created with, once it has been renamed.
ALTER TABLE stack_sets ADD first_name TEXT;

-- JSON: the repository, commit and pull request, as the caller stated them.
ALTER TABLE operations ADD provenance TEXT;
ALTER TABLE revisions ADD provenance TEXT;
ALTER TABLE audit ADD provenance TEXT;
