/* Who may have a manifest planned. */
#pragma once

#include "service/manifests/manifest.h"

/* Planning runs the manifest's code with each account's keys. Refuses a caller who may not do that.
 */
bool review_check_may_plan(const Call *call, const ManifestRequest *request, GError **error);
