/* What a template's programs may see and write. */
#pragma once

#include "support/error.h"

typedef struct {
    bool enabled;
    GPtrArray *writable; /* absolute directories that jobs may write to */
    GPtrArray *readable; /* and further ones that they may read */
    GPtrArray *hidden;   /* the home and other secrets: unseen even below a visible directory */
} SandboxSettings;
