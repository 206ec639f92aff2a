/* A manifest, as its request gives it. Each origin says where a part was read, and may be NULL. */
#pragma once

#include "service/automation/schedules.h"
#include "service/sets/sets.h"
#include "support/list.h"

typedef struct {
    const char *name; /* NULL stands for the task's name */
    ScheduleSpec spec;
    const char *origin;
} ManifestSchedule;

typedef struct {
    SetDefinition definition; /* its JSON, in `settings`, goes into the steps' bodies */
    const json_t *targets;
    const GPtrArray *schedules; /* of ManifestSchedule */
    const json_t *overrides;    /* NULL leaves them as they are; see place_overrides.h */
    const json_t *freezes;      /* these two list requests to add one, and may be NULL */
    const json_t *exemptions;
    const char *renamed_from;
    const json_t *dropped_regions; /* those whose removal is no slip */
    const char *origin;
    const json_t *whole;   /* all that the request says of the set */
    const json_t *renames; /* of the whole manifest; see renames.h */
} ManifestSet;

typedef struct {
    const char *name;
    const GPtrArray *sets; /* of ManifestSet */
    const char *reviewed;  /* a review's id, or "auto" */
} ManifestRequest;

/* Returns the first set of that name, or NULL. */
static inline const ManifestSet *manifest_find(const ManifestRequest *manifest, const char *name)
{
    FOR_EACH (const ManifestSet, set, manifest->sets)
        if (g_str_equal(set->definition.name, name))
            return set;
    return NULL;
}

static inline const char *manifest_origin(const ManifestSet *set)
{
    return set->origin ? set->origin : "the manifest";
}

/* By the manifest's names. `set` may be NULL. */
static inline const json_t *manifest_dependencies(const ManifestSet *set)
{
    return set ? json_field(json_field(set->definition.settings, "wiring_patch"), "dependencies")
               : NULL;
}
