/* The sets and accounts in which a caller may take one action. Only the grants that allow the
   action count, so viewing everywhere and deploying in one OU never add up to deploying everywhere.

   An account is where the organization has it now. One that has left is in no OU. Each function
   takes NULL for a caller with no limits. Not thread-safe, since it keeps what it has worked out.
 */
#pragma once

#include "accounts/org.h"
#include "model/principal.h"

typedef struct Limits Limits;

/* Borrows all three. With no `action`, every grant counts. */
Limits *limits_new(const Principal *principal, const Org *org, const char *action);
void limits_free(Limits *limits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Limits, limits_free)

const char *limits_action(const Limits *limits);
/* False if a grant allows the action everywhere. */
bool limits_bind(const Limits *limits);
bool limits_take_set(const Limits *limits, const char *set_name);

/* In the next five, a NULL `set_name` stands for any set that the caller has. */

/* The ids of the OUs that the caller is kept to in that set, or NULL if it has all of it. */
const json_t *limits_units(const Limits *limits, const char *set_name);
/* The ids of the accounts below those, or NULL likewise. */
const json_t *limits_accounts(const Limits *limits, const char *set_name);
bool limits_take_account(const Limits *limits, const char *set_name, const char *account_id);
/* Whether it has all of the OU, which is given by id or path. */
bool limits_take_unit(const Limits *limits, const char *set_name, const char *unit);
/* Whether it has any of the OU. */
bool limits_touch_unit(const Limits *limits, const char *set_name, const char *unit);

/* Whether the caller is allowed another `action` wherever these limits reach, or else in just that
   set or account if they are not NULL. */
bool limits_allow_also(const Limits *limits, const char *action, const char *set_name,
                       const char *account_id);
/* Whether the caller may be allowed more, by any of its grants, in a set that is renamed so. */
bool limits_widen_by_rename(const Limits *limits, const char *old_name, const char *new_name);
/* Such as "the sets app-* in /dev", for a refusal. */
char *limits_describe(const Limits *limits);
/* The grant with its OUs as paths, where they still exist. */
json_t *grant_with_paths(const json_t *grant, const Org *org);
