/* A small process that forks the runners. Starting this program afresh for each, with its fifty
   libraries, costs a fifth of a short job; and a threaded process cannot safely go on after a fork.

   A job's environment reaches its runner in a memory file that the launcher never reads, so no
   runner inherits another job's keys. The launcher ends with its owner, and the runners do not. */
#pragma once

#include "support/error.h"

/* The first argument that makes this program act as the launcher. */
#define LAUNCHER_COMMAND "internal-launcher"

typedef struct Launcher Launcher;

/* Takes ownership of `env`, the launcher's environment. The process starts on first use, and again
   if it has died. */
Launcher *launcher_new(char **env);
void launcher_free(Launcher *launcher);

/* Starts a runner with `log` as its output and `control` as PROCESS_PASSED_FD. Copies of both are
   held open for the runner from the moment this returns. Not thread-safe. */
bool launcher_start(Launcher *launcher, const char *directory, char **env, int control, int log,
                    GError **error);

/* Returns the exit code of the launcher or, in each child, that of `run`. */
int launcher_main(int (*run)(const char *directory));
