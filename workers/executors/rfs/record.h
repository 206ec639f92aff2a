/* The record that Stackfan stores for a remote stack, in place of a state: {"stack_name", "exists",
   "stack_id", "project_id", "resources", "outputs", "last_event" (a digest), "unknown" (RFS may
   have changed the stack since)}. */
#pragma once

#include "workers/job.h"

/* The job's prior record, or a new one. */
json_t *record_read(const Job *job);
TfState *record_to_state(const json_t *record, const GPtrArray *secrets);

/* Marks the record as unknown. It then counts as holding a resource, so no deletion skips it. */
void record_note_unknown(json_t *record);
void record_note_deleted(json_t *record);
/* `resources` and `outputs` are lists as RFS returns them. */
void record_set_resources(json_t *record, const json_t *resources);
void record_set_outputs(json_t *record, const json_t *outputs);
