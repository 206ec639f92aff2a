#include "accounts/huawei/client.h"

#include "support/bounds.h"

#define PAGE_SIZE "200"

typedef struct {
    Huawei *huawei;
    HuaweiCall call;
    const char *key;
    bool (*gave_up)(void *data);
    bool (*is_past_end)(const json_t *item, size_t index, void *data);
    HuaweiDone done;
    void *data;
    json_t *items;
    json_t *markers; /* a set of the page markers seen so far */
} Listing;

static bool listing_gave_up(void *data)
{
    const Listing *listing = data;
    return listing->gave_up && listing->gave_up(listing->data);
}

/* Returns the next page's marker: "" at the end, and NULL if the page cannot be trusted. */
static const char *add_page(Listing *listing, const json_t *page, GError **error)
{
    const json_t *items = json_field(page, listing->key);
    const json_t *info = json_field(page, "page_info");
    const json_t *count = json_field(info, "current_count");
    const char *marker = json_text_or(info, "next_marker", "");
    /* A blank page is an error, since an account that seemed to have no tags could leave a set's
       scope. RFS is exempt because it omits empty lists. */
    bool says_nothing = !items && !count && listing->call.request.service != HUAWEI_RFS;
    if (says_nothing || (json_field(info, "next_marker") && !json_text(info, "next_marker")) ||
        (items && !json_is_array(items)) ||
        (count && json_integer_value(count) != (json_int_t)json_array_size(items)))
        return fail_null(error, ERR_UNAVAILABLE, "a page of %s does not hold what it says",
                         listing->key);
    if (json_object_get(listing->markers, marker) ||
        json_object_size(listing->markers) == MAX_CLOUD_PAGES)
        return fail_null(error, ERR_UNAVAILABLE, "the pages of %s repeat, or pass the limit of %d",
                         listing->key, MAX_CLOUD_PAGES);
    json_object_set_new(listing->markers, marker, json_true());
    JSON_EACH (item, items) {
        if (listing->is_past_end &&
            listing->is_past_end(item, json_array_size(listing->items), listing->data))
            return "";
        json_array_append(listing->items, item);
    }
    return marker;
}

static void take_page(const HuaweiReply *reply, void *data)
{
    Listing *listing = data;
    g_autoptr(GError) error = NULL;
    const char *marker = reply->error ? NULL : add_page(listing, reply->body, &error);
    if (marker && *marker) {
        json_put_text(listing->call.request.query, "marker", marker);
        HuaweiCall next = listing->call;
        next.credentials = reply->credentials;
        huawei_call(listing->huawei, &next, take_page, listing);
        return;
    }
    HuaweiReply whole = *reply;
    whole.body = marker ? listing->items : NULL;
    whole.error = error ? error : reply->error;
    listing->done(&whole, listing->data);
    huawei_call_clear(&listing->call);
    json_decref(listing->items);
    json_decref(listing->markers);
    g_free(listing);
}

void huawei_list(Huawei *huawei, const HuaweiCall *call, const char *key,
                 bool (*is_past_end)(const json_t *item, size_t index, void *data), HuaweiDone done,
                 void *data)
{
    Listing *listing = g_new(Listing, 1);
    *listing =
        (Listing){huawei, huawei_call_copy(call), key,          call->gave_up, is_past_end, done,
                  data,   json_array(),           json_object()};
    listing->call.gave_up = listing_gave_up;
    json_put_text(listing->call.request.query, "limit", PAGE_SIZE);
    huawei_call(huawei, &listing->call, take_page, listing);
}
