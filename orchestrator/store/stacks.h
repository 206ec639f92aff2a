/* Stacks: their states, outputs, events and the inputs that they have had. */
#pragma once

#include "store/store.h"
#include "workers/plan/tfstate.h"

/* Saves its three inputs, its flags and changed_revision. */
void stacks_save_inputs(Store *store, const Stack *stack);
/* Adds a version to the stack's history, and takes its outputs. */
void stacks_add_state(Store *store, Stack *stack, const TfState *state);

/* The newest state, or NULL. */
char *stacks_state(Store *store, Id stack_id);
char *stacks_state_at(Store *store, Id stack_id, gint64 version);

typedef struct {
    Id number;
    gint64 create_time;
    gint64 serial;
    int resource_count;
} StateVersion;

/* Newest first. */
GPtrArray *stacks_state_versions(Store *store, Id stack_id, Page page);

json_t *stacks_outputs(Store *store, Id stack_id);
/* Its newest state's `hidden`. */
GPtrArray *stacks_hidden_texts(Store *store, Id stack_id);
/* The events of its last task that ran a job, oldest first. */
json_t *stacks_events(Store *store, Id stack_id);

/* "account A, region R" of an instance elsewhere whose state of this lineage has resources; or
 * NULL. */
char *stacks_lineage_elsewhere(Store *store, const char *owner_id, const char *lineage,
                               Place place);
/* The stack last retained at `place` by a set of this name, deleted or not; or 0. */
Id stacks_find_retained(Store *store, const char *owner_id, const char *set_name,
                        bool service_managed_only, Place place);
/* The same for a stand-alone stack. */
Id stacks_find_retained_alone(Store *store, Place place, const char *stack_name);

/* Changes with every new state of the stack or, if it has none, with every stack that is retained
   at the place. */
char *stacks_state_mark(Store *store, Id set_id, Place place, Id stack_id);
void stacks_note_drift(Store *store, Id stack_id, bool drifted);

/* A stack that was retained because its account left the scope. */
void stacks_mark_left_behind(Store *store, Id stack_id);
