/* Asking before instances are deleted. */
#pragma once

#include "cli/cli.h"

/* Sends `body` to a preview route, lists the instances that it would delete, and asks for consent.
   Then restricts `body` to exactly those instances. */
bool consent_to_deletion(Cli *cli, const char *preview_path, json_t *body, GError **error);
/* Succeeds if --yes was given, or if the user answers "yes" at a terminal. */
bool consent_confirm(const Cli *cli, const char *question, GError **error);
