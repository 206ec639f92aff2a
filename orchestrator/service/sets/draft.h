/* The revision that a request works with: the set's latest, or a new one made from it. */
#pragma once

#include "service/call.h"
#include "service/sets/preparation.h"
#include "template/template.h"

typedef struct {
    Revision *revision; /* its id is 0 until a new one is saved */
    Template *template;
    GPtrArray *dropped; /* names that the latest revision has a value for, and this has not */
} Draft;

/* A revision, as it is. */
Draft *draft_at(Call *call, const StackSet *set, int number, GError **error);
Draft *draft_latest(Call *call, const StackSet *set, GError **error);
/* Returns NULL if the set has no revision yet, or if the latest is damaged. */
Draft *draft_latest_if_sound(Call *call, const StackSet *set);
/* The latest revision (if the set has one) with `changes`, which may be NULL. It is a new revision
   only if that makes a difference. The template is proved to initialize. With NULL it keeps its
   engine, so only a deployment or a preview brings in the set's new one. */
Draft *draft_revise(Call *call, const StackSet *set, const RevisionChanges *changes,
                    GError **error);
/* What a preview planned with. Refused if the set has been revised to anything else since. */
Draft *draft_from_preview(Call *call, const StackSet *set, const Operation *preview,
                          GError **error);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

bool draft_is_given_template(const RevisionChanges *changes);
bool draft_is_new(const Draft *draft);
/* Stores a new revision, as proposed. Call it inside the write transaction. `provenance` may be
 * NULL. */
void draft_save(Call *call, const StackSet *set, Draft *draft, const json_t *provenance);

/* Has the executor check `values`. Missing ones are no error here. `patch` may be NULL; it lets
   the error say which file a value came from. */
bool draft_check_values(Call *call, const StackSet *set, const Draft *draft, const json_t *values,
                        const json_t *patch, GError **error);

/* The same for the set's own values, and for each rule on top of them, whether or not an instance
 * uses them now. */
bool draft_check_own_values(Call *call, const StackSet *set, const Draft *draft,
                            const json_t *patch, bool only_rules, GError **error);

/* Refuses a template that the set's settings, its executor or the home's credentials rule out. */
bool draft_check_runnable(const Call *call, const StackSet *set, const Draft *draft,
                          GError **error);

/* Refuses if a required variable gets a value from nowhere. */
bool draft_check_complete(const Draft *draft, const json_t *values, GError **error);
