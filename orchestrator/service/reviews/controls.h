/* Stopping and resuming the planning of a review. Both return {"review_id"}. */
#pragma once

#include "service/reviews/lookup.h"

json_t *review_service_stop(Call *call, const ReviewRef *ref, GError **error);
json_t *review_service_resume(Call *call, const ReviewRef *ref, GError **error);

/* Stops the unfinished previews of that review. If it is NULL, it stops those of any review that a
   crash has left behind. */
void review_stop_previews(Call *call, const char *review);
