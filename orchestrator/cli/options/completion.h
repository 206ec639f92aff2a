/* Shell completion, made from the tables of commands and flags. The scripts in deploy/completion
   only pass the line on, so they suit any release. */
#pragma once

#define COMPLETION_COMMAND "__complete"

/* `line` is a command line up to the cursor. Prints "KIND<tab>WORD", where KIND is words, files or
   directories and WORD is the unquoted word being typed, and then a "CANDIDATE<tab>DESCRIPTION" for
   each word that could replace it. */
int completion_main(const char *line);
