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
    Id retained_stack_id; /* to take up again, or 0 */
    Id as_of;             /* the request that the operation retries, or 0 */
} InstanceSpec;

/* Creates the instance, waiting. `operation_id` (0 if there is none) is the last to have changed
 * it. */
void instances_add(Store *store, Id set_id, const InstanceSpec *spec, Id operation_id);
/* All but its overrides and its stack. */
void instances_save(Store *store, const Instance *instance);
/* For what happens to it outside any operation. Changes the record and its row. */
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
/* Only a place and the stack that was retained there when its account left the scope; or NULL. */
Instance *instances_find_left_behind(Store *store, Id set_id, Place place);
/* Oldest first. */
GPtrArray *instances_all(Store *store, Id set_id);
/* Newest first. */
GPtrArray *instances_list(Store *store, Id set_id, ListFilter filter, Page page);
int instances_count(Store *store, Id set_id);
