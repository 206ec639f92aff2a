/* Turns options into the fields of a request. Each function adds nothing if its options are absent.
 */
#pragma once

#include "cli/cli.h"

#define DEFAULT_ADMINISTRATION_AGENCY "StackfanAdministrationAgency"
#define DEFAULT_MANAGED_AGENCY "StackfanExecutionAgency"
#define STORED_PREFIX "stored:"

/* Parses "[REGION/]NAME[@VERSION]". */
json_t *request_stored_template(const char *text);
/* Call this once `body` has its variables, on which a module's source may rest. `owner` is the RFS
 * path of the set or stack that may have a template already, or NULL. */
bool request_add_template(Cli *cli, const char *owner, json_t *body, GError **error);
/* Adds the template without its modules. */
bool request_add_declarations(Cli *cli, json_t *body, GError **error);
bool request_add_variables(const Cli *cli, json_t *body, GError **error);
bool request_add_targets(const Cli *cli, json_t *body, GError **error);
/* Sets the default filter: accounts alone select just those, and with OUs the intersection. */
void request_settle_filter(json_t *targets);
bool request_add_preferences(const Cli *cli, json_t *body, const char *key, GError **error);
/* Adds the waves, and rollback on failure. */
bool request_add_stages(const Cli *cli, json_t *body, GError **error);
/* Call this after request_add_variables, because a rule takes the variables from `body`. */
bool request_add_rules_and_dependencies(const Cli *cli, json_t *body, GError **error);
bool request_add_switch(const Cli *cli, Flag on, Flag off, json_t *body, const char *key,
                        GError **error);
bool request_add_revision(const Cli *cli, Flag flag, json_t *body, GError **error);
/* Adds --for as duration_seconds. */
bool request_add_duration(const Cli *cli, int most_days, json_t *body, GError **error);
/* Adds the wave that an approval or a refusal is meant for. */
bool request_add_at_wave(const Cli *cli, json_t *body, GError **error);
/* Adds stack_domain_id and region, each from a single value. */
bool request_add_place(const Cli *cli, json_t *args, bool required, GError **error);

/* Returns a request body with everything that the command's options say about an operation. */
json_t *request_for_operation(Cli *cli, GError **error);
