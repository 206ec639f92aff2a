/* Doctor's check of the Nomad cluster. */
#pragma once

#include "workers/executor.h"

/* Runs a trial job on each engine, and counts the late states in the directory `salvage`. */
void nomad_doctor_check(Executor *executor, const json_t *engines, const char *salvage,
                        json_t *checks, int cancel_fd);
