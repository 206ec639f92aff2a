/* A directory for large unfinished files, which goes however its process ends. A child waits to
   remove it, even after SIGKILL. After a power cut, the next one in that place removes it. */
#pragma once

#include "support/files.h"

typedef struct {
    char *path;
    char *mark; /* NAME=VALUE. A program with it in its environment is killed before the removal */
    Fd lock;
    Fd alive;
    pid_t janitor;
} WorkDir;

/* Creates `parent`/`prefix`-XXXXXX. It forks, so the process must have no other threads. */
WorkDir *work_dir_new(const char *parent, const char *prefix, GError **error);
void work_dir_free(WorkDir *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkDir, work_dir_free)
