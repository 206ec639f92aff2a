/* The summaries of whole sets that the dashboard shows. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    const char *layout; /* the digest of the accounts that the caller already has */
    const char *cause;  /* a problem's; if it is given, only the cells that have it are shown */
} HeatMapRequest;

json_t *overview_of_sets(Call *call, const SetRef *ref, GError **error);
json_t *overview_heat_map(Call *call, const HeatMapRequest *request, GError **error);
