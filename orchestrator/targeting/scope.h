/* A set's scope: the targets that were asked for, as an ordered list of rules. Creating instances
   appends a rule that includes; deleting appends one that excludes. The last rule that selects an
   account and region decides. Stored as [{"include": bool, "targets": deployment_targets}]. */
#pragma once

#include "accounts/org.h"
#include "model/targets.h"

typedef struct Scope Scope;

Scope *scope_from_json(const json_t *rules);
json_t *scope_to_json(const Scope *scope);
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* These append a rule, and drop what it makes redundant, so that the list stays short. */
void scope_include(Scope *scope, const Targets *targets);
void scope_exclude(Scope *scope, const Targets *targets, const Org *org);
/* Includes, or else excludes, each of the deployment_targets in `list`. */
void scope_extend(Scope *scope, const json_t *list, bool include, const Org *org);

/* Whether the set is meant to have an instance for this account in `region`. */
bool scope_covers(const Scope *scope, const Account *account, const char *region);
/* Like scope_covers, but as if the account were under `chain` and had the tags that an including
   rule asks for. */
bool scope_covers_in_units(const Scope *scope, const Account *account, const GPtrArray *chain,
                           const char *region);
/* Whether the account is under an OU that an including rule names, or is named by one. */
bool scope_reaches(const Scope *scope, const Account *account);

/* Whether any rule selects by tags. */
bool scope_uses_tags(const Scope *scope);
/* Returns a scope that includes each of the deployment_targets in `list`. */
Scope *scope_of_targets(const json_t *list);
/* Return the regions or the OUs that the including rules name, in order of first mention. */
GPtrArray *scope_regions(const Scope *scope);
GPtrArray *scope_unit_ids(const Scope *scope);
