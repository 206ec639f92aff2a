/* Files compiled into the program by cmake/Embed.cmake. */
#pragma once

/* A table of these ends with a NULL name. */
typedef struct {
    const char *name;
    const char *text;
} EmbeddedFile;
