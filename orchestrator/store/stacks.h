/* Stacks: their states, outputs, events and the inputs that they have had. */
#pragma once

#include "store/store.h"
#include "workers/plan/tfstate.h"

/* Saves the stack's three inputs ids, its flags and changed_revision. */
void stacks_save_inputs(Store *store, const Stack *stack);
/* Adds a version to the stack's states, and stores that state's outputs. */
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
/* Returns the `hidden` texts of the stack's newest state. */
GPtrArray *stacks_hidden_texts(Store *store, Id stack_id);
/* Returns the events of the stack's last task that ran a job, oldest first. */
json_t *stacks_events(Store *store, Id stack_id);

/* Looks outside `place` for an instance whose state has this lineage and has resources. Returns
   "account A, region R", or NULL. */
char *stacks_lineage_elsewhere(Store *store, const char *owner_id, const char *lineage,
                               Place place);
/* The names of the sets whose instances at `place` have such a state. */
GPtrArray *stacks_sets_with_lineage(Store *store, const char *owner_id, const char *lineage,
                                    Place place);
/* The stack last retained at `place` by a set of this name, deleted or not; or 0. */
Id stacks_find_retained(Store *store, const char *owner_id, const char *set_name,
                        bool service_managed_only, Place place);
/* Like stacks_find_retained, for a stand-alone stack. */
Id stacks_find_retained_alone(Store *store, Place place, const char *stack_name);

/* Returns a text that changes with every new state of the stack or, if it has no state, with every
   stack that is retained at the place. */
char *stacks_state_mark(Store *store, Id set_id, Place place, Id stack_id);
/* `finding_id` is the check's operation if it found drift, and else 0. */
void stacks_note_drift(Store *store, Id stack_id, Id finding_id, Id known_drift_id);
void stacks_forget_clean_check(Store *store, Id stack_id);
void stacks_note_failed_check(Store *store, Id stack_id, Id operation_id);

/* Records that the stack was retained because its account left the scope. */
void stacks_mark_left_behind(Store *store, Id stack_id);
/* Whether the set has such stacks, which its next instances at their places would take up. */
bool stacks_any_left_behind(Store *store, Id set_id);
/* They stay retained, and no instance takes them up. */
void stacks_give_up_left_behind(Store *store, Id set_id);
