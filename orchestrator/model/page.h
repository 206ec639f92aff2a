/* Which part of a list is wanted. */
#pragma once

#include "model/records.h"

/* A slice of a list, by key. `after` is the last key of the previous slice, or 0. */
typedef struct {
    Id after;
    int limit;
    bool reversed; /* reverses the list's usual order, if the list supports that */
} Page;

/* Narrows a list. Each field holds the values to match, joined by '|'; NULL matches anything. */
typedef struct {
    const char *kind; /* a set's permission model, or an operation's action */
    const char *status;
    const char *account_id;
    const char *region;
    const char *mode;          /* an operation's mode */
    const char *resource_type; /* for events; the event's own type is in `kind` */
    const char *resource_name;
} ListFilter;

#define ONLY_ROLLOUTS ((ListFilter){.mode = OPERATION_MODE_NAMES[OPERATION_RUNS]})

#define PAGE_ALL ((Page){.limit = G_MAXINT})
