/* What the services for operations share: finding one, the checks on it, and commands to the
 * engine. */
#pragma once

#include "lifecycle/lifecycle.h"
#include "model/page.h"
#include "service/call.h"

/* Whether it is unfinished and no engine is driving it. */
bool operation_is_interrupted(Call *call, const Operation *operation);
/* Refuses a request because `operation` is unfinished, and says what to do about it. */
bool operation_fail_in_the_way(Call *call, const StackSet *set, const Operation *operation,
                               ErrorKind kind, GError **error);

/* Refuses in that way if the set has an unfinished rollout. */
bool operation_check_idle(Call *call, const StackSet *set, ErrorKind kind, GError **error);

/* By an id, the start of one, "latest", or "active" for the
 * newest unfinished one and else the latest. */
Operation *operation_service_find(Call *call, const StackSet *set, const char *id, GError **error);

/* A page of the set's operations that the caller may see. */
GPtrArray *operation_service_page(Call *call, const StackSet *set, ListFilter filter, Page page);
/* Retrying or resuming a deletion needs the permission to delete. */
bool operation_check_may_continue(const Call *call, const Operation *operation, GError **error);

/* Checks that its jobs can run here, and that the caller may reach the accounts that are left. */
bool operation_check_reach(Call *call, const StackSet *set, const Operation *operation,
                           GError **error);

/* Gives the engine the caller's command for the operation. Returns its operation_answer. */
json_t *operation_send(Call *call, const Operation *operation, LifecycleEvent event,
                       GError **error);
/* The same for an approval or a resumption, which may break freezes. */
json_t *operation_release(Call *call, const StackSet *set, const Operation *operation,
                          LifecycleEvent event, GError **error);
/* The same with a receipt of the caller's, which is written if the lifecycle takes the event. */
bool operation_command(Call *call, const Operation *operation, LifecycleEvent event,
                       const Receipt *receipt, GError **error);
json_t *operation_answer(const Operation *operation);

/* A JobLog for each of the task's jobs, the running one included. */
GPtrArray *operation_service_logs(Call *call, const StackSet *set, const Task *task);
