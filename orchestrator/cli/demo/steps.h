/* What the two demos share. */
#pragma once

#include "cli/cli.h"

void demo_narrate(const char *text);
/* Shows and runs one command, whose words follow `expected` and end with NULL. */
G_GNUC_NULL_TERMINATED bool demo_step(GError **error, ExitCode expected, ...);
/* A file where an account's directory should be makes the provider fail for real. This puts one at
   `name`, which may be empty, in two accounts of /prod/asia; or takes it away. */
bool demo_block_accounts(const char *cloud, const char *name, bool blocked, GError **error);
/* Deletes the policy that the baseline wrote there. */
bool demo_delete_policy(const char *cloud, const char *account_id, const char *region,
                        GError **error);
