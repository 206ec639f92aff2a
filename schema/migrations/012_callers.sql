-- Who a caller is. model/principal.h describes it.
CREATE TABLE principals (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    account_id TEXT NOT NULL,
    person TEXT,
    description TEXT,
    issuer TEXT,
    subject TEXT,
    claims TEXT, -- JSON
    create_time INTEGER NOT NULL,
    expire_time INTEGER,
    revoke_time INTEGER,
    last_use_time INTEGER
) STRICT;
CREATE UNIQUE INDEX principals_by_name ON principals (kind, name, account_id)
WHERE revoke_time IS NULL AND issuer IS NULL;
CREATE INDEX principals_by_subject ON principals (issuer, subject) WHERE issuer IS NOT NULL;

-- The ids stay, since operations, schedules and auto-deploy name their callers by them.
INSERT INTO principals (id, kind, name, account_id, description, create_time, revoke_time)
SELECT id, kind, name, account_id, description, create_time, revoke_time FROM credentials;

-- What a key or user may do. Other callers get their grants from config.yaml.
CREATE TABLE grants (
    principal_id INTEGER PRIMARY KEY REFERENCES principals,
    rights TEXT NOT NULL -- JSON; see model/policy.h
) STRICT;
-- The lists are joined as text, so that a damaged one stays damaged and stops no migration.
INSERT INTO grants SELECT id, '{"allow":' || allow || ',"deny":' || deny || '}' FROM credentials;

-- How it proves who it is: a secret key, a password's hash, or a person's refresh token.
CREATE TABLE new_credentials (
    principal_id INTEGER PRIMARY KEY REFERENCES principals,
    secret BLOB NOT NULL
) STRICT;
INSERT INTO new_credentials SELECT id, secret FROM credentials;

CREATE TABLE new_tokens (
    hash TEXT PRIMARY KEY,
    principal_id INTEGER NOT NULL REFERENCES principals,
    expire_time INTEGER NOT NULL
) STRICT;
INSERT INTO new_tokens SELECT hash, credential_id, expire_time FROM tokens
WHERE credential_id IN (SELECT id FROM principals);

DROP TABLE tokens;
DROP TABLE credentials;
ALTER TABLE new_credentials RENAME TO credentials;
ALTER TABLE new_tokens RENAME TO tokens;
CREATE INDEX tokens_by_expiry ON tokens (expire_time);

-- Digests of the ID tokens and nonces that have been used, so that none is used twice.
CREATE TABLE spent_proofs (
    digest TEXT PRIMARY KEY,
    expire_time INTEGER NOT NULL
) STRICT;
CREATE INDEX spent_proofs_by_expiry ON spent_proofs (expire_time);
