/* Keeps the jobs that run at once inside their executor's budget of memory. */
#pragma once

#include "lifecycle/run.h"

/* Reads what each run's jobs need. Call it before any slot is offered in a step. */
void memory_begin_step(const GPtrArray *runs);
/* Whether one more job of `wanting` may start. One that would run alone always may. */
bool memory_has_room(const GPtrArray *runs, const Run *wanting);
