/* The room that running jobs need to save their states. */
#pragma once

#include "support/error.h"

typedef struct {
    char *path;
    int min_free_mib;
} DiskReserve;

/* Fails, with advice, while less is free. */
bool disk_check(const DiskReserve *reserve, GError **error);
