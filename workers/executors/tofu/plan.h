/* Tofu's saved plans, and what `tofu show -json` prints of them. Both hold secrets. */
#pragma once

#include "workers/job.h"

/* As changes_result. Lines before and after the document are passed over, and no error quotes any
 * of it. */
JobResult *tofu_plan_read(const char *text, const char *attempt_id, JobMode mode,
                          const GPtrArray *secrets, GError **error);

/* Just the document, as text or decoded; NULL if there is none. */
char *tofu_plan_document(const char *text);
json_t *tofu_plan_parse(const char *text);
/* Adds what differs in one resource's "change" to an entry of changes.h. */
void tofu_plan_list_attributes(json_t *entry, const json_t *change);

/* A JobResult's plan: tofu's file, after a byte that says whether `changes` move, forget or import
   a resource. Tofu does not say so again when it applies the file. */
GBytes *tofu_plan_pack(GBytes *file, const json_t *changes);
bool tofu_plan_reshapes(GBytes *plan);
/* Writes out tofu's file. */
bool tofu_plan_unpack(GBytes *plan, const char *path, GError **error);
