#include "service/views/listing.h"

#include "support/list.h"
#include "support/text.h"

#include <string.h>

enum {
    DEFAULT_PAGE_SIZE = 1000
};

typedef struct {
    const char **slot;
    const char *const *choices; /* NULL if any id will do */
} FilterField;

static FilterField field_named(ListFilter *filter, const char *name, const char *const *statuses)
{
    if (g_str_equal(name, "status"))
        return (FilterField){&filter->status, statuses};
    if (g_str_equal(name, "action") || g_str_equal(name, "permission_model"))
        return (FilterField){&filter->kind,
                             g_str_equal(name, "action") ? ACTION_NAMES : PERMISSION_MODEL_NAMES};
    if (g_str_equal(name, "event_type"))
        return (FilterField){&filter->kind, statuses};
    if (g_str_has_prefix(name, "resource_"))
        return (FilterField){g_str_equal(name, "resource_type") ? &filter->resource_type
                                                                : &filter->resource_name,
                             NULL};
    return (FilterField){g_str_equal(name, "region") ? &filter->region : &filter->account_id, NULL};
}

/* One name, with one or more values: name==a|name==b. */
static bool read_group(Listing *listing, const char *group, const char *const *names,
                       const char *const *statuses, GError **error)
{
    g_auto(GStrv) terms = g_strsplit(group, "|", -1);
    g_autoptr(GPtrArray) values = strings_new();
    const char **slot = NULL;
    for (char **term = terms; *term; term++) {
        g_auto(GStrv) halves = g_strsplit(*term, "==", 2);
        if (!halves[0] || !halves[1])
            return fail(error, ERR_FILTER_OPERATOR, "filter: '%s' is not NAME==VALUE", *term);
        g_autofree char *known = g_strjoinv(", ", (char **)names);
        if (!g_strv_contains(names, halves[0]))
            return fail(error, ERR_FILTER_NAME, "filter: unknown name '%s'; the names are %s",
                        halves[0], known);
        FilterField field = field_named(&listing->filter, halves[0], statuses);
        if (*field.slot || (slot && slot != field.slot))
            return fail(error, ERR_FILTER_NAME,
                        "filter: each group between commas takes one name, and '%s' only one group",
                        halves[0]);
        if (field.choices ? !g_strv_contains(field.choices, halves[1])
                          : !org_check_id(halves[1], "", NULL))
            return fail(error, ERR_FILTER_VALUE, "filter: '%s' is not a value of %s", halves[1],
                        halves[0]);
        slot = field.slot;
        strings_add(values, halves[1]);
    }
    if (!slot)
        return fail(error, ERR_FILTER_OPERATOR, "filter: a group between commas is empty");
    g_ptr_array_add(listing->texts, strings_join(values, "|"));
    *slot = listing->texts->pdata[listing->texts->len - 1];
    return true;
}

bool listing_read(Listing *listing, const ListOptions *options, const char *const *names,
                  const char *const *statuses, GError **error)
{
    const json_t *directions = options->sort_directions;
    int limit = options->limit;
    const char *marker = text_or(options->marker, "0");
    bool backward = *marker == '-';
    bool ascends = g_strcmp0(json_string_value(json_array_get(directions, 0)), "asc") == 0;
    *listing = (Listing){
        .page = {g_ascii_strtoll(marker + backward, NULL, 10),
                 (limit ? limit : DEFAULT_PAGE_SIZE) + 1, ascends != backward},
        .backward = backward,
        .filter = {.status = options->status,
                   .account_id = options->place.account_id,
                   .region = options->place.region},
        .texts = strings_new(),
    };
    if (json_array_size(directions) != json_array_size(options->sort_keys))
        return fail(error, ERR_INVALID, "sort_key and sort_dir must occur equally often");
    /* RFS ignores a filter that holds a semicolon. */
    const char *filter = text_or(options->filter, "");
    g_auto(GStrv) groups = g_strsplit(names && !strchr(filter, ';') ? filter : "", ",", -1);
    for (char **group = groups; *group; group++)
        if (!read_group(listing, *group, names, statuses, error))
            return false;
    return true;
}

bool listing_read_forward(Listing *listing, const ListOptions *options, GError **error)
{
    if (!listing_read(listing, options, NULL, NULL, error))
        return false;
    listing->forward_only = true;
    return !listing->backward ||
           fail(error, ERR_INVALID, "this list is paged forward only; give a next_marker");
}

void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->texts, g_ptr_array_unref);
}

json_t *listing_page_info(const Listing *listing, size_t count, Id first, Id last, bool has_more)
{
    bool has_next = count > 0 && (listing->backward || has_more);
    bool has_previous = count > 0 && !listing->forward_only &&
                        (listing->backward ? has_more : listing->page.after != 0);
    return json_pack("{so* so* sI}", "next_marker",
                     has_next ? json_sprintf("%" G_GINT64_FORMAT, last) : NULL, "previous_marker",
                     has_previous ? json_sprintf("-%" G_GINT64_FORMAT, first) : NULL,
                     "current_count", (json_int_t)count);
}

json_t *listing_view(const Listing *listing, const char *key, GPtrArray *records, ItemView view,
                     Call *call, const void *owner)
{
    g_autoptr(GPtrArray) owned = records;
    bool has_more = (int)owned->len == listing->page.limit;
    guint count = owned->len - has_more;
    json_t *items = json_array();
    Id first = 0;
    Id last = 0;
    for (guint i = 0; i < count; i++) {
        const void *record = owned->pdata[listing->backward ? count - 1 - i : i];
        last = *(const Id *)record;
        first = i == 0 ? last : first;
        json_array_append_new(items, view(call, owner, record));
    }
    return json_pack("{so so}", key, items, "page_info",
                     listing_page_info(listing, count, first, last, has_more));
}

json_t *listing_slice(const Listing *listing, const char *key, const json_t *all)
{
    size_t size = (size_t)listing->page.limit - 1;
    size_t marker = MIN((size_t)listing->page.after, json_array_size(all));
    size_t start = listing->backward ? marker - MIN(marker, size) : marker;
    size_t end = listing->backward ? marker : MIN(start + size, json_array_size(all));
    json_t *items = json_array();
    for (size_t i = start; i < end; i++)
        json_array_append(items, json_array_get(all, i));
    bool has_more = listing->backward ? start > 0 : end < json_array_size(all);
    return json_pack("{so so}", key, items, "page_info",
                     listing_page_info(listing, end - start, (Id)start, (Id)end, has_more));
}
