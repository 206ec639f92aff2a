/* Following an operation to its end. */
#pragma once

#include "cli/cli.h"

typedef enum {
    FOLLOW_WATCHING, /* changes nothing; gives up if the operation is interrupted */
    FOLLOW_DRIVING,  /* takes over if the holder goes away, and Ctrl-C stops the operation */
    FOLLOW_STEP,     /* drives, and leaves it to the caller to suggest what to do next */
} FollowMode;

/* Prints an operation's progress and summary, and then those of any follow-up. Stops when the
   operation ends, waits for a person, or is queued behind one that waits for a person. Sets the
   exit code, and returns the operation's last view. */
json_t *follow_operation(Cli *cli, const char *operation_id, FollowMode mode, GError **error);

/* While they are caught, Ctrl-C and SIGTERM make the descriptor readable, and do not end the
 * program. */
void follow_catch_interrupts(bool on);
int follow_interrupt_fd(void);
/* Whether Ctrl-C or SIGTERM arrived while these functions were catching those signals. */
bool follow_was_interrupted(void);

/* Sends a request that starts an operation, follows it, and prints it under --json. */
bool follow_request(Cli *cli, const char *method, const char *path, const json_t *body,
                    GError **error);
/* Only sends the request. If the answer names an operation, follow that operation at once. */
json_t *follow_send(Cli *cli, const char *method, const char *path, const json_t *body,
                    GError **error);
