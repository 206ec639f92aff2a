/* The one thread that runs the lifecycle: it loads the facts, steps, commits, and then acts. It
   drives only the operations that it is handed; others that are unfinished stay interrupted. */
#pragma once

#include "engine/settings.h"
#include "lifecycle/lifecycle.h"
#include "store/receipts.h"

typedef struct Engine Engine;

Engine *engine_start(const char *database, const EngineSettings *settings, GError **error);
/* Leaves running jobs to their runners, for the next engine to reattach. */
void engine_free(Engine *engine);

/* Returns the id that is stored on the operations that this engine drives. */
const char *engine_id(const Engine *engine);

/* These return once their effect is committed. Call them outside any write transaction. */
/* Takes on an operation, new or interrupted. Safe to repeat. */
bool engine_drive(Engine *engine, const char *operation_uuid, GError **error);
/* Takes them on in one commit, so that all their running jobs count before any other starts. */
bool engine_drive_all(Engine *engine, const GPtrArray *operation_uuids, GError **error);
/* Gives the lifecycle a person's command. The receipt, which may be NULL, is written in the same
   transaction, unless the command is refused. */
bool engine_command(Engine *engine, const LifecycleEvent *event, const Receipt *receipt,
                    GError **error);
/* Lets running tasks finish, and starts no others. */
void engine_drain(Engine *engine);

/* Whether memory is what keeps the operation's next job from starting. */
bool engine_waits_for_memory(Engine *engine, const char *operation_uuid);

/* Counts the engine's commits. Read it before reading the store, and pass it to engine_wait. */
guint64 engine_generation(Engine *engine);
/* Waits for a commit after `generation`. Fails if the engine has halted on a store failure. */
bool engine_wait(Engine *engine, guint64 generation, int milliseconds, GError **error);
/* Fails while the last batch has failed, whether or not the engine will try again. */
bool engine_check(Engine *engine, GError **error);
