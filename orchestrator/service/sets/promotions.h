/* Promoting a revision by hand, and saying what holds promotion back. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    OptionalNumber revision; /* the latest, if it is not given */
} PromotionRequest;

/* Returns {"promoted_revision"}. */
json_t *promotion_service_promote(Call *call, const PromotionRequest *request, GError **error);
/* The API's promotion_hold; NULL if the latest revision is the promoted one. */
json_t *promotion_service_hold(Call *call, const StackSet *set);
/* Whether a request to promote the latest revision would be accepted now. */
bool set_can_promote(Call *call, const StackSet *set, GError **error);
