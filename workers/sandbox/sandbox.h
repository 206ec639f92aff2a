/* Runs a template's programs in bubblewrap. The program is process 1 of its own namespace, so
   whatever it leaves behind ends with it. It keeps the network, and outlives Stackfan. */
#pragma once

#include "workers/sandbox/settings.h"

#include <sys/types.h>

/* What one run gets besides the system's files and the settings' directories. The paths are
   absolute, and may lie below a hidden one. Each list ends with NULL. */
typedef struct {
    const char *const *readable; /* those that do not exist are left out */
    const char *const *writable;
    const char *directory; /* the working directory */
    /* If set, the program has its own session, and bubblewrap names it on PROCESS_PASSED_FD.
       If not, it stays in bubblewrap's process group, to be killed with that. */
    bool supervised;
    bool offline; /* it gets no network */
} SandboxRun;

/* Proves that a sandbox starts, unless it is turned off. Fails as ERR_INVALID. */
bool sandbox_check(const SandboxSettings *settings, GError **error);

/* The command line that runs `argv`, whose first word is an absolute path: in the sandbox, or as
   it is if that is turned off. */
char **sandbox_command(const SandboxSettings *settings, const SandboxRun *run,
                       const char *const *argv, GError **error);

/* Reads a supervised run's report. Bubblewrap forwards no signals, so they must go to this process.
   Returns -1 if bubblewrap did not get that far. */
pid_t sandbox_read_pid(int fd);

/* The program's wait status, given bubblewrap's, which exits with 128 + n for signal n. */
int sandbox_program_status(int status);
