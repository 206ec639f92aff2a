/* Finds what failures have in common, and answers small questions about a plan's changes. */
#pragma once

#include "model/records.h"

/* Returns a key that is equal for similar failures. It ignores the instance's own account and
 * region, times and generated ids. */
char *failure_group_of(const Task *task, const char *reason);

/* Removes each CHANGES_DIGEST and CHANGES_ORIGINAL, in place. */
void changes_drop_digests(json_t *changes);
/* Whether the changes delete or replace anything. */
bool changes_are_destructive(const json_t *changes);
