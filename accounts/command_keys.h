/* A keyring source that gets credentials from the operator's command. */
#pragma once

#include "accounts/keyring.h"
#include "accounts/settings.h"

typedef struct CommandKeys CommandKeys;

/* Borrows `loop` and `command`. */
CommandKeys *command_keys_new(EventLoop *loop, const SourceCommand *command);
void command_keys_begin(KeyFetch *fetch);
/* Kills the running commands, so that the loop can stop. */
void command_keys_interrupt(CommandKeys *source);
void command_keys_free(CommandKeys *source);

/* Reads what the command printed. */
Credentials *command_keys_parse(const char *text, const KeyRequest *request, GError **error);
