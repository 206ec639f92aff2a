/* Starts work on a stand-alone stack, and follows it to its end. `path` is the stack's route. */
#pragma once

#include "cli/cli.h"

/* Sends a request that starts jobs, and returns its answer. */
json_t *stack_follow_send(Cli *cli, const char *method, const char *path, const json_t *body,
                          GError **error);
/* Whether the command should return and leave the work to a server. If so, prints `answer`. */
bool stack_follow_leaves(Cli *cli, json_t *answer);
/* Waits for the stack's work to finish, and resumes any that was interrupted. Returns the stack's
   last progress, which is empty if the stack has gone. */
json_t *stack_follow_wait(Cli *cli, const char *path, GError **error);
/* Calls stack_follow_wait, and then reports how the last deployment or deletion ended. */
bool stack_follow_to_end(Cli *cli, const char *path, GError **error);

/* Prints the events oldest first. `events` must be newest first. */
void stack_print_events(FILE *stream, const json_t *events);
