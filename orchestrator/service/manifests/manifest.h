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
    const char *origin;
    const json_t *whole; /* all that the request says of the set */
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

/* `set` may be NULL. */
static inline const json_t *manifest_dependencies(const ManifestSet *set)
{
    return set ? json_field(set->definition.changes.wiring_patch, "dependencies") : NULL;
}
