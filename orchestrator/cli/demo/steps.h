/* Helpers shared by `demo` and `demo --serve`. */
#pragma once

#include "cli/cli.h"

void demo_narrate(const char *text);
/* Shows and runs one command, whose words follow `expected` and end with NULL. */
G_GNUC_NULL_TERMINATED bool demo_step(GError **error, ExitCode expected, ...);
/* Makes the provider really fail in two accounts of /prod/asia, by putting a file where it needs
   the directory `name` (which may be empty). Removes the file if `blocked` is false. */
bool demo_block_accounts(const char *cloud, const char *name, bool blocked, GError **error);
/* Deletes the policy that the baseline wrote in the given account and region. */
bool demo_delete_policy(const char *cloud, const char *account_id, const char *region,
                        GError **error);
