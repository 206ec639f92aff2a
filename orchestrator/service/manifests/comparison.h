/* One set, as it is and as a manifest says that it should be. Nothing here changes anything. */
#pragma once

#include "service/manifests/manifest.h"
#include "service/operations/resolved_targets.h"

typedef struct {
    Call *call;
    const ManifestSet *wanted;
    json_t *steps;
    StackSet *present; /* NULL if there is none yet */
    /* The settings that hold during the run, with the present set's identity and the wanted name.
       They are the wanted ones, except that no guard is weakened. */
    StackSet *set;
    json_t *last_policy; /* the wanted policy, which holds after the run */
    Scope *scope;        /* the wanted one */
    Draft *draft;        /* it names its dependencies as the store does; see renames.h */
    json_t *overrides;   /* the wanted ones, as in place_overrides.h; NULL leaves them alone */
    ResolvedTargets *resolved;
} Comparison;

/* Fills in the rest of a comparison that has `call` and `wanted`. */
bool comparison_make(Comparison *comparison, GError **error);
void comparison_clear(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)
