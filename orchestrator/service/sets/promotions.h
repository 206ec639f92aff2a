/* Promoting a revision by hand, and saying what holds promotion back. */
#pragma once

#include "service/call.h"

/* Returns {"promoted_revision"}. */
json_t *promotion_service_promote(Call *call, const json_t *args, GError **error);
/* The API's promotion_hold; NULL if the latest revision is the promoted one. */
json_t *promotion_service_hold(Call *call, const StackSet *set);
