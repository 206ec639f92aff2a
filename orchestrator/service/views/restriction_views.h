/* Restrictions as the API shows them. */
#pragma once

#include "model/restriction.h"
#include "service/call.h"

/* The key of its id, by RestrictionKind. */
extern const char *const RESTRICTION_ID_KEYS[];

/* Who, why and until when, for one that is in force. Returns NULL for NULL. */
json_t *view_restriction_briefly(const Restriction *restriction);
/* `set` is its own, or NULL. */
json_t *view_restriction(Call *call, const StackSet *set, const Restriction *restriction);
