/* How much memory each template's jobs have used. */
#pragma once

#include "store/store.h"

enum {
    PEAK_UNMEASURED_MIB = 512 /* the least that is expected of a template that has not run */
};

/* Records what a job with these inputs used. The largest figure is kept. A job that did not succeed
   may have ended before it grew, so it never shows that a template is small. */
void peaks_note(Store *store, Id inputs_id, int mib, bool succeeded);
/* These return 0 if nothing is recorded. The second is the largest among the set's templates. */
int peaks_of_revision(Store *store, Id set_id, int revision);
int peaks_of_set(Store *store, Id set_id);
