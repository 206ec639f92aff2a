/* Records the progress of one operation's tasks, keeping each instance in step. */
#pragma once

#include "store/store.h"

typedef struct {
    Store *store;
    StackSet *set; /* its settings cannot change while an operation is unfinished */
    Operation *operation;
    int finished; /* tasks so far */
} Ledger;

/* NULL if the instance has been deleted. */
Instance *ledger_instance(const Ledger *ledger, const Task *task);

/* Finishes a task and leaves its instance alone. `cause` may be NULL. */
void ledger_finish(Ledger *ledger, Task *task, TaskStatus status, const char *cause,
                   const char *reason);
/* Gives the instance a status, with the task's reason as its message. */
void ledger_show(const Ledger *ledger, const Task *task, const Instance *instance,
                 InstanceStatus status);
/* Cancels a task that never ran. */
void ledger_cancel(Ledger *ledger, Task *task, const char *reason);

/* The same for failures that differ only by account, region or generated ids. */
char *failure_cause(const Task *task, const char *reason);
