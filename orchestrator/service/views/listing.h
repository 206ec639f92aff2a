/* Lists: the page and filter that a request asks for, and the page that it gets. */
#pragma once

#include "model/page.h"
#include "service/call.h"

typedef struct {
    Page page; /* asks the store for one item more than the client gets, to learn if there is one */
    bool backward; /* the page ends before its marker, so it is read in the opposite order */
    bool forward_only;
    ListFilter filter;
    GPtrArray *texts; /* behind the filter */
} Listing;

/* `names` are those that RFS's filter parameter may use here; NULL-terminated, or NULL. */
bool listing_read(Listing *listing, const ListOptions *options, const char *const *names,
                  const char *const *statuses, GError **error);
/* For a list that the store reads in one order only. It has no previous_marker. */
bool listing_read_forward(Listing *listing, const ListOptions *options, GError **error);
void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* The page_info of `count` items, from the key `first` to the key `last` as the client sees them.
   `has_more` says whether the list goes on in the direction in which it was read. */
json_t *listing_page_info(const Listing *listing, size_t count, Id first, Id last, bool has_more);

typedef json_t *(*ItemView)(Call *call, const void *owner, const void *record);

/* {key: [...], "page_info"}. Takes `records`, each of which starts with its Id. `owner` is passed
 * on to `view`. */
json_t *listing_view(const Listing *listing, const char *key, GPtrArray *records, ItemView view,
                     Call *call, const void *owner);
/* The same for a list that is whole in memory. Its markers are positions. */
json_t *listing_slice(const Listing *listing, const char *key, const json_t *all);
