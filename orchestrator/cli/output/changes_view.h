/* Prints what a preview or a drift check found. `operation` must have been through summary_load. */
#pragma once

#include "cli/cli.h"

/* With `diff`, these also print each changed attribute. */
void changes_print_groups(FILE *stream, const json_t *operation, bool diff);
void changes_print_group(FILE *stream, const char *set_name, const json_t *group, bool diff);
/* Names every instance of the group, and none of its changes. */
void changes_print_group_members(FILE *stream, const char *set_name, const json_t *group,
                                 bool diff);
void changes_print_list(FILE *stream, const json_t *changes, bool diff);
/* Prints Markdown for a pull request. All text that came from a user goes in code blocks. */
void changes_print_markdown(const json_t *operation, bool diff);
/* Formats a price such as "0.25 USD per hour". `billing` has RFS's charge_mode and period. */
char *changes_price_text(const json_t *billing, const char *amount_key, const char *currency);
