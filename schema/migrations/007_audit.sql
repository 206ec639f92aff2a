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
