/* The summary of an operation: its problems, grouped by cause, and its status. */
#pragma once

#include "cli/cli.h"
#include "model/phase.h"

/* Adds "failed_tasks" and "skipped_tasks" to an operation's view. Also adds "groups" if the
   operation only reads, or waits for approval, and "unreviewed_tasks" if it waits for changes that
   its review did not show. */
bool summary_load(Cli *cli, json_t *operation, GError **error);
/* Adds the same, but only for the account and region in the query `place`. Fails if the operation
   has no plans, or no instance there. */
bool summary_load_at(Cli *cli, json_t *operation, json_t *place, GError **error);

void summary_print_heading(FILE *stream, const json_t *operation);
/* `operation` must have been through summary_load for the next three functions. */
void summary_print_problems(FILE *stream, const json_t *operation);
ExitCode summary_exit_code(const json_t *operation);
/* `list` is "failed_tasks" or "skipped_tasks". */
const json_t *summary_first_with_cause(const json_t *operation, const char *list,
                                       const char *cause);

bool summary_has_hold(const json_t *operation, Hold hold);
bool summary_is_finished(const json_t *operation);
bool summary_only_reads(const json_t *operation);
bool summary_is_complete(const json_t *operation);
bool summary_is_rejected(const json_t *operation);
bool summary_has_kind(const json_t *operation, const char *kind);
/* Whether the operation changes the set's guards, and so has no instances. */
bool summary_changes_guards(const json_t *operation);
bool summary_is_deletion(const json_t *operation);
/* Returns its status, "INTERRUPTED", "WAITING_FOR_APPROVAL", "WAITING_FOR_RESUME" or "REJECTED". */
const char *summary_status(const json_t *operation);
/* Prints the first few accounts in `tasks`, whose items have stack_domain_id, account_name and
   perhaps region. */
void summary_print_members(FILE *stream, const json_t *tasks);
/* Whether summary_print_members leaves some accounts out. */
bool summary_hides_members(const json_t *tasks);
void summary_print_all_members(FILE *stream, const json_t *tasks);
