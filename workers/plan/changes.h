/* What a plan would change, in the one form that JobResult.changes has on every executor. */
#pragma once

#include "workers/job.h"

#define CHANGES_UNKNOWN "(known after apply)"
/* The key of further texts to mask in one entry's values. changes_result removes it. */
#define CHANGES_OWN_SECRETS "secrets"

/* Appends an entry to the array, and returns it, borrowed. */
json_t *changes_add(json_t *changes, const char *address, const char *type, const char *action);
/* Takes the values. Either may be NULL. Returns the attribute, borrowed. */
json_t *changes_add_attribute(json_t *entry, const char *name, json_t *before, json_t *after);

/* Sorts objects by the text at `key`, and then by their content. */
void changes_sort(json_t *objects, const char *key);

/* Masks, cuts and sorts the entries, in place. */
void changes_tidy(json_t *changes, const GPtrArray *secrets);

/* The result of a preview or drift check that succeeded, less its plan. Of `drifted`, only what
   `planned` acts on counts. The entries are tidied. None is dropped,
   since approval goes by their actions. */
JobResult *changes_result(const char *attempt_id, JobMode mode, json_t *planned, json_t *drifted,
                          const GPtrArray *secrets);
