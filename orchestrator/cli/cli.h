/* The context of a running command, and its helpers for requests and output. */
#pragma once

#include "cli/options/arguments.h"
#include "cli/output/print.h"
#include "client/client.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,  /* an instance failed or was cancelled, or Stackfan itself failed */
    EXIT_REFUSED = 2, /* nothing changed */
    EXIT_DRIFT = 3,
    EXIT_WAITING = 4, /* for approval or consent */
} ExitCode;

typedef struct {
    const Arguments *arguments;
    const char *set_name; /* the first operand, if any */
    const char *operand;  /* the second, if any */
    char *home;
    const char *identity; /* NULL unless given */
    const char *reason;   /* NULL unless given */
    bool json;
    bool markdown;  /* stdout is for a report of changes */
    FILE *progress; /* stdout, or stderr when stdout is for JSON */
    Client *client;
    ExitCode exit_code; /* applies if the command returns true */
    bool changed;       /* something was changed, so an error is no longer a refusal */
} Cli;

/* Returns the more serious code. A failure outranks a wait, which outranks drift. */
ExitCode exit_code_worse(ExitCode a, ExitCode b);

bool cli_has(const Cli *cli, Flag flag);

/* Return the set's RFS path or its /stackfan path, plus `rest`, which is "" or starts with '/'. */
char *cli_rfs_path(const Cli *cli, const char *rest);
char *cli_own_path(const Cli *cli, const char *rest);
/* Returns the path of one of the set's operations. `verb` is "metadata", "stop" and so on. */
char *cli_operation_path(const Cli *cli, const char *operation_id, const char *verb);

/* Adds the call identity and the reason to the request, and the provenance to a write. */
json_t *cli_send(Cli *cli, ClientRequest request, GError **error);
json_t *cli_call(Cli *cli, const char *method, const char *path, const json_t *args,
                 GError **error);
/* The list under `key`, with all pages merged. */
json_t *cli_list(Cli *cli, const char *path, const json_t *query, const char *key, GError **error);
/* Like cli_list, but passes each page to `take`, for lists too large to hold in memory. With no
   `key`, it passes the whole answer. */
bool cli_each_page(Cli *cli, const char *path, const json_t *query, const char *key,
                   void (*take)(json_t *items, void *data), void *data, GError **error);

/* Under --json, prints {key: value} (or `value` if `key` is NULL) and returns true. */
bool cli_print_json(const Cli *cli, const char *key, json_t *value);
/* Returns a "stackfan ..." line to suggest, with this command's home and identity options. */
G_GNUC_PRINTF(2, 3) char *cli_command_line(const Cli *cli, const char *format, ...);
/* Prints "Next: " and a line built as by cli_command_line. */
G_GNUC_PRINTF(2, 3) void cli_print_next(const Cli *cli, const char *format, ...);
/* Reads --format text|markdown. */
bool cli_choose_changes_format(Cli *cli, GError **error);
