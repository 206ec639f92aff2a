/* Refuses addresses that match nothing, since tofu would only warn of them. */
#pragma once

#include "model/restriction.h"
#include "service/operations/deployment_plan.h"

/* Returns the stack's state_addresses. It is empty if there is no state. */
json_t *addresses_in_state(Call *call, const Stack *stack);
/* The values that must not show in what is said about the stack's state. */
GPtrArray *addresses_secrets(Call *call, const Stack *stack);
/* Whether `outer` covers any of those addresses. */
bool addresses_any_within(const json_t *addresses, const char *outer);

/* Checks the lists, either of which may be NULL, and gives them to the deployment's operation. */
bool addresses_propose(const Deployment *deployment, const json_t *target, const json_t *replace,
                       GError **error);
bool addresses_check_known_drift(Call *call, const StackSet *set, const Restriction *rule,
                                 GError **error);
