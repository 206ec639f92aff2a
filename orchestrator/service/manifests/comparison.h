/* Works out the requests that make one set match a manifest. It changes nothing. */
#pragma once

#include "service/manifests/manifest.h"

/* `upstream_changes` says that a set which this one depends on is about to be deployed. If
   instances must go, the steps up to there are appended to `removals` instead of `steps`. */
bool manifest_steps_for_set(Call *call, const ManifestSet *wanted, bool upstream_changes,
                            json_t *removals, json_t *steps, GError **error);
