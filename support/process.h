/* Child processes. They get argv and an explicit environment, never a shell. */
#pragma once

#include "support/error.h"

#include <sys/types.h>

/* The descriptor number under which a child gets `passed_fd`. */
enum {
    PROCESS_PASSED_FD = 3
};

typedef struct {
    const char *program; /* a path */
    const char *const *argv;
    char **env;
    const char *directory;
} Command;

/* Starts `command` in a session of its own, so that a terminal's Ctrl-C does not reach it.
   Its stdout and stderr go to `output_fd`; `passed_fd` may be -1. Returns -1 on failure. */
pid_t process_spawn(const Command *command, int output_fd, int passed_fd, GError **error);

/* A child that exceeds any of these limits is killed with its process group. */
typedef struct {
    int seconds;
    size_t bytes;  /* the most output allowed */
    int cancel_fd; /* the child is killed once this is readable; may be -1 */
} ProcessLimits;

/* Runs `command` to its end and returns its output, with its wait status in *status. Its stderr
   goes to *errors, or joins the output if `errors` is NULL. */
char *process_run(const Command *command, ProcessLimits limits, int *status, char **errors,
                  GError **error);

/* Whether `cancel_fd` is readable or closed at its other end. Returns false for -1. */
bool process_cancelled(int cancel_fd);

/* Kills and reaps all children of this process. In a subreaper that is every descendant. */
void process_kill_children(void);
/* Kills every process whose environment holds `entry` (NAME=VALUE), and waits until none does. */
void process_kill_marked(const char *entry);
