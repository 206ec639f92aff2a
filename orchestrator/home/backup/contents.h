/* Lists the files that belong in a backup, besides the database. */
#pragma once

#include "home/config/config.h"
#include "support/json.h"

/* Starts the name of a backup's work directory. */
#define BACKUP_WORK_PREFIX ".stackfan-backup"

typedef struct {
    char *name; /* in the backup */
    char *path;
} BackupEntry;

/* config.yaml and the organization file come first. Adds to `left_out` what is missing, or is not a
   plain file. No encryption key is listed. */
GPtrArray *backup_contents(const char *home, const Config *config, json_t *left_out,
                           GError **error);
