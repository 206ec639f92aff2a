/* What a template's programs may see and write. */
#pragma once

#include "support/error.h"

typedef struct {
    bool enabled;
    GPtrArray *writable; /* absolute directories that jobs may write to */
    GPtrArray *readable; /* further directories that jobs may read */
    GPtrArray *hidden;   /* the home and other secrets, hidden even below a visible directory */
    bool isolated;       /* jobs get a network of their own; see isolation.h */
    GPtrArray *deny;     /* texts for network_rule_parse; both may be NULL unless `isolated` */
    GPtrArray *allow;
} SandboxSettings;
