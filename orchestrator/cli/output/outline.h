/* A report made of sections, which prints as text or as Markdown of a limited size.

   Titles, headings and leads are the program's own short words, and are never cut. Users'
   text belongs in entries, which Markdown has in code blocks. */
#pragma once

#include "cli/output/print.h"

/* GitHub takes 65,536 characters in a comment, and 1 MiB in a job summary. The difference leaves
   room for what a pipeline adds. */
#define OUTLINE_MARKDOWN_BYTES 64000

/* Entries of a lower rank are cut later. */
typedef enum {
    RANK_VITAL,
    RANK_NOTABLE,
    RANK_ORDINARY,
} Rank;

/* Prints an entry, whose first line must make sense alone. `diff` asks for every detail. */
typedef void (*EntryPrinter)(FILE *stream, const char *label, const json_t *item, bool diff);

typedef struct Outline Outline;

/* `whole` is a sentence that says where to find what was cut. */
Outline *outline_new(const char *title, const char *whole);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* Starts a section. One that has neither a lead nor an entry is not printed. */
void outline_section(Outline *outline, Rank rank, const char *heading);
/* Adds a sentence to the section's lead. */
G_GNUC_PRINTF(2, 3) void outline_say(Outline *outline, const char *format, ...);
/* Adds an entry to the section. It borrows `label`, and keeps a reference to `item`. */
void outline_add(Outline *outline, EntryPrinter printer, const char *label, json_t *item);
/* Adds an entry that is just `text`. */
void outline_add_text(Outline *outline, const char *text);

void outline_print(const Outline *outline, FILE *stream, bool diff);
/* Returns at most `limit` bytes, which must be enough for the words that are never cut. Entries
   are shortened or left out whole, and each section says how many of its own were. */
char *outline_markdown(const Outline *outline, bool diff, size_t limit);
