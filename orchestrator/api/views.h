/* Records as the API shows them: RFS's fields, then Stackfan's own. */
#pragma once

#include "service/call.h"
#include "service/deletion_preview.h"

json_t *view_org(const Org *org);
json_t *view_set(const StackSet *set);
json_t *view_instance(const StackSet *set, const Instance *instance);
json_t *view_operation(Call *call, const StackSet *set, const Operation *operation);
json_t *view_task(const Task *task);
json_t *view_deletion_preview(const DeletionPreview *preview);

/* The slice that a request's marker and limit ask for. */
Page page_requested(const json_t *args);
ListFilter filter_requested(const json_t *args, const char *status_field);
/* {key: items, "page_info"}. Takes `items`. `last` is the key of the last item. */
json_t *view_page(const char *key, json_t *items, Page page, Id last);
