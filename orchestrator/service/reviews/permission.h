/* Who may have a manifest planned. Planning runs the manifest's code with each account's keys. So a
   guest, which is a caller who may not deploy, may plan only if those keys can do no more than
   read. */
#pragma once

#include "service/manifests/manifest.h"

/* Fails if a guest's template could get at more than the plan agency's keys. */
bool review_check_guests(const Home *home, GError **error);

/* Marks the call as one that makes a review, or refuses it. Call it before anything of the
   manifest's runs. */
bool review_admit(Call *call, GError **error);
/* Checks what the plans themselves need. `by_set` maps each set's name to its steps. */
bool review_check_may_plan(Call *call, const ManifestRequest *request, const json_t *by_set,
                           GError **error);
