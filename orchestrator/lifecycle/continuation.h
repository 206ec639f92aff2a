/* Chooses the change that an operation with waves works on. The operation either continues an
   existing change, or begins a new one that absorbs the changes that it alters. */
#pragma once

#include "lifecycle/run.h"

/* Sets `run->change`. Returns true if it continues an existing change, and false for a new one. */
bool change_take_up(Run *run);

/* Returns a Member's `content`: the hash of the inputs, or for a deletion the stack's uuid. */
char *change_content(const Run *run, const Task *task, const Instance *instance);
/* Whether the task is waiting for a job or was found unchanged. Returns false for NULL. */
bool task_is_live(const Task *task);
/* Records a change for an operation that ends before its first wave, so that the revision and
   overrides that it has written must still pass the waves. */
void change_record_unstarted(const Run *run);
