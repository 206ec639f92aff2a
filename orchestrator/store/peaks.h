/* How much memory each template's jobs have used. */
#pragma once

#include "store/store.h"

/* Records what a job with these inputs used. The largest figure is kept. */
void peaks_note(Store *store, Id inputs_id, int mib);
/* Returns the peak of a revision's template. If that has not run, or `revision` is 0, returns the
   largest among the set's templates. Returns 0 if none has run. */
int peaks_estimate(Store *store, Id set_id, int revision);
