/* Each stack's earlier good inputs: deployments push onto this history, and rollbacks pop it. */
#pragma once

#include "store/store.h"

/* Pushes the stack's good inputs. `stack->reshaped` says that their replacement moved, forgot or
   imported a resource. `incidental` says that neither the revision nor the overrides changed. */
void history_push(Store *store, const Stack *stack, Id operation_id, bool incidental);
/* Drops `inputs_id` and all later entries. */
void history_pop_to(Store *store, Id stack_id, Id inputs_id);

/* The inputs that the operation replaced, or 0. */
Id history_replaced_by(Store *store, Id stack_id, Id operation_id);
/* Returns the newest earlier inputs of `revision` or of an older one, or 0. */
Id history_up_to_revision(Store *store, Id stack_id, int revision);
bool history_has_reshaping(Store *store, Id set_id);
/* Returns a HistoryStep for `inputs_id`, and then one for each of the stack's inputs, newest first.
   If the stack began after the revision of `inputs_id`, a last step records any reshaping of the
   set's other stacks in between. */
GPtrArray *history_templates(Store *store, Id set_id, const Stack *stack, Id inputs_id);
/* Returns the last operation to change any of the set's good inputs, if it replaced inputs of
   `revision` and so changed only overrides. Otherwise returns 0. */
Id history_last_change_within(Store *store, Id set_id, int revision);
