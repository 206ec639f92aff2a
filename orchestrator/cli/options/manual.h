/* The part of the man page that comes from the tables of commands and flags. The build puts it into
   deploy/stackfan.1.in. */
#pragma once

#define MANUAL_COMMAND "__manual"

/* Prints the sections COMMANDS and OPTIONS, as roff. */
int manual_main(void);
