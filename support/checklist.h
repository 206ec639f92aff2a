/* The findings of `doctor`, in the form of the API's list of checks. */
#pragma once

#include "support/json.h"

typedef enum {
    CHECK_OK,
    CHECK_WARNING,
    CHECK_FAILED,
} CheckResult;

/* Returns the check, borrowed. */
G_GNUC_PRINTF(4, 5)
json_t *checklist_add(json_t *checks, const char *name, CheckResult result, const char *format,
                      ...);
/* Returns {"ok", "checks"}, where "ok" is true if no check failed. */
json_t *checklist_answer(json_t *checks);
