/* Prints a review. */
#pragma once

#include "cli/cli.h"

/* As JSON, text or Markdown, whichever the command asks for. */
void review_print(const Cli *cli, json_t *review);
/* Returns at most OUTLINE_MARKDOWN_BYTES. `endpoint` may be NULL. `next` is the command that
   applies the review. */
char *review_markdown(json_t *review, const char *endpoint, const char *next, bool diff);
/* Prints Markdown that says why there is no review, so that it can replace an earlier comment. */
void review_print_refusal(const GError *error);
void review_print_list(const json_t *reviews);
