/* Instances. Each is read together with its stack. */
#pragma once

#include "store/store.h"

/* What a request says about an instance. Borrowed. */
typedef struct {
    Place place;
    const char *account_name;
    const char *units;
    const json_t *overrides;
    const json_t *override_texts;
    const char *placement;
    Id retained_stack_id; /* a retained stack to reuse, or 0 */
    Id as_of;             /* the request that the operation retries, or 0 */
} InstanceSpec;

/* Creates a waiting instance. `operation_id`, which may be 0, is recorded as its last change. */
void instances_add(Store *store, Id set_id, const InstanceSpec *spec, Id operation_id);
/* Saves everything but the instance's overrides and stack. */
void instances_save(Store *store, const Instance *instance);
/* Sets the status outside any operation, in both the record and its row. */
void instances_set_status(Store *store, Instance *instance, InstanceStatus status,
                          const char *message);
void instances_set_overrides(Store *store, Id instance_id, const json_t *overrides,
                             const json_t *texts);
/* Removes the instance. Its stack goes too, unless `retain`. */
void instances_remove(Store *store, Id set_id, const Instance *instance, bool retain);

Instance *instances_find(Store *store, Id set_id, Place place);
/* These two unseal nothing: they leave out the overrides, and the latest operation's uuid. The list
   is oldest first. */
Instance *instances_find_briefly(Store *store, Id set_id, Place place);
GPtrArray *instances_list_briefly(Store *store, Id set_id, Page page);
/* Returns the stack that was retained at `place` when its account left the scope, or NULL. The
   Instance holds only the place and the stack. */
Instance *instances_find_left_behind(Store *store, Id set_id, Place place);
/* Oldest first. */
GPtrArray *instances_all(Store *store, Id set_id);
/* Newest first. */
GPtrArray *instances_list(Store *store, Id set_id, ListFilter filter, Page page);
int instances_count_in_account(Store *store, Id set_id, const char *account_id);
int instances_count(Store *store, Id set_id);
/* Stops counting at `most`, and so costs no more than that. */
int instances_count_up_to(Store *store, Id set_id, int most);

/* Gives `take` each instance in those accounts, or in all if NULL, oldest first. It owns them. */
void instances_each(Store *store, Id set_id, const GPtrArray *account_ids,
                    void (*take)(void *instance, void *data), void *data);
/* The same instances, as a list. */
GPtrArray *instances_in_accounts(Store *store, Id set_id, const GPtrArray *account_ids);
/* Returns the regions with instances that are not in `known`, by their oldest instances. */
GPtrArray *instances_other_regions(Store *store, Id set_id, const GPtrArray *known);
/* Returns the accounts with an instance that records one of these OUs. */
GPtrArray *instances_accounts_recorded_under(Store *store, Id set_id, const GPtrArray *unit_ids);
/* Returns the first accounts with instances whose ids sort after `after`, in that order. */
GPtrArray *instances_accounts_after(Store *store, Id set_id, const char *after, int limit);

/* The instances that the operation is still to catch up, without their overrides. */
GPtrArray *instances_passed_over(Store *store, Id operation_id, Page page);
int instances_count_passed_over(Store *store, Id operation_id);
