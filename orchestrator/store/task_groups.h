/* Groups tasks, so that an answer about a large operation stays small. */
/* Where a function takes `accounts`, that is a JSON list of the ids to count, or NULL for all. */
#pragma once

#include "store/store.h"

/* An operation's tasks that share a wave, a region and a status. */
typedef struct {
    int wave; /* -1 if they have none */
    char *region;
    TaskStatus status;
    int count;
    gint64 start_time; /* when the first task started; 0 if none had a job */
    gint64 first_end_time;
    gint64 end_time;
} TaskSpan;

GPtrArray *task_groups_spans(Store *store, Id operation_id, const json_t *accounts);

/* Groups the failed, skipped and cancelled tasks by cause, and returns an array of ids for each
   group. Failures come first, and then larger groups before smaller ones. */
GPtrArray *task_groups_causes(Store *store, Id operation_id, int limit, const json_t *accounts);
/* Maps each cause for which tasks were skipped to their number. */
json_t *task_groups_skips(Store *store, Id operation_id);

typedef struct {
    Id task_id;
    char *operation_uuid;
} TaskRef;

/* The set's tasks at one place, newest first. */
GPtrArray *task_groups_visits(Store *store, Id set_id, Place place, Page page);
