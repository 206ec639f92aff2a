/* Reading operations, their tasks and their logs. */
#pragma once

#include "service/call.h"

typedef struct {
    OperationRef operation;
    ListOptions list;
    int wait_milliseconds; /* how long a request for progress may wait for news */
} TaskListRequest;

typedef struct {
    OperationRef operation;
    Place place; /* either field may be NULL */
} ChangesRequest;

/* Leaves out previews and drift checks, which RFS does not have. */
json_t *operation_service_list_rollouts(Call *call, const SetListRequest *request, GError **error);
json_t *operation_service_list(Call *call, const SetListRequest *request, GError **error);

json_t *operation_service_show(Call *call, const OperationRef *ref, GError **error);
/* The same for RFS's route, which takes only a whole id. */
json_t *operation_service_show_by_uuid(Call *call, const OperationRef *ref, GError **error);
/* The operation and the tasks that have finished since the marker. If there is no news, it waits.
 */
json_t *operation_service_show_progress(Call *call, const TaskListRequest *request, GError **error);
json_t *operation_service_list_tasks(Call *call, const TaskListRequest *request, GError **error);
json_t *operation_service_list_logs(Call *call, const TaskListRequest *request, GError **error);
json_t *operation_service_show_changes(Call *call, const ChangesRequest *request, GError **error);
json_t *operation_service_show_breakdown(Call *call, const OperationRef *ref, GError **error);
/* The set's tasks at one place, each with its operation. */
json_t *operation_service_list_history(Call *call, const SetListRequest *request, GError **error);
