/* What a request leaves behind: its line in the audit log, and its answer for a repeat. */
#pragma once

#include "model/records.h"

/* Borrowed. */
typedef struct {
    AuditEntry *entry;
    const char *repeat_hash; /* NULL if the request cannot be repeated */
    const json_t *answer;
} Receipt;
