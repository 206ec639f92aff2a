#pragma once

#include "store/store.h"

/* Fills in the set's id. */
void sets_insert(Store *store, StackSet *set);
/* Saves the fields that an update may change. */
void sets_update(Store *store, const StackSet *set);
void sets_save_scope(Store *store, Id set_id, const json_t *scope);
/* Also removes the set's operations and revisions. The set must have no instances. */
void sets_delete(Store *store, Id set_id);

StackSet *sets_get(Store *store, Id set_id);
StackSet *sets_find(Store *store, const char *owner_id, const char *name);
/* Newest first. */
GPtrArray *sets_list(Store *store, const char *owner_id, bool service_managed_only,
                     ListFilter filter, Page page);
GPtrArray *sets_with_unfinished_operations(Store *store);

/* Saves the numbers of the set's latest and promoted revisions. */
void sets_save_revisions(Store *store, const StackSet *set);
/* Marks every set if `set_id` is 0. */
void sets_mark_restored(Store *store, Id set_id, bool restored);
char *sets_scope_text(Store *store, Id set_id);
GPtrArray *sets_with_auto_deploy(Store *store);
/* Returns every owner's sets. */
GPtrArray *sets_all(Store *store);
/* The regions in which any account has a stand-alone stack. */
GPtrArray *sets_regions_of_stacks(Store *store);

/* Unlike sets_find and sets_list, these two include the sets of stand-alone stacks. The first finds
   the set that has the named stack at `place`. The second lists all with a stack there, newest
   first. */
StackSet *sets_find_for_stack(Store *store, Place place, const char *stack_name);
GPtrArray *sets_list_at(Store *store, Place place, Page page);
/* Counts only stand-alone stacks. */
int sets_count_stacks(Store *store, Place place);
/* Makes a new set one that only holds the review's plans. It takes no name and is in no list, and
   only sets_get and sets_with_unfinished_operations find it. */
void sets_keep_for_review(Store *store, Id set_id, const char *review);
/* Those with auto-deploy, or with instances to catch up. */
GPtrArray *sets_for_automation(Store *store);
