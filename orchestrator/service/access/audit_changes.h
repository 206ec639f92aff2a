/* What a request changes, for its audit entry. A service calls these before it commits. If the
   request fails, its entry lists no changes. */
#pragma once

#include "service/sets/draft.h"

/* Records the fields in which two objects differ. Takes both. They must hold no secrets, and NULL
   stands for something that does not exist. */
void audit_fields(Call *call, json_t *before, json_t *after);
/* Returns a set's or a stand-alone stack's settings and scope, for audit_fields. */
json_t *audit_settings_of(const StackSet *set);

/* Records how `draft` differs from the set's latest revision, if it does. */
void audit_revision(Call *call, const StackSet *set, const Draft *draft);
/* Records the scope that the set has once the operation is accepted. */
void audit_scope(Call *call, const StackSet *set, const Operation *operation);
/* Marks the recorded changes as ones that do not take effect until they are approved. */
void audit_mark_proposed(Call *call);

/* Collects the changes to instances' overrides, with one item for all instances that share one. */
typedef struct {
    const Template *old_template;
    const Template *new_template;
    json_t *groups;
} OverrideChanges;

/* `before` may be NULL. */
void override_changes_add(OverrideChanges *changes, Place place, const json_t *before,
                          const json_t *after);
/* Records the collected changes, and frees them. */
void audit_overrides(Call *call, OverrideChanges *changes);
