/* The local files that a command's requests are made from. */
#pragma once

#include "support/bundle.h"

/* All paths are absolute. */
typedef struct {
    bool has_content;     /* a manifest, a template or values were noted */
    char *anchor;         /* the directory whose repository is stated; NULL if there is none */
    GHashTable *paths;    /* each file that was read, by its name and by where a link leads */
    GHashTable *searched; /* directories whose listings decided what was read */
    GHashTable *packages; /* directories that count whole */
    bool has_nameless;    /* something was read from a pipe */
} Sources;

typedef enum {
    SOURCE_LEADS,       /* a manifest or a template: the first one is the anchor */
    SOURCE_FOLLOWS,     /* values: the anchor only if nothing leads */
    SOURCE_ONLY_COUNTS, /* never the anchor */
} SourceRole;

/* A process runs one command, and so has one record. Outside of these two, nothing is noted. */
void sources_begin(void);
void sources_end(void);
/* NULL outside of those two. */
const Sources *sources_noted(void);

/* Notes a file, or a directory that counts whole. */
void sources_note(const char *path, SourceRole role);
/* Notes a template that was gathered from a disk. `directory` is its root module's real path. */
void sources_note_template(const char *directory, const Bundle *files);
