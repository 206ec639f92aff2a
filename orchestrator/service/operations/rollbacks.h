/* Taking a set and its instances back. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    RolloutOptions rollout;
    int revision; /* 0 to go back to before the last change */
    bool force;
} RollbackRequest;

/*  Returns
   {"stack_set_operation_id"}. */
json_t *rollback_service_start(Call *call, const RollbackRequest *request, GError **error);
