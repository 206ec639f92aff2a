/* What the resources that plans add would cost, by the operator's price list. It is read at each
 * call. */
#pragma once

#include "service/call.h"

/* RFS's estimate for an execution plan's items. */
json_t *prices_for_items(const Call *call, const json_t *items, GError **error);
/* Of a whole preview: {"currency", "totals": [{"charge_mode", "period_type", "period_count",
   "price"}], "unpriced_count"}, or {"problem"} if the list cannot be read. NULL if there is no
   list. */
json_t *prices_for_preview(Call *call, const Operation *preview);
