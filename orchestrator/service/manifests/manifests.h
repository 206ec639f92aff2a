/* Compares a manifest with the sets. The caller sends the steps itself, through the usual routes,
   so each has its own permissions, approval and audit entry. */
#pragma once

#include "service/call.h"

/* Checks the whole manifest, and changes nothing. Returns {"steps"}; see manifest_steps.h. */
json_t *manifest_service_plan(Call *call, const json_t *args, GError **error);
