/* Reads only the status of a set's instances. It unseals nothing, so it is quick for any fleet. */
#pragma once

#include "store/store.h"

typedef struct {
    char *account_id;
    char *account_name;
    char *region;
    char *cause; /* the cause of the instance's last task, if the instance has failed */
    InstanceStatus status;
    Id good_inputs_id;
    int good_revision;
    bool drifted;
    gint64 drift_check_time;
} CensusEntry;

/* Oldest first. */
GPtrArray *census_read(Store *store, Id set_id);
