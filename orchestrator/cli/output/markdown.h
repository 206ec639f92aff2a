/* Puts users' text into Markdown so that it stays text. */
#pragma once

#include <glib.h>

/* Returns `text` as a code block, after a blank line. Nothing in it can end the block, or act as
   one of GitLab's quick actions. */
char *markdown_fenced(const char *text);
