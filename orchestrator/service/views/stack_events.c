#include "service/views/stack_events.h"

#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/operations.h"
#include "store/tasks.h"
#include "support/list.h"
#include "support/text.h"

/* A marker is an operation's id times this, plus a position among its events. */
enum {
    POSITIONS = 1 << 20
};

static const char *const EVENT_TYPES[] = {"LOG",
                                          "ERROR",
                                          "DRIFT",
                                          "SUMMARY",
                                          "CREATION_IN_PROGRESS",
                                          "CREATION_FAILED",
                                          "CREATION_COMPLETE",
                                          "DELETION_IN_PROGRESS",
                                          "DELETION_FAILED",
                                          "DELETION_COMPLETE",
                                          "UPDATE_IN_PROGRESS",
                                          "UPDATE_FAILED",
                                          "UPDATE_COMPLETE",
                                          NULL};

static json_t *own_event(const char *type, const char *message, gint64 time)
{
    json_t *event = json_pack("{ss}", "event_type", type);
    json_put_text(event, "event_message", message);
    view_put_time(event, "time", time);
    return event;
}

/* Oldest first. A failure always has its error, even if no job ran. */
static json_t *events_of(Store *store, const Task *task)
{
    json_t *events = tasks_events(store, task->id);
    bool has_error = false;
    JSON_EACH (event, events)
        has_error |= g_strcmp0(json_text(event, "event_type"), "ERROR") == 0;
    if (task->start_time)
        json_array_insert_new(events, 0, own_event("LOG", "Started.", task->start_time));
    if (task_is_finished(task->status) && task->status != TASK_COMPLETE && !has_error)
        json_array_append_new(events, own_event("ERROR", task->reason, task->end_time));
    return events;
}

static bool matches(const char *choices, const char *value)
{
    g_auto(GStrv) each = choices ? g_strsplit(choices, "|", -1) : NULL;
    return !choices || (value && g_strv_contains((const char *const *)each, value));
}

/* The names of the fields to show, as keys; empty for all. */
static json_t *read_fields(const char *text, GError **error)
{
    static const char *const names[] = {"elapsed_seconds",   "event_message", "resource_id_key",
                                        "resource_id_value", "resource_key",  "resource_type",
                                        "resource_name",     "timestamp",     NULL};
    g_autoptr(json_t) fields = json_object();
    g_auto(GStrv) given = g_strsplit(text, ",", -1);
    for (char **name = given; *name; name++) {
        const char *key = g_str_equal(*name, "timestamp") ? "time" : *name;
        g_autofree char *known = g_strjoinv(", ", (char **)names);
        if (!g_strv_contains(names, *name) && !g_str_equal(*name, "event_type"))
            return fail_null(error, ERR_BAD_ENUM, "field: unknown name '%s'; the names are %s",
                             *name, known);
        if (json_field(fields, key))
            return fail_null(error, ERR_DUPLICATE_FIELD, "field names '%s' twice", *name);
        json_object_set_new(fields, key, json_true());
    }
    return g_steal_pointer(&fields);
}

static json_t *view_event(const json_t *event, const json_t *fields)
{
    json_t *view = json_object();
    JSON_EACH_FIELD (name, value, event)
        if (json_object_size(fields) == 0 || json_field(fields, name) ||
            g_str_equal(name, "event_type"))
            json_object_set(view, name, value);
    view_put_second(view, "time",
                    json_text(view, "time") ? clock_parse(json_text(view, "time")) : 0);
    return view;
}

typedef struct {
    Listing listing;
    json_t *fields;
    json_t *views;
    Id first; /* the markers of the first and last views */
    Id last;
    bool has_more;
} Gathering;

static void gathering_clear(Gathering *gathering)
{
    listing_clear(&gathering->listing);
    json_decref(gathering->fields);
    json_decref(gathering->views);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gathering, gathering_clear)

static void gather(Gathering *gathering, Store *store, const Task *task)
{
    const ListFilter *filter = &gathering->listing.filter;
    Page page = gathering->listing.page;
    g_autoptr(json_t) events = events_of(store, task);
    bool backward = gathering->listing.backward;
    size_t count = MIN(json_array_size(events), (size_t)POSITIONS);
    for (size_t step = 0; step < count; step++) {
        size_t i = backward ? step : count - 1 - step;
        const json_t *event = json_array_get(events, i);
        gint64 marker = task->operation_id * POSITIONS + (gint64)i;
        if ((backward ? marker <= page.after : page.after && marker >= page.after) ||
            !matches(filter->kind, json_text(event, "event_type")) ||
            !matches(filter->resource_type, json_text(event, "resource_type")) ||
            !matches(filter->resource_name, json_text(event, "resource_name")))
            continue;
        gathering->has_more = (int)json_array_size(gathering->views) == page.limit - 1;
        if (gathering->has_more)
            break;
        size_t gathered = json_array_size(gathering->views);
        json_array_insert_new(gathering->views, backward ? 0 : gathered,
                              view_event(event, gathering->fields));
        gathering->first = MAX(gathering->first, marker);
        gathering->last = gathered ? MIN(gathering->last, marker) : marker;
    }
}

json_t *stack_events_list(Call *call, const StackEventsRequest *request, GError **error)
{
    static const char *const names[] = {"event_type", "resource_type", "resource_name", NULL};
    g_auto(FoundStack) stack = {0};
    if (!stack_find(call, &request->stack, &stack, error))
        return NULL;
    g_auto(Gathering) gathering = {.fields = read_fields(text_or(request->field, ""), error),
                                   .views = json_array()};
    if (!gathering.fields ||
        !listing_read(&gathering.listing, &request->list, names, EVENT_TYPES, error))
        return NULL;
    const char *id = request->deployment_id;
    g_autoptr(Operation) only = id ? operations_get(call->store, id) : NULL;
    g_autoptr(GPtrArray) tasks = tasks_of_stack(call->store, stack.set, stack.instance, PAGE_ALL);
    Id after = gathering.listing.page.after;
    bool found = false;
    bool backward = gathering.listing.backward;
    for (guint i = 0; i < tasks->len; i++) {
        const Task *task = tasks->pdata[backward ? tasks->len - 1 - i : i];
        bool is_past_marker = backward ? task->operation_id >= after / POSITIONS
                                       : !after || task->operation_id <= after / POSITIONS;
        bool is_wanted = !id || (only && task->operation_id == only->id);
        found |= is_wanted;
        if (is_wanted && !gathering.has_more && is_past_marker)
            gather(&gathering, call->store, task);
    }
    if (id && !found)
        return fail_null(error, ERR_NOT_FOUND, "the stack has no deployment %s", id);
    return json_pack("{sO so}", "stack_events", gathering.views, "page_info",
                     listing_page_info(&gathering.listing, json_array_size(gathering.views),
                                       gathering.first, gathering.last, gathering.has_more));
}
