/* What a preview or a drift check found, for people. `operation` is as summary_load leaves it. */
#pragma once

#include "cli/cli.h"

/* With `diff`, each changed attribute too. */
void changes_print_groups(FILE *stream, const json_t *operation, bool diff);
void changes_print_list(FILE *stream, const json_t *changes, bool diff);
/* For a pull request. Whatever came from a user stands in a code block. */
void changes_print_markdown(const json_t *operation, bool diff);
/* Such as "0.25 USD per hour", for an object with RFS's charge_mode and period. */
char *changes_price_text(const json_t *billing, const char *amount_key, const char *currency);
