/* Prints a manifest's steps, before and after they are carried out. */
#pragma once

#include "cli/cli.h"

void apply_print_plan(FILE *stream, const json_t *steps);
/* The steps must have their results. */
void apply_print_outcome(const Cli *cli, const json_t *steps, bool has_overrides);
/* Names the overrides that stay, though the manifest does not have them. */
void apply_print_overrides(FILE *stream, const json_t *overrides);
