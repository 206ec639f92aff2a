/* Tries all that a rollout will need, and deploys nothing. Both return {"ok", "checks"}. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set; /* only to check a set */
    const json_t *deployment_targets;
} DoctorRequest;

json_t *doctor_check_home(Call *call, const DoctorRequest *request, GError **error);
json_t *doctor_check_set(Call *call, const DoctorRequest *request, GError **error);
