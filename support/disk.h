/* The free disk space that is reserved so that running jobs can save their states. */
#pragma once

#include "support/error.h"

typedef struct {
    char *path;
    int min_free_mib;
} DiskReserve;

/* Fails, with advice, if the disk has less than `min_free_mib` free. */
bool disk_check(const DiskReserve *reserve, GError **error);
