-- Times are Unix milliseconds. Columns marked JSON hold what model/records.h describes.
-- Every BLOB is sealed with the home's key.

-- A known text, sealed: proves that a key is this database's.
CREATE TABLE key_check (
    sealed BLOB NOT NULL
) STRICT;

-- A deleted set leaves its row behind, since states that it retained can still be pulled.
CREATE TABLE stack_sets (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE,
    owner_id TEXT NOT NULL,
    member_owned INTEGER NOT NULL,
    name TEXT NOT NULL,
    description TEXT,
    stack_description TEXT,
    permission_model TEXT NOT NULL,
    agencies TEXT NOT NULL, -- JSON
    parallel_operations INTEGER NOT NULL,
    auto_rollback INTEGER NOT NULL,
    executor TEXT NOT NULL,
    job_timeout INTEGER NOT NULL,
    preferences TEXT NOT NULL, -- JSON
    scope TEXT NOT NULL DEFAULT '[]', -- JSON
    latest_revision INTEGER NOT NULL DEFAULT 0,
    promoted_revision INTEGER NOT NULL DEFAULT 1,
    create_time INTEGER NOT NULL,
    update_time INTEGER NOT NULL,
    delete_time INTEGER
) STRICT;
CREATE UNIQUE INDEX stack_sets_by_name ON stack_sets (owner_id, name) WHERE delete_time IS NULL;

CREATE TABLE templates (
    digest TEXT PRIMARY KEY
) STRICT;

CREATE TABLE template_files (
    digest TEXT NOT NULL REFERENCES templates ON DELETE CASCADE,
    path TEXT NOT NULL,
    executable INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (digest, path)
) STRICT;

CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    set_id INTEGER NOT NULL REFERENCES stack_sets,
    number INTEGER NOT NULL,
    template_digest TEXT NOT NULL REFERENCES templates,
    variables BLOB NOT NULL, -- JSON
    variable_texts BLOB, -- JSON
    provider_lock TEXT,
    create_time INTEGER NOT NULL,
    UNIQUE (set_id, number)
) STRICT;
CREATE INDEX revisions_by_template ON revisions (template_digest);

CREATE TABLE inputs (
    id INTEGER PRIMARY KEY,
    revision_id INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    hash TEXT NOT NULL,
    overrides BLOB NOT NULL, -- JSON
    builtins TEXT NOT NULL, -- JSON
    UNIQUE (revision_id, hash)
) STRICT;

CREATE TABLE stacks (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL,
    lineage TEXT,
    resource_count INTEGER NOT NULL DEFAULT 0,
    outputs BLOB, -- JSON, with sensitive values masked
    attempted_inputs_id INTEGER REFERENCES inputs ON DELETE SET NULL,
    good_inputs_id INTEGER REFERENCES inputs ON DELETE SET NULL,
    state_inputs_id INTEGER REFERENCES inputs ON DELETE SET NULL,
    last_attempt_ok INTEGER NOT NULL DEFAULT 0,
    reshaped INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX stacks_by_lineage ON stacks (lineage) WHERE lineage IS NOT NULL;
CREATE INDEX stacks_by_attempted_inputs ON stacks (attempted_inputs_id);
CREATE INDEX stacks_by_good_inputs ON stacks (good_inputs_id);
CREATE INDEX stacks_by_state_inputs ON stacks (state_inputs_id);

CREATE TABLE states (
    stack_id INTEGER NOT NULL REFERENCES stacks ON DELETE CASCADE,
    version INTEGER NOT NULL,
    create_time INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (stack_id, version)
) STRICT;

-- Stacks whose instance was deleted with its resources left alive.
CREATE TABLE retained_stacks (
    id INTEGER PRIMARY KEY,
    set_id INTEGER NOT NULL REFERENCES stack_sets,
    account_id TEXT NOT NULL,
    region TEXT NOT NULL,
    stack_id INTEGER NOT NULL UNIQUE REFERENCES stacks,
    create_time INTEGER NOT NULL
) STRICT;
CREATE INDEX retained_stacks_by_place ON retained_stacks (account_id, region);

-- Ids give the order of requests, so one is never used twice.
CREATE TABLE operations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    set_id INTEGER NOT NULL REFERENCES stack_sets,
    action TEXT NOT NULL,
    status TEXT NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0,
    status_message TEXT,
    notices TEXT NOT NULL, -- JSON
    targets TEXT NOT NULL, -- JSON
    preferences TEXT NOT NULL, -- JSON
    agencies TEXT NOT NULL, -- JSON
    caller_id TEXT NOT NULL,
    call_identity TEXT NOT NULL,
    revision INTEGER NOT NULL,
    retry_of TEXT,
    retain INTEGER NOT NULL,
    skip_unchanged INTEGER NOT NULL,
    force INTEGER NOT NULL,
    stop_now INTEGER NOT NULL DEFAULT 0,
    engine_id TEXT NOT NULL,
    create_time INTEGER NOT NULL,
    update_time INTEGER NOT NULL
) STRICT;
CREATE INDEX operations_by_set ON operations (set_id);
CREATE INDEX operations_unfinished ON operations (set_id) WHERE NOT finished;

