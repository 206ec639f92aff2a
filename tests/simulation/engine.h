/* The model's engine and executor: commits that may fail, crashes, and jobs on the model cloud. */
#pragma once

#include "world.h"

/* Steps the lifecycle with the event, which may be NULL, and commits. Returns whether the event was
   taken and stored. */
bool model_engine_commit(World *world, const LifecycleEvent *event);
/* Commits until the lifecycle waits for something from outside. */
void model_engine_settle(World *world);
/* Ends the process, and starts a server. Jobs go on meanwhile. */
void model_engine_crash(World *world);
/* Simulates restoring a backup, after which the home has lost its running jobs. */
void model_engine_restore(World *world);

/* Ends one job or health check, and delivers its result. Returns false if there is none. */
bool model_engine_end_a_job(World *world);
/* Returns false if the directory is down. */
bool model_engine_read_directory(World *world);
