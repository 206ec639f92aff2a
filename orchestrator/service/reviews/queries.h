/* Shows and lists reviews. */
#pragma once

#include "service/reviews/lookup.h"

json_t *review_service_show(Call *call, const ReviewRef *ref, GError **error);
json_t *review_service_list(Call *call, const ListOptions *options, GError **error);

/* The rollouts that use the review's plans: [{"stack_set_name", "stack_set_operation_id",
 * "status"}].
 */
json_t *view_review_rollouts(Call *call, const Review *review, bool only_unfinished);
