/* Hands an instance to a person, who runs tofu on it by hand, and takes its state back. */
#pragma once

#include "service/call.h"

typedef struct {
    InstanceRef instance;
    int duration_seconds;
    int revision;
    bool read_only;
    bool with_keys;
} CheckoutRequest;

typedef struct {
    const char *lock_id;
    const char *state; /* NULL only unlocks */
} CheckinRequest;

json_t *checkout_service_take(Call *call, const CheckoutRequest *request, GError **error);
json_t *checkout_service_return(Call *call, const CheckinRequest *request, GError **error);
