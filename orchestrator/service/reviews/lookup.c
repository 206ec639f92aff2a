#include "service/reviews/lookup.h"

#include "store/operations.h"
#include "store/reviews.h"

static ReviewReader reader_of(const Call *call)
{
    return (ReviewReader){call->caller.owner_id, call_is_delegated(call)};
}

Review *review_find(Call *call, const char *id, GError **error)
{
    g_autoptr(GPtrArray) found = reviews_match(call->store, reader_of(call), id);
    if (found->len == 1)
        return g_ptr_array_steal_index(found, 0);
    return fail_null(error, found->len ? ERR_INVALID : ERR_NOT_FOUND,
                     "%s review has an id starting '%s'; 'stackfan review list' shows them",
                     found->len ? "more than one" : "no", id);
}

Review *review_find_planned(Call *call, const char *id, GError **error)
{
    g_autoptr(Review) review = review_find(call, id, error);
    g_autoptr(GPtrArray) unfinished =
        review ? operations_planning_reviews(call->store, review->uuid) : NULL;
    if (review && unfinished->len > 0)
        return fail_null(error, ERR_CONFLICT,
                         "review %.8s has not finished planning, so nobody has seen its changes; "
                         "wait for it, or make another with 'stackfan apply --preview'",
                         review->uuid);
    return g_steal_pointer(&review);
}

Review *review_find_newest(Call *call, const char *digest, const char *manifest)
{
    return reviews_newest(call->store, reader_of(call), digest, manifest);
}

GPtrArray *review_find_page(Call *call, Page page)
{
    return reviews_list(call->store, reader_of(call), page);
}
