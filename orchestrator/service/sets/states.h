/* Taking a stack's state out, and putting one in. */
#pragma once

#include "service/call.h"

typedef struct {
    InstanceRef instance;
    bool retained;        /* the state that was last retained there, even if there is an instance */
    gint64 state_version; /* 0 for the present one */
    ListOptions list;
} StateRequest;

typedef struct {
    InstanceRef instance;
    const char *state;
    const json_t *vars_patch; /* for the instance's overrides; may be NULL */
    bool force;
} StatePushRequest;

Instance *instance_service_find(Call *call, const StackSet *set, Place place, GError **error);

/* Returns {"state", "retained"}. */
json_t *state_service_pull(Call *call, const StateRequest *request, GError **error);
json_t *state_service_list_versions(Call *call, const StateRequest *request, GError **error);
/* Creates the instance, undeployed, if need be. Replacing a state that tracks resources by one that
   does not descend from it needs `force`. */
json_t *state_service_push(Call *call, const StatePushRequest *request, GError **error);

/* Refuses a set whose states tofu cannot read as they are stored. */
bool state_check_is_kept_here(const Call *call, const StackSet *set, GError **error);
/* Masks `given`, saves it as the instance's next state, and audits that. `present` may be NULL. */
bool state_service_store(Call *call, const StackSet *set, Instance *instance,
                         const TfState *present, TfState *given, GError **error);
