/* Works out the requests that make one set match a manifest. It changes nothing. */
#pragma once

#include "service/manifests/comparison.h"

/* The lists that a set's steps are appended to. */
typedef struct {
    json_t *withdrawals; /* these come first in the run */
    json_t *removals;    /* if instances must go, the steps up to there */
    json_t *others;
    json_t *loosenings; /* these come last in the run */
} StepLists;

/* `upstream_changes` says that a set which this one depends on is about to be deployed. */
bool manifest_steps_for_set(const Comparison *comparison, bool upstream_changes, StepLists lists,
                            GError **error);
