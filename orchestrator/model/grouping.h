/* Finds what failures or plans have in common, ignoring each instance's own account, region and
   generated ids. These functions are pure. */
#pragma once

#include "model/records.h"

/* Returns a key that is equal for similar failures. */
char *failure_group_of(const Task *task, const char *reason);

/* Returns a key that is equal for similar lists, or NULL for an empty one. It can hold values. */
char *changes_shape(const Task *task, const json_t *changes);
/* Whether the changes delete or replace anything. */
bool changes_are_destructive(const json_t *changes);
