/* Prints a manifest's steps, before and after they are carried out. */
#pragma once

#include "cli/cli.h"

void apply_print_step(FILE *stream, const json_t *step);
void apply_print_plan(FILE *stream, const json_t *steps);
/* The steps must have their results. */
void apply_print_outcome(const json_t *steps, bool has_overrides);
/* Suggests, in one list, what to do after all the operations of the plan's steps. */
void apply_print_next(const Cli *cli, const json_t *plan);
/* Returns the command that applies the review, to this command's manifest if it has one. */
char *apply_reviewed_command(const Cli *cli, const char *review_id);
/* Names the overrides that stay, though the manifest does not have them. */
void apply_print_overrides(FILE *stream, const json_t *overrides);
