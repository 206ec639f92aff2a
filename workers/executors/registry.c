#include "workers/executors/registry.h"

extern const ExecutorType TOFU_EXECUTOR, RFS_EXECUTOR, NOOP_EXECUTOR, NOMAD_EXECUTOR;

const ExecutorType *const EXECUTOR_TYPES[] = {&TOFU_EXECUTOR, &RFS_EXECUTOR, &NOOP_EXECUTOR,
                                              &NOMAD_EXECUTOR, NULL};
