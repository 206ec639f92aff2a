/* Each stack's earlier good inputs: a pile that deployments add to, and rollbacks take from. */
#pragma once

#include "store/store.h"

/* Adds its good inputs. Its `reshaped` says that what replaces them moved, forgot or imported a
   resource. `incidental` says that neither the revision nor the overrides changed. */
void history_push(Store *store, const Stack *stack, Id operation_id, bool incidental);
/* Drops all that came after these inputs, and they themselves. */
void history_pop_to(Store *store, Id stack_id, Id inputs_id);

/* The inputs that the operation replaced, or 0. */
Id history_replaced_by(Store *store, Id stack_id, Id operation_id);
/* The newest of that revision or an older one, or 0. */
Id history_up_to_revision(Store *store, Id stack_id, int revision);
bool history_has_reshaping(Store *store, Id set_id);
/* A HistoryStep for those inputs, and then for all that the stack has had, newest first. A stack
   that began after those inputs' revision gets a last step, for what the set's other stacks went
   through in between. */
GPtrArray *history_templates(Store *store, Id set_id, const Stack *stack, Id inputs_id);
/* The last operation to have changed good inputs of the set, if it replaced some of this revision:
   that is, if it changed only overrides. Else 0. */
Id history_last_change_within(Store *store, Id set_id, int revision);
