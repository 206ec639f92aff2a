/* All that tofu needs to plan one instance outside Stackfan. */
#pragma once

#include "service/repair/checkouts.h"

/* Returns the schema's Checkout, without its lock and state. Waits for the cloud if the request
   wants keys. */
json_t *working_copy_make(Call *call, const StackSet *set, const Instance *instance,
                          const CheckoutRequest *request, GError **error);
