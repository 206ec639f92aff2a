/* Tofu's saved plans, and what `tofu show -json` prints of them. Both hold secrets. */
#pragma once

#include "workers/job.h"

/* Returns the changes_result of the plan that `tofu show` printed. Lines before and after the JSON
   document are ignored, and no error quotes `text`. */
JobResult *tofu_plan_read(const char *text, const char *attempt_id, JobMode mode,
                          const GPtrArray *secrets, GError **error);

/* These return only the JSON document in `text`, as text or decoded; NULL if there is none. */
char *tofu_plan_document(const char *text);
json_t *tofu_plan_parse(const char *text);
/* Adds what differs in one resource's "change" to an entry of changes.h. */
void tofu_plan_list_attributes(json_t *entry, const json_t *change);

/* Builds a JobResult's plan: one byte that says whether `changes` move, forget or import a
   resource, and then tofu's file. Tofu does not report such changes when it applies the file. */
GBytes *tofu_plan_pack(GBytes *file, const json_t *changes);
bool tofu_plan_reshapes(GBytes *plan);
/* Writes tofu's plan file to `path`, without the leading byte. */
bool tofu_plan_unpack(GBytes *plan, const char *path, GError **error);
