#include "service/reviews/lookup.h"

#include "service/access/sieve.h"
#include "store/operations.h"
#include "store/reviews.h"

static ReviewReader reader_of(const Call *call)
{
    return (ReviewReader){call->caller.owner_id, call_is_delegated(call)};
}

Review *review_find(Call *call, const char *id, GError **error)
{
    Sieve sieve = sieve_new(call, NULL, PAGE_ALL, sieve_shows_review);
    sieve_pour(&sieve, reviews_match(call->store, reader_of(call), id));
    g_autoptr(GPtrArray) found = sieve.kept;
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
    g_autoptr(Review) review = reviews_newest(call->store, reader_of(call), digest, manifest);
    return review && sieve_shows_review(call, NULL, review) ? g_steal_pointer(&review) : NULL;
}

GPtrArray *review_find_page(Call *call, Page page)
{
    Sieve sieve = sieve_new(call, NULL, page, sieve_shows_review);
    while (sieve_pour(&sieve, reviews_list(call->store, reader_of(call), sieve.page)))
        continue;
    return sieve.kept;
}
