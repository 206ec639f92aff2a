/* What an operation waits for a person to do, and the commands that do it. A `waiter` is an
   operation's view, or the "waiting_for" of one. */
#pragma once

#include "cli/cli.h"

/* At an approval or a gate. */
bool waits_for_approval(const json_t *waiter);
/* Its requester has lost the right to run it. */
bool waits_for_resume(const json_t *waiter);
/* The waiter that a person must act on before the operation can go on: itself, or the one that it
   is queued behind. NULL if there is none. */
const json_t *waits_on(const json_t *operation);

/* Such as "waits for approval after wave 2". */
char *waits_text(const json_t *waiter);
/* `approve` or `op resume`, and `op stop`. A decision names its wave, so that it is refused if the
   operation has moved on by the time that it is run. */
char *waits_go_on_command(const Cli *cli, const json_t *waiter);
char *waits_stop_command(const Cli *cli, const json_t *waiter);
