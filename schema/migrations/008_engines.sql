-- A revision's jobs run on its engine, which is a name in tofu.engines, or NULL for tofu.binary.
ALTER TABLE revisions ADD engine TEXT;
ALTER TABLE revisions ADD engine_version TEXT; -- such as 'OpenTofu 1.11.5'; NULL if it is not known
