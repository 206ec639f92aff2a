#include "api/log.h"

#include "service/views/views.h"

#include <stdio.h>

void log_event(const char *event, json_t *fields)
{
    g_autoptr(json_t) line = json_object();
    view_put_time(line, "time", now_ms());
    json_put_text(line, "event", event);
    json_object_update_new(line, fields);
    g_autofree char *text = json_encode(line, JSON_COMPACT | JSON_ENSURE_ASCII);
    (void)fprintf(stderr, "%s\n", text);
}
