/* What deployments and previews both need of the remote stack. */
#pragma once

#include "workers/executors/rfs/run.h"

/* Stores the metadata from `reply` in run->stack. On failure it ends the run or schedules `again`,
   and returns false. */
bool stack_read_look(Run *run, const HuaweiReply *reply, RunStep again);
bool stack_has_status(const Run *run, const char *status);
bool stack_is_busy(const Run *run);
/* Whether the job must plan as credentials.plan_agency, and as nothing else. */
bool stack_plans_read_only(const Run *run);
/* Adds the fields that turn `inputs` into a request to create the stack, and returns `inputs`. */
json_t *stack_creation(const Run *run, json_t *inputs);
/* The name of the empty stack in which a preview plans, when the real one does not exist. */
char *stack_scratch_name(const Job *job);

#define PLAN_PREFIX "stackfan-"

/* The path of the job's execution plan below its stack, followed by `rest`. */
char *execution_plan_path(const Job *job, const char *rest);
