/* What a request leaves behind: its line in the audit log, and its answer for a repeat. */
#pragma once

#include "model/receipt.h"
#include "store/store.h"

/* Records a success. Call it in the transaction that makes the change. */
void receipts_write(Store *store, const Receipt *receipt);
/* Returns the answer that a request with this hash got in the last 24 hours, or NULL. */
json_t *receipts_answer(Store *store, const char *repeat_hash);
