/* Conditions on a place, and the variable rules that rest on them. Pure.

   A condition is {"ou" (an id), "tags" (a list), "region"}, each optional. A revision's rules are
   [{"when": condition, "values"}]. Its dependencies are [{"set", "stack_domain_id", "region",
   "outputs": {VARIABLE: OUTPUT}}]; the place defaults to the instance's own. */
#pragma once

#include "model/records.h"

/* A copy with the OU as an id and the tags sorted, so that equal conditions are equal JSON. */
json_t *condition_resolve(const Org *org, const json_t *given, GError **error);
bool condition_holds(const json_t *condition, const Account *account, const char *region);
/* A bit for each wave whose condition holds. `account` is NULL if it has left. */
guint32 waves_mask(const json_t *waves, const Account *account, const char *region);
/* Whether any of a list of rules or waves goes by tags. */
bool conditions_use_tags(const json_t *conditional);
/* Such as "ou=/prod,tag:tier=gold". */
char *condition_text(const Org *org, const json_t *condition);

/* Those that hold, from general to specific: by the number of conditions; then OU before region
   before tag; then by the OU's depth; then in their own order. The items are borrowed. */
GPtrArray *rules_matching(const json_t *rules, const Account *account, const char *region);
/* What they give together, or NULL if nothing. */
json_t *rules_values(const json_t *rules, const Account *account, const char *region);

/* The dependency that gives this variable its value, or NULL. */
const json_t *dependency_for(const Revision *revision, const char *variable);
