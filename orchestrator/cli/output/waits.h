/* What an operation waits for a person to do, and the commands that do it. A `waiter` is an
   operation's view, or the "waiting_for" of one. */
#pragma once

#include "cli/cli.h"

/* Whether the operation waits for an approval or at a gate. */
bool waits_for_approval(const json_t *waiter);
/* Whether the operation waits because its requester has lost the right to run it. */
bool waits_for_resume(const json_t *waiter);
/* Returns the waiter that a person must act on before `operation` can go on: the operation itself,
   or the one that it is queued behind. Returns NULL if there is none. */
const json_t *waits_on(const json_t *operation);

/* Returns a phrase such as "waits for approval after wave 2". */
char *waits_text(const json_t *waiter);
/* Return the `approve` or `op resume` command, and the `op stop` command. A decision names its
   wave, so that it is refused if the operation has moved on in the meantime. */
char *waits_go_on_command(const Cli *cli, const json_t *waiter);
char *waits_stop_command(const Cli *cli, const json_t *waiter);