CREATE TABLE instances (
    id INTEGER PRIMARY KEY,
    set_id INTEGER NOT NULL REFERENCES stack_sets,
    account_id TEXT NOT NULL,
    region TEXT NOT NULL,
    stack_id INTEGER NOT NULL UNIQUE REFERENCES stacks,
    account_name TEXT NOT NULL,
    units TEXT NOT NULL,
    overrides BLOB NOT NULL, -- JSON
    override_texts BLOB, -- JSON
    status TEXT NOT NULL,
    status_message TEXT,
    dormant INTEGER NOT NULL DEFAULT 0, -- last skipped because its account was not active
    latest_operation_id INTEGER NOT NULL,
    changed_by INTEGER NOT NULL,
    create_time INTEGER NOT NULL,
    update_time INTEGER NOT NULL,
    UNIQUE (set_id, region, account_id)
) STRICT;
CREATE INDEX instances_by_set ON instances (set_id);

-- A task names a place, not an instance: it outlives a deletion, and may wait behind one.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    operation_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    account_id TEXT NOT NULL,
    region TEXT NOT NULL,
    account_name TEXT NOT NULL,
    units TEXT NOT NULL,
    inputs_id INTEGER REFERENCES inputs,
    as_of INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'waiting',
    step TEXT NOT NULL DEFAULT 'main',
    running_stack_id INTEGER,
    attempt_id TEXT,
    cause TEXT,
    reason TEXT,
    finish_order INTEGER,
    start_time INTEGER,
    end_time INTEGER,
    UNIQUE (operation_id, region, account_id),
    CHECK ((status = 'running') = (running_stack_id IS NOT NULL))
) STRICT;
CREATE INDEX tasks_by_operation ON tasks (operation_id);
CREATE INDEX tasks_by_inputs ON tasks (inputs_id);
CREATE INDEX tasks_finished ON tasks (operation_id, finish_order) WHERE finish_order IS NOT NULL;
-- One job at a time per stack, whatever the engine believes.
CREATE UNIQUE INDEX tasks_running ON tasks (running_stack_id) WHERE running_stack_id IS NOT NULL;

-- Counts of tasks, kept by the triggers below, so that progress is as cheap for any fleet.
CREATE TABLE operation_regions (
    operation_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    region TEXT NOT NULL,
    position INTEGER NOT NULL,
    waiting INTEGER NOT NULL DEFAULT 0,
    running INTEGER NOT NULL DEFAULT 0,
    complete INTEGER NOT NULL DEFAULT 0,
    failed INTEGER NOT NULL DEFAULT 0,
    cancelled INTEGER NOT NULL DEFAULT 0,
    skipped INTEGER NOT NULL DEFAULT 0,
    unchanged INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (operation_id, region)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER count_new_task AFTER INSERT ON tasks BEGIN
    UPDATE operation_regions SET waiting = waiting + 1
    WHERE operation_id = new.operation_id AND region = new.region;
END;

CREATE TRIGGER count_moved_task AFTER UPDATE OF status ON tasks BEGIN
    UPDATE operation_regions SET
        waiting = waiting - (old.status = 'waiting'),
        running = running - (old.status = 'running') + (new.status = 'running'),
        complete = complete + (new.status = 'complete'),
        failed = failed + (new.status = 'failed'),
        cancelled = cancelled + (new.status = 'cancelled'),
        skipped = skipped + (new.status = 'skipped'),
        unchanged = unchanged + (new.status = 'unchanged')
    WHERE operation_id = new.operation_id AND region = new.region;
END;

-- What each job printed, with secrets masked.
CREATE TABLE job_logs (
    id INTEGER PRIMARY KEY,
    task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    stack_id INTEGER REFERENCES stacks ON DELETE SET NULL,
    step TEXT NOT NULL,
    events BLOB NOT NULL, -- JSON
    log BLOB NOT NULL
) STRICT;
CREATE INDEX job_logs_by_task ON job_logs (task_id);
CREATE INDEX job_logs_by_stack ON job_logs (stack_id);

-- Access keys and users. A user's secret is the hash of its password.
CREATE TABLE credentials (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    account_id TEXT NOT NULL,
    secret BLOB NOT NULL,
    allow TEXT NOT NULL, -- JSON
    deny TEXT NOT NULL, -- JSON
    description TEXT,
    create_time INTEGER NOT NULL,
    revoke_time INTEGER
) STRICT;
CREATE UNIQUE INDEX credentials_by_name ON credentials (kind, name, account_id) WHERE revoke_time IS NULL;

CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    credential_id INTEGER NOT NULL REFERENCES credentials,
    expire_time INTEGER NOT NULL
) STRICT;
CREATE INDEX tokens_by_expiry ON tokens (expire_time);

-- The answers to recent writes, by a keyed hash of the caller, request id and request.
CREATE TABLE answers (
    hash TEXT PRIMARY KEY,
    body TEXT NOT NULL, -- JSON
    create_time INTEGER NOT NULL
) STRICT;
CREATE INDEX answers_by_age ON answers (create_time);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    principal TEXT NOT NULL,
    account_id TEXT,
    call_identity TEXT,
    action TEXT NOT NULL,
    resource TEXT NOT NULL,
    request_id TEXT,
    source TEXT NOT NULL,
    result TEXT NOT NULL,
    detail TEXT
) STRICT;
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit BEGIN
    SELECT raise(ABORT, 'the audit log is append-only');
END;
CREATE TRIGGER audit_is_never_cut BEFORE DELETE ON audit BEGIN
    SELECT raise(ABORT, 'the audit log is append-only');
END;
