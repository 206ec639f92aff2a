/* What an operation targets: regions, OUs, account ids and how the last two combine. */
#pragma once

#include "support/json.h"

typedef enum {
    FILTER_NONE,
    FILTER_INTERSECTION,
    FILTER_DIFFERENCE,
    FILTER_UNION,
} Filter;
extern const char *const FILTER_NAMES[];

/* With no OUs, the accounts are simply those listed. */
typedef struct {
    GPtrArray *regions;
    GPtrArray *unit_ids;
    GHashTable *unit_index;
    GPtrArray *account_ids;
    GHashTable *account_index;
    Filter filter;
    GPtrArray *tags;          /* "KEY=VALUE" or "KEY": an account must have all of these */
    GPtrArray *excluded_tags; /* an account must have none of these */
} Targets;

/* These convert from and to RFS's deployment_targets, and drop repeats. `object` may be NULL. */
Targets *targets_from_json(const json_t *object);
void targets_set_units(Targets *targets, const json_t *ids);
json_t *targets_to_json(const Targets *targets);
void targets_free(Targets *targets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Targets, targets_free)

bool targets_list_account(const Targets *targets, const char *account_id);
/* Whether a targeted OU is in `chain`, the OU ids from the root down to some account. */
bool targets_span(const Targets *targets, const GPtrArray *chain);
/* Whether the OUs, ids and filter select the account. Always true if there are no OUs or ids. */
bool targets_select(const Targets *targets, const char *account_id, const GPtrArray *chain);

bool targets_use_tags(const Targets *targets);
/* Whether an account with these tags (may be NULL) passes the tag conditions. */
bool targets_allow_tags(const Targets *targets, const json_t *tags);
/* Whether the tags meet a condition, which is KEY or KEY=VALUE. */
bool tags_meet(const json_t *tags, const char *condition);
/* Whether the tags meet every one of a JSON list of conditions, which may be NULL. */
bool tags_meet_all(const json_t *tags, const json_t *conditions);

bool region_check_name(const char *region, GError **error);
