/* What rests on a set's name: other sets' dependencies, and the stacks that a dropped set of that
   name has retained. */
#pragma once

#include "store/store.h"

/* Returns the names of the owner's other sets that depend on this one, in any revision. */
GPtrArray *set_names_dependents(Store *store, const StackSet *set);
/* Also changes the name in the revisions and operations of the sets that depend on it. */
void set_names_rename(Store *store, const StackSet *set, const char *name);
/* Returns the owner's sets that were created with that name, whatever they are called now. */
GPtrArray *set_names_created_as(Store *store, const char *owner_id, const char *name);

/* A new set is the heir of the deleted ones that retained their stacks under on_removal, if it has
   their name and their manifest, and can read their states. Of several that were created with
   different names, only the newest counts, since the heir has one stackfan_set_name. */

/* Returns the name that the newest of those was created with; NULL if none has a stack left. */
char *set_names_inherited(Store *store, const StackSet *heir);
/* Returns the policies of those that have a stack left, newest first. */
GPtrArray *set_names_inherited_policies(Store *store, const StackSet *heir);
/* Gives their stacks to the heir, which must have been stored, to be taken up by its instances. */
void set_names_inherit_stacks(Store *store, const StackSet *heir);

/* For the store's own files: whether the set `d` leaves its stacks to the set `h`. */
#define LEAVES_STACKS_TO_HEIR                                                                      \
    "(d.delete_time NOT NULL AND d.stack_region IS NULL AND d.owner_id = h.owner_id"               \
    " AND d.name = h.name AND d.permission_model = h.permission_model"                             \
    " AND replace(d.executor, 'nomad', 'tofu') = replace(h.executor, 'nomad', 'tofu')"             \
    " AND iif(json_valid(d.policy), json_extract(d.policy, '$.on_removal') = 'retain'"             \
    " AND json_extract(d.policy, '$.manifest') = json_extract(h.policy, '$.manifest'), false))"
/* The same for a stored heir, which has its first name by then. */
#define LEAVES_STACKS_TO_STORED_HEIR "(" LEAVES_STACKS_TO_HEIR " AND d.first_name IS h.first_name)"
