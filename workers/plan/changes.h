/* What a plan would change, in the one form that JobResult.changes has on every executor. */
#pragma once

#include "support/change_marks.h"
#include "workers/job.h"

/* An entry lists further secrets to mask in its values under this key. changes_tidy removes it. */
#define CHANGES_OWN_SECRETS "secrets"

/* Appends an entry to the array, and returns it, borrowed. */
json_t *changes_add(json_t *changes, const char *address, const char *type, const char *action);
/* Takes ownership of `before` and `after`, which may be NULL. Returns the attribute, borrowed. */
json_t *changes_add_attribute(json_t *entry, const char *name, json_t *before, json_t *after);
/* Masks the attribute's "before" or "after" as a whole, if it has one. */
void changes_mask_side(json_t *attribute, const char *side);

/* Whether a text is too long and too unlike a word to stand in a plan by chance. */
bool changes_is_distinctive(const char *text);

/* Sorts objects by the text at `key`, and then by their content. Outputs go last. */
void changes_sort(json_t *objects, const char *key);

/* Masks, truncates and sorts the entries, in place. Whatever loses anything gets a
 * CHANGES_ORIGINAL.
 */
void changes_tidy(json_t *changes, const GPtrArray *secrets);

/* Builds the result of a successful preview or drift check, without its plan. An entry of `drifted`
   counts only if `planned` acts on that resource. The entries go through changes_tidy, which drops
   none, since approval depends on their actions. */
JobResult *changes_result(const char *attempt_id, JobMode mode, json_t *planned, json_t *drifted,
                          const GPtrArray *secrets);
