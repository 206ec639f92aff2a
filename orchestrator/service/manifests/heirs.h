/* Sets that a manifest puts back, after it has dropped them under on_removal: retain. Such a set
   takes up the retained states: see store/set_names.h. */
#pragma once

#include "service/manifests/comparison.h"

/* Whether the manifest's set would take up any states, if it were created with that name. */
bool manifest_would_inherit(Call *call, const ManifestSet *wanted, const char *name);
