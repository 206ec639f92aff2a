/* The sets that a manifest renames. The renames are a run's first steps, so every other step has
   the new names. While the run is being planned, the store still has the old ones. */
#pragma once

#include "service/manifests/manifest.h"

/* Finds the renames that are still to be done, and gives each set the same map of them, from the
   old name to the new. Each set's `definition.changes` then name its dependencies as the store
   does. */
bool manifest_find_renames(Call *call, const ManifestRequest *manifest, GError **error);
void manifest_add_rename_steps(const ManifestRequest *manifest, json_t *steps);

/* The name under which the store has the set, if it has it at all. */
const char *manifest_stored_name(const ManifestSet *set);
/* Returns the manifest's set that the stored one of this name is to become, or NULL. */
const ManifestSet *manifest_find_stored(const ManifestRequest *manifest, const char *stored_name);
/* Whether the set belongs to the manifest, which no longer lists it. */
bool manifest_drops(const ManifestRequest *manifest, const StackSet *set);
/* Returns the value for Call.coming_sets. */
json_t *manifest_coming_sets(const ManifestRequest *manifest);
/* Returns a copy of `wiring`, which may be NULL, with its dependencies renamed by the map. */
json_t *manifest_rename_dependencies(const json_t *wiring, const json_t *renames);
