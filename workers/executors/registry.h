/* The executors that this program has. */
#pragma once

#include "workers/executor_type.h"

/* A home creates them in this order. The list ends with NULL. */
extern const ExecutorType *const EXECUTOR_TYPES[];
