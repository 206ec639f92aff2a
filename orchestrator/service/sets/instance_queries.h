/* Reading a set's instances, their outputs and their drift. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    const char *address; /* REGION/ACCOUNT */
} InstanceAddress;

json_t *instance_service_list(Call *call, const SetListRequest *request, GError **error);
json_t *instance_service_list_outputs(Call *call, const SetListRequest *request, GError **error);
json_t *instance_service_show(Call *call, const InstanceAddress *request, GError **error);
json_t *instance_service_list_drift(Call *call, const SetListRequest *request, GError **error);
