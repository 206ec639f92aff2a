/* Stack sets. */
#pragma once

#include "store/store.h"

/* Fills in the set's id. */
void sets_insert(Store *store, StackSet *set);
/* Saves the fields that an update may change. */
void sets_update(Store *store, const StackSet *set);
void sets_save_scope(Store *store, Id set_id, const json_t *scope);
/* Removes its operations and revisions. The set must have no instances. */
void sets_delete(Store *store, Id set_id);

StackSet *sets_get(Store *store, Id set_id);
StackSet *sets_find(Store *store, const char *owner_id, const char *name);
/* Newest first. */
GPtrArray *sets_list(Store *store, const char *owner_id, bool service_managed_only,
                     ListFilter filter, Page page);
GPtrArray *sets_with_unfinished_operations(Store *store);

/* The numbers of its latest and promoted ones. */
void sets_save_revisions(Store *store, const StackSet *set);
/* Of every set, for 0. */
void sets_mark_restored(Store *store, Id set_id, bool restored);
char *sets_scope_text(Store *store, Id set_id);
GPtrArray *sets_with_auto_deploy(Store *store);

/* sets_find and sets_list pass over the sets that carry stand-alone stacks. These take both kinds:
   the set that has a stack of this name at the place, and all that have one there, newest first. */
StackSet *sets_find_for_stack(Store *store, Place place, const char *stack_name);
GPtrArray *sets_list_at(Store *store, Place place, Page page);
/* The stand-alone ones. */
int sets_count_stacks(Store *store, Place place);
