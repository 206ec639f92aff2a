/* Following an operation to its end. */
#pragma once

#include "cli/cli.h"

typedef enum {
    FOLLOW_WATCHING, /* changes nothing; gives up if the operation is interrupted */
    FOLLOW_DRIVING,  /* takes over if the holder goes away, and Ctrl-C stops the operation */
} FollowMode;

/* Shows its progress and its summary, up to its end or until it waits for a person or is queued
 * behind one that does, and then the same of any follow-up. Sets the exit code, and returns its
 * last view. */
json_t *follow_operation(Cli *cli, const char *operation_id, FollowMode mode, GError **error);

/* Whether Ctrl-C or SIGTERM has come while these functions had it in hand. */
bool follow_was_interrupted(void);

/* Sends a request that starts an operation, follows it, and prints it under --json. */
bool follow_request(Cli *cli, const char *method, const char *path, const json_t *body,
                    GError **error);
/* Only sends it. If the answer names an operation, follow that at once. */
json_t *follow_send(Cli *cli, const char *method, const char *path, const json_t *body,
                    GError **error);
