/* The commands. Each returns false with an error, or true with cli->exit_code set. */
#pragma once

#include "cli/cli.h"

typedef struct {
    const char *name;     /* one or two words */
    const char *operands; /* such as "NAME [OPERATION]" */
    FlagSet flags;
    bool (*run)(Cli *cli, GError **error);
    const char *summary;
    const char *details;
    const char *examples; /* one a line, without "stackfan " */
} CliCommand;

/* Each table ends with a NULL name. */
extern const CliCommand HOME_COMMANDS[];
extern const CliCommand DOCTOR_COMMANDS[];
extern const CliCommand DEMO_COMMANDS[];
extern const CliCommand SET_COMMANDS[];
extern const CliCommand ROLLOUT_COMMANDS[];
extern const CliCommand INSTANCE_COMMANDS[];
extern const CliCommand TOSCA_COMMANDS[];
extern const CliCommand SCHEMA_COMMANDS[];
extern const CliCommand STATE_COMMANDS[];
extern const CliCommand IMPORT_COMMANDS[];
extern const CliCommand BACKUP_COMMANDS[];
extern const CliCommand OPERATION_COMMANDS[];
extern const CliCommand REVIEW_COMMANDS[];
extern const CliCommand AUTOMATION_COMMANDS[];
extern const CliCommand RESTRICTION_COMMANDS[];
extern const CliCommand STATE_EDIT_COMMANDS[];
extern const CliCommand CHECKOUT_COMMANDS[];
extern const CliCommand APPLY_COMMANDS[];
extern const CliCommand MANIFEST_REVIEW_COMMANDS[];
extern const CliCommand REPORT_COMMANDS[];
extern const CliCommand STACK_COMMANDS[];
extern const CliCommand PLAN_COMMANDS[];
extern const CliCommand CATALOG_COMMANDS[];
extern const CliCommand SERVER_COMMANDS[];
extern const CliCommand LOGIN_COMMANDS[];
extern const CliCommand WORKER_COMMANDS[];
extern const CliCommand AUDIT_COMMANDS[];

/* Returns every command, in the order that help lists them. The items are static. */
GPtrArray *commands_all(void);
/* Returns the second words of the commands that start with `group`. */
GPtrArray *commands_in_group(const char *group);
/* Returns the command that the first words name, or NULL. */
const CliCommand *commands_find(const Arguments *arguments);
/* If `command` is NULL, accepts only the global options. */
bool command_takes(const CliCommand *command, Flag flag);
/* Returns the number of words in the command's name. */
guint command_name_length(const CliCommand *command);
