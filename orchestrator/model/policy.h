/* What a caller may do. A grant is an object of lists, each of which may be absent:

     "roles", "allow"  it allows the actions of these roles, and those that match these patterns,
     "deny"            unless they match one of these;
     "sets"            if there are any, only in the sets whose names match;
     "ous"             if there are any, only in the accounts below these OUs.

   A pattern takes * for any run of characters. An action's matches in any letter case. */
#pragma once

#include "model/principal.h"

bool policy_pattern_matches(const char *pattern, const char *action);

bool grant_allows(const json_t *grant, const char *action);
bool grant_denies(const json_t *grant, const char *action);
/* Returns the patterns of its roles, and those that it allows. */
json_t *grant_patterns(const json_t *grant);
/* Whether `wide` allows each action that matches `pattern`, but for those that `narrow` denies. */
bool grant_covers(const json_t *wide, const json_t *narrow, const char *pattern);
bool grant_takes_set(const json_t *grant, const char *set_name);
bool grant_is_limited(const json_t *grant);
/* Whether it has only a grant's keys, each with a list of texts. A lost key would widen it. */
bool grant_is_sound(const json_t *grant);
/* Checks the roles and the patterns of sets. */
bool grant_check(const json_t *grant, GError **error);
/* Refuses a pattern that matches none of `actions`: a mistyped deny would deny nothing. */
bool grant_check_actions(const json_t *grant, const GPtrArray *actions, GError **error);

/* Whether any grant allows the action, wherever that may be. model/limits.h says where. */
bool policy_check(const Principal *principal, const char *action, GError **error);
