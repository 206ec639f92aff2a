/* Running again what an operation left undone, with that operation's own inputs. */
#pragma once

#include "service/call.h"
#include "service/operations/deletion_preview.h"

/* Lists no instances unless the operation is a deletion. Changes nothing. */
DeletionPreview *retry_service_preview(Call *call, const json_t *args, GError **error);

/* Returns {"stack_set_operation_id"}. */
json_t *retry_service_start(Call *call, const json_t *args, GError **error);
