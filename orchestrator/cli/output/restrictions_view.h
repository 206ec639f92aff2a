/* Freezes, exemptions, locks and known drift in words. Each takes the schema's Restriction. */
#pragma once

#include "cli/output/print.h"

/* Returns words such as "by WHO until WHEN: REASON". It also takes a RestrictionInForce. */
char *restriction_text(const json_t *restriction, char *(*format_time)(const char *time));
/* Says which sets, accounts and regions it covers. */
char *restriction_scope_text(const json_t *restriction);
char *restriction_time_text(const json_t *restriction);
/* Warns, on stderr, of its tags that no account has. */
void restriction_warn_of_tags(const json_t *restriction);
/* `id_key` is such as "freeze_id". */
void restrictions_print(const json_t *restrictions, const char *id_key);
