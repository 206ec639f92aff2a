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
int instances_count(Store *store, Id set_id);
