/* Prints a review. */
#pragma once

#include "cli/cli.h"

/* As JSON, text or Markdown, whichever the command asks for. */
void review_print(const Cli *cli, json_t *review);
