/* The form of a JobResult's plan. It holds secrets. */
#pragma once

#include "support/json.h"

typedef struct {
    GBytes *file;  /* tofu's own */
    GBytes *files; /* what planning wrote, as in tree_changes.h; may be NULL */
    char *engine;  /* the saved_plan_engine that made it; NULL in an earlier release's plan */
    bool reshapes; /* it moves, forgets or imports a resource, which its apply does not report */
} SavedPlan;

void saved_plan_clear(SavedPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SavedPlan, saved_plan_clear)

/* Identifies an engine by its name, which may be NULL, and its version. */
char *saved_plan_engine(const char *name, const char *version);
/* Whether entries of changes.h move, forget or import a resource. */
bool saved_plan_reshapes(const json_t *changes);

GBytes *saved_plan_pack(const SavedPlan *plan);
bool saved_plan_unpack(GBytes *packed, SavedPlan *plan, GError **error);

/* These let a plan's files be stored apart. Both take any executor's plan, or NULL, and return a
   new reference. *files is NULL if there are none, and then `files` may be too. */
GBytes *saved_plan_without_files(GBytes *packed, GBytes **files);
GBytes *saved_plan_with_files(GBytes *packed, GBytes *files);
