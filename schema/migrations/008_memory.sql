-- The most memory that a job of the template has been seen to use; 0 if none has run.
ALTER TABLE templates ADD peak_mib INTEGER NOT NULL DEFAULT 0;
