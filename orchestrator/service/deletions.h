/* Deleting instances. */
#pragma once

#include "service/aim.h"

/* What a deletion with these arguments would act on. Changes nothing. */
Aim *deletion_service_preview(Call *call, const json_t *args, GError **error);
/* Identifies the selected instances. A request that carries it as expected_digest is refused if
   it would delete any others, so that consent covers exactly what was shown. */
char *deletion_digest(const Aim *aim);

/* Returns the operation's id. */
char *deletion_service_start(Call *call, const json_t *args, GError **error);
