-- Finds the instances that record an OU, without reading the others.
CREATE INDEX instances_by_units ON instances (set_id, units);
