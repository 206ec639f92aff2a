/* A manifest's run keeps each guard that the manifest weakens. A last step then weakens it, with
   the approval that the present guards ask for. */
#pragma once

#include "service/manifests/comparison.h"

/* Moves the set's policy to `last_policy`, and gives the set the one for the run. */
void manifest_withhold_loosening(Comparison *comparison);
/* Puts the guards that stay for now into the body of a request that gives all settings. */
void manifest_put_withheld_guards(const Comparison *comparison, json_t *body);
/* Appends the step that weakens the guards to `last`. If the present waves cannot be used at all, a
   step that replaces them goes into the comparison's own steps. */
bool manifest_add_guard_steps(const Comparison *comparison, json_t *last, GError **error);
/* Appends a step that withdraws the set's weakening, if one still waits for approval and does not
   ask for `kept_policy`, which may be NULL. The step comes before any rename. `name` is the set's
   name after the run. */
void manifest_withdraw_loosening(Call *call, const StackSet *set, const char *name,
                                 const json_t *kept_policy, json_t *steps);
