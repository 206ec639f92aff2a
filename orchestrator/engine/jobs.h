/* The job for a task's present step, made from what the store holds. */
#pragma once

#include "engine/ledger/ledger.h"
#include "workers/job.h"

Job *jobs_make(StoreLedger *ledger, const JobOrder *order, GError **error);
