/* Which change an operation with waves works on: one that it carries on, or a new one that takes
   over from those that it alters. */
#pragma once

#include "lifecycle/run.h"

/* Sets the run's change. Returns true if it carries one on, and false if it begins one. */
bool change_take_up(Run *run);

/* What the operation means for the instance, as a member's content. */
char *change_content(const Run *run, const Task *task, const Instance *instance);
/* Whether screening has left it a job, or found it unchanged. False for NULL. */
bool task_is_live(const Task *task);
/* For an operation that ends before its first wave. What it has written stays behind its waves. */
void change_keep_unbegun(const Run *run);
