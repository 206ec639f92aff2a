/* Runs a template's programs in bubblewrap. The program is process 1 of its own namespace, so
   whatever it leaves behind ends with it. It outlives Stackfan, and has the host's network unless
   the settings isolate it. */
#pragma once

#include "workers/sandbox/settings.h"

#include <sys/types.h>

/* Where every run sees its own directories, so that a path means the same to each. */
#define SANDBOX_OWN_BASE "/stackfan-job"

typedef struct {
    const char *path; /* outside; left out if it does not exist */
    const char *name; /* below SANDBOX_OWN_BASE */
    bool writable;
    const char *variable; /* set to the path inside; may be NULL */
} SandboxOwnDir;

/* What one run gets besides the system's files and the settings' directories. The paths are
   absolute, and may lie below a hidden one. Each list ends with NULL. */
typedef struct {
    const char *const *readable; /* paths that do not exist are left out */
    const char *const *writable;
    const char *directory; /* the working directory, as the program sees it */
    /* If set, the program has its own session, and bubblewrap reports its pid on PROCESS_PASSED_FD.
       If not, the program stays in bubblewrap's process group, and is killed with that group. */
    bool supervised;
    /* The program gets no network, if the machine can make a network namespace. If it cannot, the
       program keeps the network as a job does, or with `only_offline` does not start. */
    bool offline;
    bool only_offline;
    const SandboxOwnDir *own; /* ends with a NULL path; may be NULL */
} SandboxRun;

/* Proves that a sandbox starts, unless it is turned off. Fails as ERR_INVALID. */
bool sandbox_check(const SandboxSettings *settings, GError **error);

/* Whether a sandbox with no network starts. The sandbox must be on. */
bool sandbox_can_be_offline(const SandboxSettings *settings);

/* Returns the command line that runs `argv` in the sandbox, or a copy of `argv` if the sandbox is
   off. argv[0] must be an absolute path. */
char **sandbox_command(const SandboxSettings *settings, const SandboxRun *run,
                       const char *const *argv, GError **error);

/* Reads the program's pid from a supervised run's report. Signals must go to that pid, since
   bubblewrap forwards none. Returns -1 if bubblewrap did not get as far as starting the program. */
pid_t sandbox_read_pid(int fd);

/* The program's wait status, given bubblewrap's, which exits with 128 + n for signal n. */
int sandbox_program_status(int status);
